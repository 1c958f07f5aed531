// Shows explanations to a person: an overview if there are several, then the first few in full, failures first.
import type { Explanation, Unplaced } from "../../sdk/model/results.js";
import { explainedCause } from "../output/reason-words.js";
import { style, WIDTH } from "../output/streams.js";
import { more, shown, table } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { count, plural } from "../output/words.js";
import { type AttemptViewOptions, attemptSection, describePlace } from "./attempt.js";
import { fixLines } from "./workloads.js";

const fails = ({ decision }: Explanation): boolean => decision === "failure";

export interface ExplainView extends AttemptViewOptions {
  alone?: boolean;
  /** These are the replicas that a plan leaves out, by workload. */
  unplaced: ReadonlyMap<string, readonly Unplaced[]>;
}

function verdictOf(explanation: Explanation, { unplaced }: ExplainView): string {
  const { workload, attempts, node } = explanation;
  const place = attempts.map(({ outcome }) => describePlace(outcome)).find(Boolean);
  if (place) return `goes to ${place}`;
  const left = unplaced.get(workload) ?? [];
  const isPartial = left.length > 1 || left.some(({ replica }) => replica > 0);
  const extent = node !== undefined ? ` on ${node}` : isPartial ? ` (${plural(left.length, "replica")} unplaced)` : "";
  return `does not fit${extent}: ${explainedCause(explanation)}`;
}

function paintVerdict(text: string, explanation: Explanation): string {
  return (fails(explanation) ? style.red : style.green)(text);
}

function* overview(explanations: readonly Explanation[], limits: ExplainView): Generator<string> {
  const fitting = explanations.length - explanations.filter(fails).length;
  yield style.bold(
    `${limits.alone ? "Each tried alone" : "Each at its turn"}, ${count(fitting)} of ${plural(explanations.length, "workload")} would fit.`,
  );
  const columns = [
    { cell: ({ workload }: Explanation) => workload },
    { cell: (each: Explanation) => verdictOf(each, limits), paint: paintVerdict },
  ];
  yield* table(explanations, columns, { most: shown(10, limits) });
}

function* inDetail(explanation: Explanation, limits: ExplainView): Generator<string> {
  const { workload, intent, attempts, fixes } = explanation;
  for (const line of wrap(safe(`${workload} ${verdictOf(explanation, limits)}`), WIDTH)) {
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
  yield* fixLines(fixes);
}

export function* explainReport(
  explanations: readonly Explanation[],
  inFull: (indexes: readonly number[]) => Explanation[],
  limits: ExplainView,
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
  for (const explanation of inFull(order.slice(0, most))) {
    if (!isOne) yield "";
    yield* inDetail(explanation, limits);
  }
  if (order.length > most) yield "";
  yield* more(order.length - most, "", "--only ID explains one, --all every one");
}
