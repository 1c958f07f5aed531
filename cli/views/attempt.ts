// Shows one tier of an explanation: the nodes that fit, and why the others do not.

import { isElastic } from "../../sdk/model/consistency.js";
import { own } from "../../sdk/model/dictionary.js";
import type { Attempt, Explanation, FilteredNode, Outcome, ScoredNode } from "../../sdk/model/results.js";
import type { Pool } from "../../sdk/model/types.js";
import { describeDevices } from "../output/devices.js";
import { describeReason, describeShort } from "../output/reason-words.js";
import { style, WIDTH } from "../output/streams.js";
import { shown, type TextColumn, table } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { cost, firstFew, plural } from "../output/words.js";
import { groupBy } from "./section.js";
import { describeTier } from "./steps.js";

/** These flags limit how many nodes a list shows. */
export interface ListLimits {
  all?: boolean;
  limit?: number;
}

/** Describes the chosen node. The text is empty if the tier had none. */
export function describePlace(outcome: Outcome): string {
  if (outcome.kind === "provisioned") {
    const zone = outcome.zone === undefined ? "" : ` in ${outcome.zone}`;
    return `a new ${outcome.instanceType} node${zone}, at ${cost(outcome.costPerHour)} an hour`;
  }
  return outcome.kind === "placed" ? describeDevices(outcome.node, outcome) : "";
}

export interface AttemptViewOptions extends ListLimits {
  pools: readonly Pool[];
}

interface AttemptContext extends AttemptViewOptions {
  decision: Explanation["decision"];
}

function isElasticTier({ pool, tier }: Attempt, pools: readonly Pool[]): boolean {
  return pools.some(({ name, tiers }) => name === pool && tiers?.some((one) => one.name === tier && isElastic(one)));
}

function describeOutcome(attempt: Attempt, { decision, pools }: AttemptContext): string {
  const { outcome, initialCandidates, scored } = attempt;
  if (outcome.kind === "missing-pool") return "there is no such pool";
  const fit = scored.length > 0 ? plural(scored.length, "fits", "fit") : "none fits";
  const existing = initialCandidates === 0 ? "no nodes" : `${plural(initialCandidates, "node")}, ${fit}`;
  if (outcome.kind === "provisioned") return `${existing}, so it adds ${outcome.node}`;
  if (outcome.kind === "no-instance-type") return `${existing}, and no instance type will do`;
  if (outcome.kind === "placed") return existing;
  // These nodes take one task but not the rest of its replica or gang, or else a later tier keeps its resilience.
  if (scored.length > 0)
    return `${existing}, but ${decision === "failure" ? "the rest finds no place" : "another tier suits it better"}`;
  return isElasticTier(attempt, pools) ? `${existing}, and none can be added` : existing;
}

function figure(value: number | undefined): string {
  if (value === undefined) return "";
  return Number.isInteger(value) ? String(value) : value.toFixed(3);
}

function scoresTable(scored: readonly ScoredNode[], most: number): Iterable<string> {
  const names = new Set(scored.slice(0, most).flatMap(({ terms }) => Object.keys(terms)));
  const termColumn = (name: string): TextColumn<ScoredNode> => ({
    title: name,
    cell: ({ terms }) => figure(own(terms, name)),
    align: "right",
  });
  const columns: TextColumn<ScoredNode>[] = [
    { title: "BEST FIRST", cell: ({ node }) => node },
    { title: "SCORE", cell: ({ score }) => score.toFixed(3), align: "right" },
    ...[...names].map(termColumn),
  ];
  return table(scored, columns, { most, indent: "    " });
}

/** Lists nodes with the amount that each lacks, the smallest first. Nodes that lack no amount share a line. */
function refusedNodes(nodes: FilteredNode[], most: number): Iterable<string> {
  const indent = "      ";
  if (nodes.every(({ short }) => short === undefined)) {
    const ids = nodes.map(({ node }) => node);
    return wrap(safe(firstFew(ids, most)), WIDTH, indent);
  }
  const shortOf = ({ short = Number.MAX_VALUE }: FilteredNode): number => short;
  nodes.sort((a, b) => shortOf(a) - shortOf(b));
  return table(nodes, [{ cell: ({ node }) => node }, { cell: describeShort }], { most, indent });
}

function* refusals(filtered: readonly FilteredNode[], most: number): Generator<string> {
  for (const nodes of groupBy(filtered, describeReason).sort((a, b) => b.length - a.length)) {
    yield `    ${style.yellow(safe(describeReason(nodes[0])))} (${plural(nodes.length, "node")})`;
    if (most > 0) yield* refusedNodes(nodes, most);
  }
}

export function* attemptSection(attempt: Attempt, context: AttemptContext): Generator<string> {
  const most = context.limit ?? shown(3, context);
  yield `  ${style.bold(safe(describeTier(attempt)))}: ${safe(describeOutcome(attempt, context))}`;
  if (most > 0) yield* scoresTable(attempt.scored, most);
  yield* refusals(attempt.filtered, most);
}
