// The rollouts of one batch run at the same time, and nothing says which gets the spare room first.
import type { Definition } from "../../../model/definition.js";
import type { ReasonCount } from "../../../model/results.js";
import type { PlanBuilder } from "../../plan-builder.js";
import { lowestFree, placeReplica } from "../add-replicas.js";
import { startRollout } from "./outgoing.js";
import { numbersOf, updatedReplicas } from "./steps.js";

/** Each order plans every rollout again, so only this many are tried as the last. */
const MAX_TRIED_LAST = 8;

/** A rollout that keeps its needs, rules and count gives back the room that it borrows. */
function mayKeepRoom({ inventory }: PlanBuilder, declared: Definition): boolean {
  const active = inventory.running.get(declared.id);
  if (!active?.definition.hasSameNeeds(declared)) return true;
  return declared.replicas > active.replicaCount || active.definition.constraints.key !== declared.constraints.key;
}

/** Returns the orders in which a rollout is most likely to find that the others have taken its room. */
export function worstOrders(builder: PlanBuilder, rollouts: readonly Definition[]): Definition[][] {
  const keepers = rollouts.filter((rollout) => mayKeepRoom(builder, rollout));
  if (rollouts.length < 2 || keepers.length === 0) return [];
  const isKeeper = new Set(keepers);
  const keepersFirst = [...keepers, ...rollouts.filter((rollout) => !isKeeper.has(rollout))];
  const triedLast = keepers.length > 1 ? keepers.slice(0, MAX_TRIED_LAST) : [];
  return [keepersFirst, ...triedLast.map((last) => [...keepersFirst.filter((other) => other !== last), last])];
}

/**
 * A blue-green rollout gives nothing back until all its new replicas run, so several may each take a part of the room
 * and wait for ever. This lets them take turns, and returns those that wait then, with their reasons.
 */
export function findDeadlock(builder: PlanBuilder, rollouts: readonly Definition[]): Map<Definition, ReasonCount[]> {
  const stuck = new Map<Definition, ReasonCount[]>();
  const racing = rollouts.filter(({ spec, replicas }) => spec.rollout?.strategy === "blue-green" && replicas > 1);
  if (racing.length < 2) return stuck;
  const mark = builder.mark();
  const racers = racing.map((declared) => {
    startRollout(builder.evaluation, declared);
    const taken = new Set(numbersOf(updatedReplicas(builder, declared)));
    return { declared, missing: lowestFree(declared.replicas - taken.size, taken) };
  });
  let active = racers;
  while (active.length > 0) {
    active = active.filter(({ declared, missing }) => {
      // Each takes all but its last replica, which is the most that it can hold without finishing.
      const next = missing.length > 1 ? missing.pop() : undefined;
      return next !== undefined && !placeReplica(builder, declared, next);
    });
  }
  for (const { declared, missing } of racers) {
    const reasons = missing.length > 0 ? placeReplica(builder, declared, missing[0]) : undefined;
    if (!reasons) break;
    stuck.set(declared, [{ reason: "rollout-stalled", nodes: 0 }, ...reasons]);
  }
  builder.rollback(mark);
  return stuck.size === racers.length ? stuck : new Map();
}
