// What a consolidation saves, and what stops it saving more, in words. Nothing here needs Node.
import type { Consolidation, Obstacle } from "../../sdk/model/results.js";
import { cost, count, firstFew, percent, plural } from "./words.js";

/** Clouds bill a twelfth of a year as a month. */
const HOURS_A_MONTH = 730;

export const monthly = (perHour: number): string => cost(Math.round(perHour * HOURS_A_MONTH * 100) / 100);

/** Each of these is the subject of "keeps 2 nodes" or, for an option, of "costs". */
const SUBJECTS: Record<Obstacle["reason"], (name: string) => string> = {
  "disruption-budget": (name) => `budget ${name}`,
  "overlapping-budgets": (name) => `a pod under several budgets, such as ${name},`,
  pinned: (name) => `${name}, which is pinned,`,
  "do-not-disrupt": (name) => (name ? `${name}, which is marked do-not-disrupt,` : "the do-not-disrupt mark"),
  "no-controller": (name) => `${name}, which nothing would start again,`,
  "unknown-controller": (name) => `${name}, whose controller is of an unknown kind,`,
  "local-storage": (name) => `${name}, which has data on its node,`,
  "no-other-node": (name) => `${name}, which no other node suits,`,
  "no-price": () => "the lack of a price",
  unreachable: () => "being unreachable",
  reserved: () => "being reserved, and so paid for anyway,",
  "hot-spare": () => "being a hot spare",
  "pool-policy": (name) => `the disruption policy of the pool ${name}`,
  "pool-limit": (name) => `the limit of the pool ${name}, which counts old and new nodes together,`,
  where: () => "--where",
  "max-moves": () => "--max-moves",
  headroom: () => "--headroom",
  survive: () => "--survive",
  "placed-by": () => "letting the cluster's scheduler pick the nodes, instead of --placed-by plan,",
  "no-room": () => "having no spare node to move replicas through",
};

export function describeObstacle({ reason, name = "", nodes, costPerHour }: Obstacle): string {
  const subject = SUBJECTS[reason](name);
  if (nodes.length === 0) return `${subject} costs ${cost(costPerHour)} an hour`;
  const price = reason === "no-price" ? firstFew(nodes, 3) : `${cost(costPerHour)} an hour`;
  return `${subject} keeps ${plural(nodes.length, "node")}: ${price}`;
}

export function savingVerdict({ summary, removals, provisions, moves, unplaced }: Consolidation): string {
  const { before, after } = summary.fleetCostPerHour;
  if (unplaced.length > 0)
    return "The fleet does not survive every loss today, and no cheaper one was found that does.";
  if (before === 0)
    return "No node has a price, so no saving can be told. Give --prices FILE, or a costPerHour to each node.";
  if (after === before) return "No saving was found.";
  const saving = before - after;
  const steps = `remove ${plural(removals.length, "node")}, buy ${count(provisions.length)}, make ${plural(moves.length, "move")}`;
  return `Save ${cost(saving)} an hour, ${monthly(saving)} a month (${percent(saving / before)}): ${steps}.`;
}
