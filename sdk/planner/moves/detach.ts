// A move takes its new place before it gives up the old one. In between, the replica is detached: it keeps its capacity,
// but no rule sees it, so that its old place does not count against its new one.
import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";

/** Returns the present bindings of all the tasks of a replica. The binding that names the replica may be out of date. */
export function tasksOf({ running }: Inventory, { definition, replica }: Binding): Binding[] {
  return running.get(definition.id)?.bindingsOf(replica) ?? [];
}

/** Binds and returns tentative copies of these bindings, which take capacity and are hidden from the rules. */
export function bindTentatively(inventory: Inventory, bindings: readonly Binding[]): Binding[] {
  return bindings.map(({ definition, replica, task, slot, devices, status }) => {
    const tentative = new Binding(definition, replica, task, slot, devices, true).withStatus(status);
    inventory.bind(tentative);
    return tentative;
  });
}

/** Replaces running tasks with tentative copies, and returns the copies. */
export function detach(inventory: Inventory, bindings: readonly Binding[]): Binding[] {
  for (const binding of bindings) inventory.unbind(binding);
  return bindTentatively(inventory, bindings);
}

/** Returns what `ask` answers while these tasks are detached. It changes nothing. */
export function whileDetached<T>(inventory: Inventory, bindings: readonly Binding[], ask: () => T): T {
  const mark = inventory.mark();
  detach(inventory, bindings);
  const answer = ask();
  inventory.rollback(mark);
  return answer;
}

/** Makes all the tasks of a detached replica run again: each at its target if it has one, and else where it was. */
export function rebind(inventory: Inventory, tasks: readonly Binding[], targets: readonly Binding[]): void {
  const places = tasks.slice();
  for (const target of targets) places[target.task] = target;
  for (const { definition, replica, task, slot, devices } of places)
    inventory.bind(new Binding(definition, replica, task, slot, devices).withStatus(tasks[task].status));
}
