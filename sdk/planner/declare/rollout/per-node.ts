// Rolls out a daemon, as a DaemonSet does. On each node the new replica starts beside the old one if there is any
// surge, and otherwise after it.
import { countSlots, has } from "../../../inventory/mask.js";
import type { Definition } from "../../../model/definition.js";
import { limitsOf } from "../../../model/rollout.js";
import type { Rollout } from "../../../model/types.js";
import type { PlanBuilder } from "../../plan-builder.js";
import { lowestFree } from "../add-replicas.js";
import { admittedNodes, coverRemainingNodes, placeOnNode } from "../daemon.js";
import { type OldReplica, oldReplicas } from "./outgoing.js";
import { numbersOf, retire, type Stall, updatedReplicas } from "./steps.js";

export function rollOnEachNode(builder: PlanBuilder, declared: Definition, rollout: Rollout): Stall[] {
  const { inventory, evaluation } = builder;
  const admitted = admittedNodes(evaluation, declared);
  const { surge, partition } = limitsOf(rollout, countSlots(admitted));
  const updated = updatedReplicas(builder, declared);
  const covered = new Set(updated.map(([{ slot }]) => slot));
  const outdated: OldReplica[] = [];
  for (const replica of oldReplicas(inventory, declared.id)) {
    const [{ slot }] = replica;
    if (has(admitted, slot) && !covered.has(slot)) outdated.push(replica);
    else retire(builder, [replica], "scaled-down");
    covered.add(slot);
  }

  const stalls: Stall[] = [];
  const numbers = lowestFree(outdated.length, new Set(numbersOf(updated)));
  for (const [index, replica] of outdated.entries()) {
    if (index < partition) continue;
    const [{ slot }] = replica;
    if (surge === 0) retire(builder, [replica], "replaced");
    const reasons = placeOnNode(builder, declared, numbers[index], slot);
    if (reasons) stalls.push({ replicas: [numbers[index]], reasons, node: inventory.nodes.ids[slot] });
    else retire(builder, [replica], "replaced");
  }
  if (stalls.length === 0) coverRemainingNodes(builder, declared, covered);
  return stalls;
}
