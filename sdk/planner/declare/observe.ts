// Describes a workload in the inventory to the diff. Each question is answered in a trial, which is then undone.
import type { Binding } from "../../inventory/binding.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import { volumesOf } from "../../model/volumes.js";
import { disruptionBlocker } from "../disruption.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { findMisplaced, redefine } from "./change-in-place.js";
import { classifyUpdate, type ObservedWorkload } from "./diff.js";
import { pickSurplus } from "./scale-down.js";

/** Returns the replicas that are on the same node as a lower one. */
function duplicatesAmong(firstTasks: readonly Binding[]): number[] {
  const occupied = new Set<number>();
  const duplicates: number[] = [];
  for (const { slot, replica } of firstTasks) {
    if (occupied.has(slot)) duplicates.push(replica);
    occupied.add(slot);
  }
  return duplicates;
}

export function observeWorkload(
  evaluation: EvaluationContext,
  active: ActiveWorkload,
  declared: Definition,
): ObservedWorkload {
  const { inventory } = evaluation.solver;
  const update = classifyUpdate(active.definition, declared);
  const tasks = active.bindings();
  const firstTasks = new Map(tasks.filter(({ task }) => task === 0).map((task) => [task.replica, task]));
  const onLostNodes = tasks.filter(({ slot }) => inventory.nodes.shape(slot).state === "unreachable");
  const lost = new Set(onLostNodes.map(({ replica }) => replica));
  const blockerOf: ObservedWorkload["blockerOf"] = (replica) => disruptionBlocker(firstTasks.get(replica) as Binding);

  const askWithout = (stopped: readonly number[], ask: () => number[]): number[] => {
    const mark = inventory.mark();
    const isStopped = new Set(stopped);
    for (const task of tasks) if (isStopped.has(task.replica)) inventory.unbind(task);
    const answer = ask();
    inventory.rollback(mark);
    return answer;
  };

  const isLeavingAsLost = ({ replica }: Binding): boolean => lost.has(replica) && !blockerOf(replica);
  return {
    update,
    replicas: [...firstTasks.keys()],
    lost: [...lost],
    isOrdinal:
      !declared.perNode &&
      (declared.spec.rollout?.strategy === "ordered" || volumesOf(declared.spec.volumes)?.areNumbered),
    duplicates: declared.perNode
      ? duplicatesAmong([...firstTasks.values()].filter((task) => !isLeavingAsLost(task)))
      : [],
    blockerOf,
    findMisplaced: (stopped) => askWithout(stopped, () => findMisplaced(evaluation, declared)),
    pickSurplus: (count, stopped) =>
      askWithout(stopped, () => {
        // A spread counts replicas by their labels, which the update may change.
        if (update === "in-place" && declared.relations) redefine(inventory, declared);
        return pickSurplus(evaluation, declared, count);
      }),
  };
}
