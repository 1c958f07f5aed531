// A rollout replaces a workload's replicas step by step, under its strategy. It fits only if it can finish. One that
// stalls is undone, and the old replicas keep running.
import type { Definition } from "../../../model/definition.js";
import type { PlanBuilder } from "../../plan-builder.js";
import { rollInOrder } from "./ordered.js";
import { endRollout, type OldReplica, oldReplicas, startRollout } from "./outgoing.js";
import { rollOnEachNode } from "./per-node.js";
import { rollInterchangeable } from "./rolling.js";
import { retire, type Stall, type Strategy, updatedReplicas } from "./steps.js";

function strategyOf({ perNode, spec }: Definition): Strategy {
  if (perNode) return rollOnEachNode;
  return spec.rollout?.strategy === "ordered" ? rollInOrder : rollInterchangeable;
}

/** Takes the steps of a rollout as far as they go. If it stalls, the inventory is left as it is at that moment. */
export function attemptRollout(builder: PlanBuilder, declared: Definition): Stall[] {
  const { inventory, evaluation } = builder;
  const { id, spec } = declared;
  startRollout(evaluation, declared);
  builder.recordMilestone({ startRollout: id });
  const isLost = (replica: OldReplica): boolean =>
    replica.some(({ slot }) => inventory.nodes.shape(slot).state === "unreachable");
  retire(builder, [...updatedReplicas(builder, declared), ...oldReplicas(inventory, id)].filter(isLost), "node-lost");

  const stalls = strategyOf(declared)(builder, declared, spec.rollout ?? {});
  if (stalls.length > 0) {
    return stalls.map((stall) => ({ ...stall, reasons: [{ reason: "rollout-stalled", nodes: 0 }, ...stall.reasons] }));
  }
  endRollout(inventory, id);
  builder.recordMilestone({ endRollout: id });
  return [];
}

export function rollOut(builder: PlanBuilder, declared: Definition): void {
  const mark = builder.mark();
  const stalls = attemptRollout(builder, declared);
  if (stalls.length > 0) builder.rollback(mark);
  for (const { replicas, reasons, node } of stalls) {
    const ascending = replicas.toSorted((a, b) => a - b);
    builder.refuse(declared, ascending, [...reasons], node);
  }
}
