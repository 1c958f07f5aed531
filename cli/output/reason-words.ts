// Why a node or a replica was refused, in words. Nothing here needs Node: the playground says the same.
import { groupBy } from "../../sdk/model/group-by.js";
import { describeAmount } from "../../sdk/model/quantity.js";
import type {
  Explanation,
  FilteredNode,
  Reason,
  ReasonCount,
  ReplicaReason,
  Unplaced,
} from "../../sdk/model/results.js";
import { NODE_RULES, RELATION_RULES, RULES } from "../../sdk/rules/index.js";
import { count, plural } from "./words.js";

/** The reasons that no rule gives. Each rule words its own. */
const OTHER_WORDING = {
  "wrong-pool": "in another pool",
  "insufficient-resource": "not enough",
  "no-fitting-gpu": "no GPU fits",
  "no-fitting-numa-domain": "no NUMA domain fits",
} satisfies Partial<Record<Reason, string>>;

const REPLICA_WORDING: Record<ReplicaReason, string> = {
  "gang-incomplete": "the gang does not fit whole",
  "rollout-stalled": "the rollout would stall",
  pinned: "pinned where it runs",
  "disruption-budget": "no disruption is allowed by the budget",
  "overlapping-budgets": "it is under several budgets, such as",
  "do-not-disrupt": "marked as not to be disrupted",
  "no-controller": "nothing would start it again",
  "unknown-controller": "its controller is of an unknown kind, and may need it on this node",
  "local-storage": "it keeps data on its node",
  "search-limit": "the search gave up; it may fit",
};

const WORDING: Partial<Record<Reason, string>> = {
  ...OTHER_WORDING,
  ...REPLICA_WORDING,
  ...Object.fromEntries(RULES.map(({ reason, wording }) => [reason, wording])),
};

/** A cause is a reason that all its nodes have alike: they lack the same thing, or all have their cards in use. */
export type Cause = Omit<ReasonCount, "missing" | "inUse"> & Pick<FilteredNode, "missing" | "inUse">;

/** Splits each entry into its causes. The entries keep their order, but for that. */
export function causesOf(reasons: readonly ReasonCount[]): Cause[] {
  return reasons.flatMap(({ missing = [], inUse, ...entry }) => {
    const named: Cause[] = missing.map(({ name, nodes }) => ({ ...entry, missing: name, nodes }));
    if (inUse) named.push({ ...entry, inUse: true, nodes: inUse });
    const rest = named.reduce((left, { nodes }) => left - nodes, entry.nodes);
    const causes = named.length > 0 && rest === 0 ? named : [...named, { ...entry, nodes: rest }];
    return causes.sort((a, b) => b.nodes - a.nodes);
  });
}

/** Plain text, which may hold a user's name for a resource. */
export function describeReason(cause: Omit<Cause, "nodes">): string {
  const { reason, resource, budget, quota, message, missing, inUse } = cause;
  if (inUse) return "GPUs in use";
  const wording = WORDING[reason] ?? reason;
  if (missing !== undefined) return reason === "no-fitting-gpu" ? `no ${missing} GPU` : `no capability ${missing}`;
  if (budget !== undefined) return `${wording} ${budget}`;
  if (quota !== undefined) return `the quota ${quota} has too little ${resource} left`;
  if (message !== undefined) return `${wording}: ${message}`;
  if (reason === "no-fitting-numa-domain" && resource !== undefined) return `no NUMA domain has enough ${resource}`;
  return reason === "insufficient-resource" ? `${wording} ${resource}` : wording;
}

/** Ranks a cause by how near its nodes come to taking the replica. */
function nearness({ reason, missing, inUse }: Cause): number {
  if (missing !== undefined || NODE_RULES.some((rule) => rule.reason === reason)) return 0;
  if (reason === "no-fitting-gpu" && !inUse) return 1;
  // Relations are asked last, so the nodes that one refuses have room for the replica.
  return RELATION_RULES.some((rule) => rule.reason === reason) ? 3 : 2;
}

