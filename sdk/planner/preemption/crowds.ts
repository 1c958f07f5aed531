// A node may run thousands of replicas of a few workloads. To look at them all for each preemptor would be quadratic.
import type { Binding } from "../../inventory/binding.js";
import { RECENT_EVENTS } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { Request } from "../decision/request.js";
import { isEvictable } from "./cost.js";

/** A crowd has one node's evictable tasks by workload. Each list ends with the lowest replica, and none is empty. */
export type Crowd = Map<Definition, Binding[]>;

/** Fewer evictable tasks than this are quicker to look through than to keep sorted. */
export const MIN_CROWD = 128;

/** Whether each replica is one task that takes the same as any other, and that can be evicted by itself. */
export function hasAlikeReplicas({ tasks, spec }: Definition): boolean {
  return tasks.length === 1 && !spec.gang && !tasks[0].demand.onCards;
}

function join(crowd: Crowd, task: Binding): void {
  const tasks = crowd.get(task.definition) ?? [];
  crowd.set(task.definition, tasks);
  tasks.splice(tasks.findLastIndex(({ replica }) => replica > task.replica) + 1, 0, task);
}

function leave(crowd: Crowd, task: Binding): void {
  const tasks = crowd.get(task.definition) ?? [];
  tasks.splice(tasks.lastIndexOf(task), 1);
  if (tasks.length === 0) crowd.delete(task.definition);
}

/** Keeps the crowds of some nodes up to date, for the preemptors of one plan that have the same priority. */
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
    const crowd: Crowd = new Map();
    const tasks = preemptor.inventory.nodes.bindings(slot).filter((task) => isEvictable(task, preemptor));
    for (const task of tasks.sort((a, b) => b.replica - a.replica)) join(crowd, task);
    this.bySlot.set(slot, crowd);
  }

  private catchUp(preemptor: Request): void {
    const { running } = preemptor.inventory;
    if (this.bySlot.size === 0 || running.eventCount - this.eventCount > RECENT_EVENTS) this.bySlot.clear();
    else {
      running.replay(this.eventCount, (task, sign) => {
        const crowd = this.bySlot.get(task.slot);
        if (crowd && isEvictable(task, preemptor)) (sign > 0 ? join : leave)(crowd, task);
      });
    }
    this.eventCount = running.eventCount;
  }
}
