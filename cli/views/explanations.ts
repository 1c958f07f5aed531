// Shows explanations to a person: an overview if there are several, then the first few in full, failures first.
import type { Explanation } from "../../sdk/model/results.js";
import { mainReason } from "../output/reason-words.js";
import { style, WIDTH } from "../output/streams.js";
import { more, shown, table } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { count, plural } from "../output/words.js";
import { type AttemptViewOptions, attemptSection, describePlace, type ListLimits } from "./attempt.js";

const fails = ({ decision }: Explanation): boolean => decision === "failure";

function verdictOf({ attempts, reasons = [], node }: Explanation): string {
  const place = attempts.map(({ outcome }) => describePlace(outcome)).find(Boolean);
  if (place) return `goes to ${place}`;
  const hasPool = attempts.some(({ outcome }) => outcome.kind !== "missing-pool");
  const cause = reasons[0]?.reason === "rollout-stalled" ? ` (${mainReason(reasons.slice(1))})` : "";
  return `does not fit${node === undefined ? "" : ` on ${node}`}: ${hasPool ? mainReason(reasons) + cause : "no such pool"}`;
}

function paintVerdict(text: string, explanation: Explanation): string {
  return (fails(explanation) ? style.red : style.green)(text);
}

function* overview(explanations: readonly Explanation[], limits: ListLimits): Generator<string> {
  const fitting = explanations.length - explanations.filter(fails).length;
  yield style.bold(`Each tried alone, ${count(fitting)} of ${plural(explanations.length, "workload")} would fit.`);
  const columns = [{ cell: ({ workload }: Explanation) => workload }, { cell: verdictOf, paint: paintVerdict }];
  yield* table(explanations, columns, { most: shown(10, limits) });
}

function* inDetail(explanation: Explanation, limits: AttemptViewOptions): Generator<string> {
  const { workload, intent, attempts, fixes } = explanation;
  for (const line of wrap(safe(`${workload} ${verdictOf(explanation)}`), WIDTH)) {
    yield style.bold(paintVerdict(line, explanation));
  }
  if (intent) {
    const arm = intent.arm ? ` (${intent.arm})` : "";
    yield* wrap(
      safe(`Its intent follows the rule ${intent.rule} of the profile ${intent.profile}${arm}.`),
      WIDTH,
      "  ",
    );
  }
  for (const attempt of attempts) yield* attemptSection(attempt, { ...limits, decision: explanation.decision });
  if (fixes.length === 0) return;
  yield "";
  yield `  ${style.bold("What would fit")}`;
  for (const { change, nodes } of fixes)
    yield* wrap(safe(`${change}: ${plural(nodes, "node")}`), WIDTH, "    ", "      ");
}

export function* explainReport(
  explanations: readonly Explanation[],
  inFull: (index: number) => Explanation,
  limits: AttemptViewOptions,
): Generator<string> {
  const order = [...explanations.keys()].sort(
    (a, b) => Number(fails(explanations[b])) - Number(fails(explanations[a])),
  );
  const isOne = explanations.length === 1;
  if (!isOne)
    yield* overview(
      order.map((index) => explanations[index]),
      limits,
    );
  const most = shown(4, limits);
  for (const index of order.slice(0, most)) {
    if (!isOne) yield "";
    yield* inDetail(inFull(index), limits);
  }
  if (order.length > most) yield "";
  yield* more(order.length - most, "", "--only ID explains one, --all every one");
}
