// Rolls out interchangeable replicas, as a Deployment does: new ones start while the surge allows, and old ones leave
// while enough stay available. `recreate` and `blue-green` are the two extremes of that.
import type { Definition } from "../../../model/definition.js";
import type { ReasonCount } from "../../../model/results.js";
import { limitsOf } from "../../../model/rollout.js";
import type { Rollout } from "../../../model/types.js";
import { ANYWHERE, type Scope } from "../../decision/request.js";
import type { PlanBuilder } from "../../plan-builder.js";
import { lowestFree, placeReplica } from "../add-replicas.js";
import { oldReplicas, outgoingOf } from "./outgoing.js";
import { RetirementQueue } from "./retirement.js";
import { numbersOf, retire, type Stall, updatedReplicas } from "./steps.js";

const EXISTING_NODES: Scope = { provision: false };

function exchange(builder: PlanBuilder, declared: Definition, rollout: Rollout): Stall[] {
  const { inventory, evicted } = builder;
  const { surge, unavailable, partition } = limitsOf(rollout, declared.replicas);
  const updated = updatedReplicas(builder, declared);
  retire(builder, updated.splice(declared.replicas), "scaled-down");
  const outdated = oldReplicas(inventory, declared.id);
  const kept = outdated.splice(0, Math.min(partition, declared.replicas - updated.length));
  const wanted = lowestFree(declared.replicas - kept.length - updated.length, new Set(numbersOf(updated)));
  const old = new RetirementQueue(builder, declared, outdated, [...updated, ...kept]);
  if (old.length > wanted.length) old.retire(old.length - wanted.length, "scaled-down");
  const replacements = old.length;
  if (rollout.strategy === "recreate") old.retire(old.length, "replaced");

  let started = 0;
  const excess = (): number => old.length + started - wanted.length;
  const mayLeave = (): number =>
    rollout.strategy === "blue-green" && started < wanted.length ? 0 : Math.min(old.length, excess() + unavailable);
  const startNext = (): ReasonCount[] | undefined => {
    const evictedBefore = evicted.length;
    // No node is bought while an old replica can still make room.
    const reasons = placeReplica(builder, declared, wanted[started], mayLeave() > 0 ? EXISTING_NODES : ANYWHERE);
    if (reasons) return reasons;
    const task = inventory.running.get(declared.id)?.bindingOf(wanted[started++], 0);
    if (task) old.noteStart(task.slot, evicted.slice(evictedBefore));
    return undefined;
  };

  let reasons: ReasonCount[] | undefined;
  for (;;) {
    reasons = undefined;
    while (!reasons && started < wanted.length && excess() < surge) reasons = startNext();
    if (mayLeave() <= 0) break;
    old.retire(mayLeave(), "replaced");
  }
  if (!reasons) return [];
  const waiting = wanted.slice(started);
  if (old.length > 0 || started < replacements)
    return [{ replicas: [...waiting, ...wanted.slice(0, started)], reasons }];
  // Every old replica has been replaced, so only the growth does not fit.
  builder.refuse(declared, waiting, reasons);
  return [];
}

/** Grows the outgoing revision towards the new count, as far as it fits. Returns whether it grew. */
function growOutgoing(builder: PlanBuilder, declared: Definition): boolean {
  const { inventory, placed } = builder;
  const outgoing = outgoingOf(inventory, declared.id);
  if (!outgoing) return false;
  const missing = declared.replicas - oldReplicas(inventory, declared.id).length;
  for (const replica of lowestFree(missing, new Set(outgoing.replicas()))) {
    if (placeReplica(builder, outgoing.definition, replica, EXISTING_NODES)) break;
  }
  return builder.placed > placed;
}

export function rollInterchangeable(builder: PlanBuilder, declared: Definition, rollout: Rollout): Stall[] {
  // Given a higher count and a new template at once, a Deployment first scales its old revision. The plan does not
  // list those short-lived replicas, but the rollout must be able to finish with them too.
  const mark = builder.mark();
  if (rollout.strategy !== "recreate" && growOutgoing(builder, declared)) {
    const stalls = exchange(builder, declared, rollout);
    if (stalls.length > 0) return stalls;
    builder.rollback(mark);
  }
  return exchange(builder, declared, rollout);
}
