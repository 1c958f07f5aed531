// What a plan does, in words. Nothing here needs Node: the playground says the same.
import { groupBy } from "../../sdk/model/group-by.js";
import type { DrainOptions } from "../../sdk/model/options.js";
import type { Degraded, Eviction, EvictionReason, Plan } from "../../sdk/model/results.js";
import type { RollingDrain } from "../../sdk/model/rolling-drain.js";
import { replicasOf, rolloutsOf } from "./rollouts.js";
import { count, firstFew, plural } from "./words.js";

const STOP_WORDS: Record<EvictionReason, string> = {
  preempted: "evicted",
  replaced: "replaced",
  "scaled-down": "scaled down",
  "node-lost": "lost",
};

export function placeVerdict(plan: Plan): string {
  const { placed, unplaced } = plan.summary;
  const { placements } = plan;
  const { rows, otherEvictions: evictions } = rolloutsOf(plan);
  const nodes = placed > 0 ? ` on ${plural(new Set(placements.map(({ node }) => node)).size, "node")}` : "";
  const rolled = rows.length > 0 ? `; ${plural(rows.length, "rollout")}` : "";
  const stops = [...groupBy(replicasOf(evictions), ({ reason }) => reason).values()].map(
    (same) => `; ${count(same.length)} ${STOP_WORDS[same[0].reason]}`,
  );
  const changes = rolled + stops.join("");
  if (unplaced > 0) {
    return `Placed ${count(placed)} of ${plural(placed + unplaced, "replica")}${nodes}; ${count(unplaced)} unplaced${changes}.`;
  }
  if (placed > 0) return `Placed ${plural(placed, "replica")}${nodes}; none unplaced${changes}.`;
  return changes ? `Nothing to place${changes}.` : "Nothing to change: the fleet already runs what is asked for.";
}

/** A cluster's scheduler picks the node of each evicted pod, so there the moves show only one way in which they fit. */
export function movesNote(placedBy: DrainOptions["placedBy"]): string {
  return placedBy === "cluster" ? "one way that they fit; the cluster picks the nodes" : "safe in this order";
}

export function describeDegraded({ violated, interruptiblePrimary }: Degraded = {}): string {
  const shares = violated && `shares its ${violated.join(", ")} with another replica`;
  return [shares, interruptiblePrimary && "primary is interruptible"].filter(Boolean).join("; ");
}

export function describeEviction(eviction: Eviction): string {
  return (
    eviction.reason.replace("-", " ") +
    (eviction.for === undefined ? "" : ` for ${eviction.for}`) +
    (eviction.budget === undefined ? "" : `, breaking the budget ${eviction.budget}`)
  );
}

export function isComplete({ blocked, finish }: RollingDrain): boolean {
  return blocked.length === 0 && finish.unplaced.length === 0;
}

/** Names the blocked nodes whose replicas do fit elsewhere, though not under every likely choice of the scheduler. */
export function describeSchedulerRisk({ blocked }: RollingDrain, most: number): string | undefined {
  const atRisk = blocked.filter(({ dependsOnScheduler }) => dependsOnScheduler).map(({ node }) => node);
  if (atRisk.length === 0) return undefined;
  return `Whether ${firstFew(atRisk, most)} can be emptied depends on the nodes that the cluster's scheduler picks.`;
}

export function wavesVerdict({ waves, blocked, finish }: RollingDrain): string {
  const drained = waves.reduce((sum, { nodes }) => sum + nodes.length, 0);
  const moves = waves.reduce((sum, { plan }) => sum + plan.moves.length, finish.moves.length);
  const nodes =
    blocked.length > 0 ? `${count(drained)} of ${plural(drained + blocked.length, "node")}` : plural(drained, "node");
  const stay = blocked.length > 0 ? `; ${count(blocked.length)} blocked` : "";
  const kept = finish.unplaced.length > 0 ? "; not every surge node can be given back" : "";
  return `Draining ${nodes} takes ${plural(waves.length, "wave")} and ${plural(moves, "move")}${stay}${kept}.`;
}
