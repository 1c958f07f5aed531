// Rolls out replicas that have an identity, as a StatefulSet does: it scales first, and then each replica stops and
// starts again under its own number, from the highest down to the partition.
import type { Definition } from "../../../model/definition.js";
import { limitsOf } from "../../../model/rollout.js";
import type { Rollout } from "../../../model/types.js";
import type { PlanBuilder } from "../../plan-builder.js";
import { placeReplica } from "../add-replicas.js";
import { except } from "../diff.js";
import { type OldReplica, oldReplicas } from "./outgoing.js";
import { numbersOf, retire, type Stall, updatedReplicas } from "./steps.js";

export function rollInOrder(builder: PlanBuilder, declared: Definition, rollout: Rollout): Stall[] {
  const { unavailable, partition } = limitsOf(rollout, declared.replicas);
  const byNumber = new Map<number, OldReplica>();
  const surplus: OldReplica[] = [];
  for (const replica of [...updatedReplicas(builder, declared), ...oldReplicas(builder.inventory, declared.id)]) {
    const [{ replica: number }] = replica;
    if (number >= declared.replicas || byNumber.has(number)) surplus.push(replica);
    else byNumber.set(number, replica);
  }
  const missing = Array.from({ length: declared.replicas }, (_, number) => number).filter((n) => !byNumber.has(n));
  const outdated = [...byNumber.values()]
    .filter(([{ definition, replica }]) => definition.id !== declared.id && replica >= partition)
    .sort(([a], [b]) => b.replica - a.replica);

  const start = (numbers: readonly number[]): Stall[] => {
    for (const number of numbers) {
      const reasons = placeReplica(builder, declared, number);
      if (reasons) return [{ replicas: [number, ...except([...missing, ...numbersOf(outdated)], [number])], reasons }];
    }
    return [];
  };

  let stalls = start(missing);
  if (stalls.length === 0) retire(builder, surplus, "scaled-down");
  for (let next = 0; stalls.length === 0 && next < outdated.length; next += unavailable) {
    const batch = outdated.slice(next, next + unavailable);
    retire(builder, batch, "replaced");
    stalls = start(numbersOf(batch));
  }
  return stalls;
}
