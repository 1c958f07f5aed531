// A node may run thousands of replicas, most of them alike. To look at them all for each preemptor would be quadratic.
import { type Binding, compareBindings } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { RECENT_EVENTS } from "../../inventory/running.js";
import type { Request } from "../decision/request.js";
import { isEvictable } from "./cost.js";
import { Lineup } from "./lineup.js";

/** Fewer evictable tasks than this are quicker to look through than to keep in classes. */
export const MIN_CROWD = 128;

function evictableAt(preemptor: Request, slot: number): Binding[] {
  return preemptor.inventory.nodes.bindings(slot).filter((task) => isEvictable(task, preemptor));
}

/** A crowd has one node's evictable tasks. */
export class Crowd {
  /**
   * The replicas of a class, of whichever workloads, free the same amounts and cost the same as victims. A class lists
   * each by its first task, ends with the first to be evicted, and is never empty.
   */
  readonly classes = new Map<string, Binding[]>();
  /** These tasks may hold cards, or belong to a replica that spans nodes. */
  readonly others = new Set<Binding>();
  hasHadGangs = false;
  private lineup: Lineup | undefined;

  /** To list the crowd takes at least this many steps. */
  get variety(): number {
    return this.classes.size + this.others.size;
  }

  lineUp(preemptor: Request, slot: number): Lineup {
    this.lineup ??= new Lineup(evictableAt(preemptor, slot));
    return this.lineup;
  }

  update(inventory: Inventory, task: Binding, isPresent: boolean): void {
    const { id, parts, priority, spec, tasks } = task.definition;
    if (!this.lineup?.update(task, isPresent)) this.lineup = undefined;
    if (spec.gang) this.hasHadGangs = true;
    const { demand } = parts[0];
    if (parts.length > 1 || demand.cards.length > 0 || demand.onCards) {
      if (isPresent) this.others.add(task);
      else this.others.delete(task);
      return;
    }
    if (task.task > 0) return;
    const budgets = inventory.budgetsOf(task.definition).map((budget) => budget.spec.name);
    const key = JSON.stringify([priority, demand.key, tasks.length, task.devices.numa, spec.gang && id, budgets]);
    const alike = this.classes.get(key) ?? [];
    if (isPresent) alike.splice(alike.findLastIndex((other) => compareBindings(other, task) < 0) + 1, 0, task);
    else {
      const position = alike.lastIndexOf(task);
      if (position >= 0) alike.splice(position, 1);
    }
    if (alike.length > 0) this.classes.set(key, alike);
    else this.classes.delete(key);
  }
}

/** Keeps the crowds of some nodes up to date, for preemptors whose priorities do not rise. */
export class Crowds {
  private readonly bySlot = new Map<number, Crowd>();
  private eventCount = 0;

  /** Returns the node's crowd, if it is followed. */
  at(preemptor: Request, slot: number): Crowd | undefined {
    if (this.bySlot.size === 0) return undefined;
    this.catchUp(preemptor);
    return this.bySlot.get(slot);
  }

  follow(preemptor: Request, slot: number): void {
    // Which tasks may be relocated can change with no binding made or removed.
    if (preemptor.evaluation.relocates) return;
    this.catchUp(preemptor);
    const crowd = new Crowd();
    for (const task of evictableAt(preemptor, slot).sort(compareBindings))
      crowd.update(preemptor.inventory, task, true);
    this.bySlot.set(slot, crowd);
  }

  private catchUp(preemptor: Request): void {
    const { running } = preemptor.inventory;
    if (this.bySlot.size === 0 || running.eventCount - this.eventCount > RECENT_EVENTS) this.bySlot.clear();
    else {
      running.replay(this.eventCount, (task, sign) => {
        const crowd = this.bySlot.get(task.slot);
        // An earlier preemptor may have been able to evict a task that this one cannot.
        if (crowd && (sign < 0 || isEvictable(task, preemptor))) crowd.update(preemptor.inventory, task, sign > 0);
      });
    }
    this.eventCount = running.eventCount;
  }
}
