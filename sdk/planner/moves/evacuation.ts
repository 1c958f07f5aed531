import type { Binding } from "../../inventory/binding.js";
import type { ReasonCount, Unplaced } from "../../model/results.js";
import type { Scope } from "../decision/request.js";
import type { Mark, PlanBuilder } from "../plan-builder.js";
import { AffinityDependents } from "./dependents.js";
import { tasksOf } from "./detach.js";
import { hardestFirst } from "./move-order.js";
import { type MoveRequest, Mover } from "./mover.js";
import { skipStopovers } from "./stopovers.js";
import { StuckReplicas } from "./stuck-replicas.js";

/** Moves the replicas off some nodes, which must be closed to newcomers. Per-node replicas stay. */
export class Evacuation {
  /** This has one task of each replica that has yet to leave, the hardest first. */
  remaining: Binding[];
  private readonly builder: PlanBuilder;
  private readonly start: Mark;
  private readonly mover: Mover;
  private readonly mustLeave: MoveRequest["mustLeave"];
  /** These say why each remaining replica stays. They are known after a pass that counted reasons and moved nothing. */
  private refusals: { readonly task: Binding; readonly reasons: ReasonCount[] }[] | undefined;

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
    this.mustLeave = ({ slot }) => drained.has(slot);
    this.remaining = hardestFirst(inventory, tasks);
  }

  /** Tries each remaining replica that `isChosen` accepts once, among the nodes that `restrict` leaves. */
  moveSome(isChosen: (task: Binding) => boolean, restrict?: Scope["restrict"]): void {
    this.pass(this.remaining.filter(isChosen), { restrict });
  }

  /**
   * One move can allow another, by bringing a partner or evening out a spread. So passes repeat until one moves nothing.
   * A caller that will `finish` may have that last pass count the reasons, which saves another.
   */
  moveAll({ countsReasons = false } = {}): void {
    let movesBefore: number;
    do {
      movesBefore = this.builder.moves.length;
      this.pass(this.remaining, { countsReasons });
    } while (this.remaining.length > 0 && this.builder.moves.length > movesBefore);
  }

  /** Drops needless moves, and lists what remains as unplaced. */
  finish(): void {
    const { builder } = this;
    if (skipStopovers(builder, this.start)) this.refusals = undefined;
    while (!this.refusals) this.pass(this.remaining, { countsReasons: true });
    for (const { task, reasons } of this.refusals) {
      builder.refuse(task.definition, [task.replica], reasons);
      (builder.unplaced.at(-1) as Unplaced).from = builder.inventory.nodes.ids[task.slot];
    }
  }

  /** Reasons are costly to count, and a move outdates them. So a pass counts them only until its first move. */
  private pass(tasks: readonly Binding[], options: Pick<MoveRequest, "restrict" | "countsReasons">): void {
    const stuck = new StuckReplicas();
    const request = { ...options, mustLeave: this.mustLeave, isSourceClosed: true, failedGroups: new Map(), stuck };
    const { moves } = this.builder;
    const movesBefore = moves.length;
    this.refusals = options.countsReasons ? [] : undefined;
    for (const each of tasks) {
      const task = this.stayingTask(each);
      if (!task) continue;
      const { moved, reasons } = this.mover.move(task, request);
      if (!moved) this.refusals?.push({ task, reasons });
      if (!moved || moves.length === movesBefore) continue;
      this.refusals = undefined;
      request.countsReasons = false;
      stuck.forget();
    }
    if (moves.length > movesBefore) this.remaining = this.remaining.filter((task) => this.stayingTask(task));
  }

  /** Returns a task of the replica that is still on one of the nodes. */
  private stayingTask(task: Binding): Binding | undefined {
    return tasksOf(this.builder.inventory, task).find(this.mustLeave);
  }
}

/** Moves every replica that it can off these nodes, and lists the rest as unplaced. */
export function evacuate(builder: PlanBuilder, slots: readonly number[]): void {
  const evacuation = new Evacuation(builder, slots);
  evacuation.moveAll({ countsReasons: true });
  evacuation.finish();
}