/**
 * Says what stops a replica on the most nodes. If other nodes come nearer to taking it, what stops it on the nearest
 * is added. Nodes of other pools were never candidates, so they are left out.
 */
export function mainReason(reasons: readonly ReasonCount[]): string {
  const causes = causesOf(reasons).filter(({ reason }) => reason !== "wrong-pool");
  const own = causes.find(concernsReplica);
  if (own) return describeReason(own);
  const [main] = causes.sort((a, b) => b.nodes - a.nodes);
  if (!main) return "no node or instance type to use";
  const nearest = causes.reduce((best, cause) => (nearness(cause) > nearness(best) ? cause : best));
  // Where no node gets past the node rules, the nodes that the user means may be among the fewer.
  const other = nearness(nearest) === 0 ? causes.at(1) : nearest;
  return describeReason(main) + (other && other !== main ? `; elsewhere ${describeReason(other)}` : "");
}

const NO_POOL = "no such pool";

export function causeOf({ code, reasons }: Unplaced): string {
  return code === "no-such-pool" ? NO_POOL : mainReason(reasons);
}

/** Says of a failed explanation what `causeOf` says of an unplaced replica. */
export function explainedCause({ attempts, reasons = [] }: Explanation): string {
  const hasPool = attempts.length === 0 || attempts.some(({ outcome }) => outcome.kind !== "missing-pool");
  if (!hasPool) return NO_POOL;
  return mainReason(reasons) + (reasons[0]?.reason === "rollout-stalled" ? ` (${mainReason(reasons.slice(1))})` : "");
}

/** Groups unplaced replicas by their main reason. The largest group comes first. */
export function byCause(unplaced: readonly Unplaced[]): [cause: string, replicas: Unplaced[]][] {
  return [...groupBy(unplaced, causeOf)].sort(([, a], [, b]) => b.length - a.length);
}

export function concernsAdmission({ reason }: Pick<Cause, "reason">): boolean {
  return reason === "over-quota" || reason === "rejected";
}

export function concernsReplica(cause: Pick<Cause, "reason">): boolean {
  return Object.hasOwn(REPLICA_WORDING, cause.reason) || concernsAdmission(cause);
}

/** Says how near each of a gang's levels came, or nothing if the reasons do not concern a gang with a topology. */
export function describeNearest(reasons: readonly Pick<Cause, "nearest">[]): string[] {
  return reasons
    .flatMap(({ nearest }) => nearest ?? [])
    .map(({ topology, domain, fits, needs }) => `${topology} ${domain} has room for ${fits} of the ${needs} replicas`);
}

/** Counts the nodes that refused a replica, for each reason. */
export function describeNodes({ code, reasons, triedPools }: Unplaced): string {
  if (code === "no-such-pool") return `it asks for ${triedPools.join(", ")}`;
  // Behind a stalled rollout, the heading does not say what admission refused.
  const causes = causesOf(reasons);
  const unadmitted = causes.find(concernsAdmission);
  if (unadmitted && unadmitted !== causes.find(concernsReplica)) return describeReason(unadmitted);
  const ofNodes = causes.filter((reason) => !concernsReplica(reason));
  const nodes = (value: number, index: number): string => (index === 0 ? plural(value, "node") : count(value));
  const counts = ofNodes.map((reason, index) => `${describeReason(reason)} (${nodes(reason.nodes, index)})`).join(", ");
  return [...describeNearest(reasons), counts].filter(Boolean).join("; ");
}

export function describeShort({ reason, resource, short }: FilteredNode): string {
  if (short === undefined || resource === undefined) return "";
  if (resource === "cpu") return `short by ${short} ${short === 1 ? "core" : "cores"}`;
  if (reason !== "no-fitting-gpu") return `short by ${describeAmount(short, resource)}`;
  if (resource === "gpu" && short === 1) return "too few free cards";
  // `gpu` is a card's share, and `gpu.NAME` one of its resources.
  const name = resource.slice("gpu.".length);
  return `short by ${describeAmount(short, name)} ${name ? `of a card's ${name}` : "of a card"}`;
}
