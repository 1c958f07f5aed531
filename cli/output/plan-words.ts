// What a plan does, in words. Nothing here needs Node: the playground says the same.
import { groupBy } from "../../sdk/model/group-by.js";
import type { Eviction, EvictionReason, Plan } from "../../sdk/model/results.js";
import type { RollingDrain } from "../../sdk/model/rolling-drain.js";
import { replicasOf, rolloutsOf } from "./rollouts.js";
import { count, plural } from "./words.js";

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

export function wavesVerdict({ waves, blocked, finish }: RollingDrain): string {
  const drained = waves.reduce((sum, { nodes }) => sum + nodes.length, 0);
  const moves = waves.reduce((sum, { plan }) => sum + plan.moves.length, finish.moves.length);
  const nodes =
    blocked.length > 0 ? `${count(drained)} of ${plural(drained + blocked.length, "node")}` : plural(drained, "node");
  const stay = blocked.length > 0 ? `; ${count(blocked.length)} blocked` : "";
  const kept = finish.unplaced.length > 0 ? "; not every surge node can be given back" : "";
  return `Draining ${nodes} takes ${plural(waves.length, "wave")} and ${plural(moves, "move")}${stay}${kept}.`;
}
