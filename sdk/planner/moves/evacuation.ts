import type { Binding } from "../../inventory/binding.js";
import type { ReasonCount, Unplaced } from "../../model/results.js";
import type { Scope } from "../decision/request.js";
import type { Mark, PlanBuilder } from "../plan-builder.js";
import { AffinityDependents } from "./dependents.js";
import { tasksOf } from "./detach.js";
import { hardestFirst } from "./move-order.js";
import { type MoveRequest, Mover } from "./mover.js";
import { skipStopovers } from "./stopovers.js";

/** Moves the replicas off some nodes, which must be closed to newcomers. Per-node replicas stay. */
export class Evacuation {
  /** This has one task of each replica that has yet to leave, the hardest first. */
  remaining: Binding[];
  private readonly builder: PlanBuilder;
  private readonly start: Mark;
  private readonly mover: Mover;
  private readonly request: MoveRequest;
  private readonly failedGroups = new Map<string, ReasonCount[]>();

  constructor(
    builder: PlanBuilder,
    slots: readonly number[],
    dependents = new AffinityDependents(builder.evaluation.solver),
  ) {
    const { inventory } = builder;
    const drained = new Set(slots);
    const tasks = slots
      .flatMap((slot) => inventory.nodes.bindings(slot))
      .filter(({ definition }) => !definition.perNode);
    this.builder = builder;
    this.start = builder.mark();
    this.mover = new Mover(builder, dependents);
    this.request = { mustLeave: ({ slot }) => drained.has(slot), failedGroups: this.failedGroups };
    this.remaining = hardestFirst(inventory, tasks);
  }

  /** Tries each remaining replica that `isChosen` accepts once, among the nodes that `restrict` leaves. */
  moveSome(isChosen: (task: Binding) => boolean, restrict?: Scope["restrict"]): void {
    const request = { ...this.request, restrict };
    this.failedGroups.clear();
    for (const task of this.remaining) if (isChosen(task) && this.stayingTask(task)) this.mover.move(task, request);
    this.remaining = this.remaining.filter((task) => this.stayingTask(task));
  }

  /** One move can allow another, by bringing a partner or evening out a spread. So passes repeat until one moves nothing. */
  moveAll(): void {
    let movesBefore: number;
    do {
      movesBefore = this.builder.moves.length;
      this.moveSome(() => true);
    } while (this.remaining.length > 0 && this.builder.moves.length > movesBefore);
  }

  /** Drops needless moves, and lists what remains as unplaced. Reasons are costly to count, so only this pass does. */
  finish(): void {
    const { builder } = this;
    skipStopovers(builder, this.start);
    for (const task of this.remaining) {
      const staying = this.stayingTask(task);
      if (!staying) continue;
      const { moved, reasons } = this.mover.move(task, { ...this.request, countsReasons: true });
      if (moved) continue;
      builder.refuse(task.definition, [task.replica], reasons);
      (builder.unplaced.at(-1) as Unplaced).from = builder.inventory.nodes.ids[staying.slot];
    }
  }

  /** Returns a task of the replica that is still on one of the nodes. */
  private stayingTask(task: Binding): Binding | undefined {
    return tasksOf(this.builder.inventory, task).find(this.request.mustLeave);
  }
}

/** Moves every replica that it can off these nodes, and lists the rest as unplaced. */
export function evacuate(builder: PlanBuilder, slots: readonly number[]): void {
  const evacuation = new Evacuation(builder, slots);
  evacuation.moveAll();
  evacuation.finish();
}
