import type { SimulationKind } from "../../sdk/simulate/options.js";
import type { Run } from "../../sdk/simulate/results.js";
import { summarize } from "../../sdk/simulate/summarize.js";
import { expand } from "../../sdk/simulate/sweep.js";
import { printAnswer, warningsSoFar } from "../output/answer.js";
import { writeAtomically } from "../output/save.js";
import { printNote } from "../output/streams.js";
import { runsCsv } from "../simulate/csv.js";
import { survivesAll } from "../simulate/kinds/failures.js";
import { checkOutputs, readOptions, type SimulateFlags } from "../simulate/options.js";
import { settingsOf } from "../simulate/report/settings.js";
import { runSweep } from "../simulate/run-sweep.js";
import { simulationReport } from "../simulate/terminal.js";

/** Only the report asks for `detail`, and `--json` should not depend on whether there is one. */
function withoutDetail<Kind extends SimulationKind>(run: Run<Kind>): Run<Kind> {
  return "detail" in run ? { ...run, detail: undefined } : run;
}

export async function simulate(kind: SimulationKind, flags: SimulateFlags): Promise<number> {
  checkOutputs(flags);
  const options = await readOptions(kind, flags);
  const sweep = expand(options);
  const runs = await runSweep(options, sweep, flags);
  const result = summarize(runs);
  const report = (): Iterable<string> => simulationReport(sweep.config, result, flags);
  // A simulation measures, and judges only if it is asked to.
  const fits = !flags.strict || runs.every(({ summary }) => !("survived" in summary) || survivesAll(summary));
  const status = await printAnswer({ result: { ...result, runs: runs.map(withoutDetail) }, report, fits }, flags);
  if (flags.csv !== undefined) {
    await writeAtomically(flags.csv, runsCsv(runs));
    printNote(`Saved the runs to ${flags.csv}.`);
  }
  if (flags.report !== undefined) {
    const { reportHtml } = await import("../simulate/report/html.js");
    await writeAtomically(
      flags.report,
      reportHtml(sweep.config, result, { settings: settingsOf(sweep, flags), warnings: warningsSoFar() }),
    );
    printNote(`Saved the report to ${flags.report}.`);
  }
  return status;
}
