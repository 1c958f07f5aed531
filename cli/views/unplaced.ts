import type { Unplaced } from "../../sdk/model/results.js";
import type { OutputFlags } from "../flags.js";
import { byCause, causesOf, concernsReplica, describeNodes, describeReason } from "../output/reason-words.js";
import { style, WIDTH } from "../output/streams.js";
import { more, shown } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { count, firstFew, plural } from "../output/words.js";
import { groupBy, heading } from "./section.js";

function describeMisses({ reasons }: Unplaced, nodes: readonly string[]): string {
  const cause = causesOf(reasons).find((reason) => !concernsReplica(reason));
  return `${cause ? `${describeReason(cause)} ` : ""}on ${firstFew(nodes, 3)}`;
}

/** This holds the unplaced replicas of one workload, and the reasons why nodes refused the first of them. */
interface UnplacedWorkload {
  name: string;
  replicas: number;
  nodes: string;
}

function caseOf(own: readonly Unplaced[]): UnplacedWorkload {
  const refused = own.find(({ reasons }) => !reasons.every(concernsReplica)) ?? own[0];
  const name = (refused.name ?? refused.workload) + (own.length > 1 ? ` ×${count(own.length)}` : "");
  const missed = own.flatMap(({ node }) => node ?? []);
  const nodes = missed.length > 0 ? describeMisses(refused, missed) : describeNodes(refused);
  return { name, replicas: own.length, nodes };
}

function replicasIn(cases: readonly UnplacedWorkload[]): number {
  return cases.reduce((sum, { replicas }) => sum + replicas, 0);
}

/** Workloads that were refused for the same reasons share two lines. */
function* workloadLines(group: readonly Unplaced[], most: number, flags: OutputFlags): Generator<string> {
  const cases = groupBy(group, ({ workload, name }) => name ?? workload).map(caseOf);
  const alike = groupBy(cases, ({ nodes }) => nodes).sort((a, b) => replicasIn(b) - replicasIn(a));
  for (const same of alike.slice(0, most)) {
    const names = same.map(({ name }) => name);
    yield* wrap(safe(firstFew(names, shown(3, flags))), WIDTH, "    ");
    if (same[0].nodes) for (const line of wrap(safe(same[0].nodes), WIDTH, "      ")) yield style.dim(line);
  }
  yield* more(replicasIn(alike.slice(most).flat()), "    ");
}

/** Lists the unplaced replicas, grouped by their main reason. */
export function* unplacedSection(title: string, unplaced: readonly Unplaced[], flags: OutputFlags): Generator<string> {
  if (unplaced.length === 0) return;
  yield* heading(title);
  const groups = byCause(unplaced);
  const most = shown(6, flags);
  for (const [cause, group] of groups.slice(0, most)) {
    yield `  ${style.red(`${plural(group.length, "replica")}: ${safe(cause)}`)}`;
    yield* workloadLines(group, shown(groups.length > 2 ? 1 : 2, flags), flags);
  }
  yield* more(groups.slice(most).flatMap(([, group]) => group).length, "  ");
}
