import { FleetfitError } from "../../sdk/model/errors.js";
import { EXIT } from "../exit.js";
import type { FleetFlags, OutputFlags, WorkloadFlags } from "../flags.js";
import { type CheckedFile, checkTogether, type NamedFile } from "../input/check.js";
import { jsonLines } from "../output/json.js";
import { withoutRepeats } from "../output/repeats.js";
import { print, printError, printWarning, style } from "../output/streams.js";
import { safe } from "../output/text.js";
import { plural } from "../output/words.js";

function contentsOf({ fleet, workloads }: CheckedFile): string[] {
  const { nodes, pools = [], running = [], budgets = [] } = fleet ?? {};
  const machines = nodes?.reduce((sum, { count = 1 }) => sum + count, 0);
  return [
    machines === undefined ? "" : plural(machines, "node"),
    pools.length > 0 ? plural(pools.length, "pool") : "",
    running.length > 0 ? plural(running.length, "running workload") : "",
    budgets.length > 0 ? plural(budgets.length, "budget") : "",
    workloads ? plural(workloads.length, "workload") : "",
  ].filter(Boolean);
}

function verdictOf(file: CheckedFile): string {
  const { name, format, errors, warnings } = file;
  const warned = warnings.length > 0 ? `, ${plural(warnings.length, "warning")}` : "";
  if (errors.length > 0) return `${safe(name)}: ${style.red(plural(errors.length, "error"))}${warned}`;
  return `${safe(name)}: ${style.green("ok")}${warned} (${format ? `${format}: ${contentsOf(file).join(", ")}` : "prices"})`;
}

function toJson({ name, format, errors, warnings }: CheckedFile): object {
  const listed = errors.map(({ code, message, path, document, line }) => ({ code, message, path, document, line }));
  return { file: name, format, errors: listed, warnings };
}

export async function validate(
  paths: readonly string[],
  flags: FleetFlags & WorkloadFlags & OutputFlags,
): Promise<number> {
  const { fleet = [], workloads = [], format, namespace, column, prices, region } = flags;
  const together: NamedFile[] = [
    ...fleet.map((path): NamedFile => ({ path, as: "fleet" })),
    ...workloads.map((path): NamedFile => ({ path, as: "workloads" })),
  ];
  if (paths.length + together.length === 0 && !prices)
    throw new FleetfitError("missing-key", "name the files to check");

  const reports: object[] = [];
  let status: number = EXIT.done;
  for (const group of [...paths.map((path) => [{ path }]), together]) {
    for (const file of await checkTogether(group, {
      format,
      namespace,
      column,
      ...(group === together && { prices, region }),
    })) {
      if (file.errors.length > 0) status = EXIT.badInput;
      if (flags.strict && file.warnings.some(({ unchecked }) => unchecked)) status = Math.max(status, EXIT.unplaced);
      if (flags.json) {
        reports.push(toJson(file));
        continue;
      }
      // A warning about a column often explains the errors in the rows.
      for (const warning of file.warnings) printWarning(warning);
      const messages = flags.all ? file.errors.map(({ message }) => message) : withoutRepeats(file.errors);
      for (const message of messages) printError(message);
      await print([verdictOf(file)]);
    }
  }
  if (flags.json) await print(jsonLines({ files: reports }));
  return status;
}
