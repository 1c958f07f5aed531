// Helpers for refusing a step of a plan, with an error whose path names that step.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import type { ReplicaRef, TaskRef } from "../../model/results.js";

export function invalid(problem: string, at: Segments): never {
  throw new FleetfitError("invalid-plan", `${problem}; make the plan again`, { segments: ["plan", ...at] });
}

/** Carries out some steps. If one is invalid, it undoes them all in the inventory and returns the error. */
export function trySteps(inventory: Inventory, steps: () => void): FleetfitError | undefined {
  const mark = inventory.mark();
  try {
    steps();
    return undefined;
  } catch (error) {
    if (!(error instanceof FleetfitError) || error.code !== "invalid-plan") throw error;
    inventory.rollback(mark);
    return error;
  }
}

export function nameOf({ workload, replica }: ReplicaRef): string {
  return `replica ${replica} of ${show(workload)}`;
}

/** Returns the position of the task with this name, or -1. */
export function taskIndex({ tasks }: Definition, task: string): number {
  return tasks.findIndex(({ name }) => name === task);
}

/** Returns the binding of a task that a step says is on this node, and refuses the step if it is not. */
export function runningAt({ running, nodes }: Inventory, step: TaskRef, node: string, at: Segments): Binding {
  const active = running.get(step.workload);
  const task = active ? taskIndex(active.definition, step.task) : -1;
  const binding = task < 0 ? undefined : active?.bindingOf(step.replica, task);
  if (binding && nodes.ids[binding.slot] === node) return binding;
  return invalid(`${nameOf(step)} has no task ${show(step.task)} running on ${show(node)}`, at);
}
