// Compaction is the second phase of a rebalance. It empties whole nodes and whole cards, each completely or not at all.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, intersect, type Mask, setBit, slotsOf } from "../../inventory/mask.js";
import { adjustCount } from "../../model/dictionary.js";
import type { Move } from "../../model/results.js";
import { inTiers } from "../../rules/traits.js";
import { mayMove } from "../disruption.js";
import type { PlanBuilder } from "../plan-builder.js";
import { BlockedCapacity } from "./blocked-capacity.js";
import { tasksOf } from "./detach.js";
import { hardestFirst, type MoveOrder, presortedOrder } from "./move-order.js";
import type { MoveRequest, Mover } from "./mover.js";
import { watchQuality } from "./placement-quality.js";

/** Empty nodes are filled only if together they cost at most this fraction of the node that they free. */
const MAX_COST_RATIO = 0.9;

/** A node, or one card of it, that might be emptied. */
interface MoveSource {
  readonly slot: number;
  readonly card?: number;
}

export class Compaction {
  private readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly mover: Mover;
  private readonly maxMoves: number;
  private readonly blocked: BlockedCapacity;
  private readonly slots: readonly number[];
  private readonly order: MoveOrder;
  /** These nodes have received a task in this sweep, and so are not emptied in it. */
  private readonly receivers = new Set<number>();
  /** The plan had this many moves when packing nodes last came to rest. */
  private settledAt = -1;
  /** The plan had this many moves when packing last failed to empty a node. It would fail alike until the next move. */
  private readonly failedAt = new Map<number, number>();

  constructor(builder: PlanBuilder, mover: Mover, maxMoves: number) {
    this.builder = builder;
    this.inventory = builder.inventory;
    this.mover = mover;
    this.maxMoves = maxMoves;
    this.blocked = new BlockedCapacity(builder.inventory);
    this.slots = slotsOf(builder.inventory.index.real);
    this.order = presortedOrder(builder.inventory);
  }

  run(): void {
    // If nothing has moved since then, every sweep has already failed on the fleet as it is now.
    if (this.builder.moves.length === this.settledAt) return;
    for (const slot of this.slots) this.blockIfIdle(slot);
    this.repeat(() => this.packNodes());
    this.settledAt = this.builder.moves.length;
    this.repeat(() => this.moveToCheaperNodes());
    this.repeat(() => this.packCards());
    this.blocked.unblockAll();
  }

  /** Repeats a sweep until it moves nothing. */
  private repeat(sweep: () => void): void {
    let movesBefore: number;
    do {
      movesBefore = this.builder.moves.length;
      this.receivers.clear();
      sweep();
    } while (this.builder.moves.length > movesBefore);
  }

  /** Empties nodes into other nodes that are in use. */
  private packNodes(): void {
    const { moves } = this.builder;
    for (const source of this.bestFirst(this.slots.map((slot) => ({ slot })))) {
      if (this.receivers.has(source.slot) || this.failedAt.get(source.slot) === moves.length) continue;
      if (!this.tryToEmpty(source)) this.failedAt.set(source.slot, moves.length);
    }
  }

  /** Empties nodes into cheaper empty ones. The sources get cheaper as it goes, so ever fewer empty nodes stay open. */
  private moveToCheaperNodes(): void {
    const { nodes } = this.inventory;
    const empty = this.slots
      .filter((slot) => !nodes.shape(slot).hotSpare && this.blocked.isBlocked(slot))
      .sort((a, b) => this.priceOf(a) - this.priceOf(b));
    const minPrice = empty.length > 0 ? this.priceOf(empty[0]) / MAX_COST_RATIO : Infinity;
    const expensive = this.slots.filter((slot) => this.priceOf(slot) > 0 && this.priceOf(slot) >= minPrice);
    const sources = this.bestFirst(expensive.map((slot) => ({ slot })));
    if (sources.length === 0) return;
    for (const slot of empty) this.blocked.unblock(slot);
    for (const source of sources) {
      const maxCost = MAX_COST_RATIO * this.priceOf(source.slot);
      while (empty.length > 0 && this.priceOf(empty[empty.length - 1]) > maxCost)
        this.blockIfIdle(empty.pop() as number);
      if (!this.receivers.has(source.slot)) this.tryToEmpty(source, maxCost);
    }
    for (const slot of empty) this.blockIfIdle(slot);
  }

  /** Empties shared cards into other cards that are in use. */
  private packCards(): void {
    const { inventory, blocked } = this;
    if (inventory.totals.cards === 0) return;
    const { cards } = inventory.columns;
    const sources: MoveSource[] = [];
    const placeholders: Binding[] = [];
    for (const slot of this.slots.filter((each) => cards.countOf(each) > 0 && !blocked.isBlocked(each))) {
      const unused: number[] = [];
      for (const card of inventory.nodes.shape(slot).cards.keys()) {
        const index = cards.firstOf(slot) + card;
        if (cards.taskCountOf(index) === 0) unused.push(card);
        else if (!inventory.nodes.shape(slot).cards[card].isPlain || !cards.isClosed(index))
          sources.push({ slot, card });
      }
      placeholders.push(blocked.blockCards(slot, unused));
    }
    for (const source of this.bestFirst(sources)) {
      const placeholder = blocked.blockCards(source.slot, [source.card as number]);
      const emptied = this.tryToEmpty(source);
      if (emptied) placeholders.push(placeholder);
      else inventory.unbind(placeholder);
    }
    for (const placeholder of placeholders) inventory.unbind(placeholder);
  }

  private priceOf(slot: number): number {
    return this.inventory.nodes.shape(slot).costPerHour;
  }

  /** Returns the tasks that keep the source in use. A per-node workload keeps a card in use, but not a node. */
  private tasksOn({ slot, card }: MoveSource): Binding[] {
    const tasks: Binding[] = [];
    for (let task = this.inventory.nodes.firstBinding(slot); task; task = task.next) {
      if (!task.tentative && (card === undefined ? !task.definition.perNode : task.cards.includes(card)))
        tasks.push(task);
    }
    return tasks;
  }

  /** Blocks a hot spare or an empty node, and unblocks any other. */
  private blockIfIdle(slot: number): void {
    if (this.inventory.nodes.shape(slot).hotSpare || this.tasksOn({ slot }).length === 0) this.blocked.block(slot);
    else this.blocked.unblock(slot);
  }

  /** Keeps the sources that could be emptied, sorted by highest price, then fewest moves, least load, and last listed. */
  private bestFirst(sources: readonly MoveSource[]): MoveSource[] {
    const { nodes, totals } = this.inventory;
    return sources
      .flatMap((source) => {
        const tasks = nodes.shape(source.slot).state === "unreachable" ? [] : this.tasksOn(source);
        if (tasks.length === 0 || !tasks.every((task) => mayMove(this.inventory, task, "optional"))) return [];
        // A floating-point sum depends on its order, and the order of a node's tasks depends on history.
        const sizes = new Float64Array(tasks.map(({ demand }) => totals.bulkOf(demand))).sort();
        return [{ source, price: this.priceOf(source.slot), moves: tasks.length, load: sizes.reduce((a, b) => a + b) }];
      })
      .reverse()
      .sort((a, b) => b.price - a.price || a.moves - b.moves || a.load - b.load)
      .map(({ source }) => source);
  }

  /** Moves everything off the source, or nothing. The empty nodes that it fills may cost up to `maxCost` together. */
  private tryToEmpty(source: MoveSource, maxCost = 0): boolean {
    const { builder, inventory } = this;
    const tasks = this.tasksOn(source);
    const isNode = source.card === undefined;
    if (tasks.length === 0 || builder.moves.length + tasks.length > this.maxMoves) return false;
    if (isNode) this.blocked.block(source.slot);

    const mark = builder.mark();
    for (const task of hardestFirst(inventory, tasks, this.order)) {
      const moved = this.moveOff(task, source);
      // A dependent that cannot move ahead of its partner may still be taken along by it.
      if (!moved && !task.definition.relations?.with.length) break;
    }
    const targets = builder.moves.slice(mark.moves).map(({ to }) => inventory.nodes.slotOf(to) as number);
    const isAccepted =
      this.tasksOn(source).length === 0 &&
      builder.moves.length <= this.maxMoves &&
      this.costOfNewlyUsed(targets, source) <= maxCost;
    if (isAccepted) for (const slot of targets) this.receivers.add(slot);
    else builder.rollback(mark);
    this.blockIfIdle(source.slot);
    return isAccepted;
  }

  /** Sums the prices of the nodes that hold nothing but the moved tasks. `targets` has a slot for each move. */
  private costOfNewlyUsed(targets: readonly number[], source: MoveSource): number {
    const arrivals = new Map<number, number>();
    for (const slot of targets) if (slot !== source.slot && this.priceOf(slot) > 0) adjustCount(arrivals, slot, 1);
    let cost = 0;
    for (const [slot, count] of arrivals) if (this.tasksOn({ slot }).length === count) cost += this.priceOf(slot);
    return cost;
  }

  /** Moves one replica off the source, to a place where neither it nor its move group is worse off. */
  private moveOff(task: Binding, { slot, card }: MoveSource): boolean {
    const { builder, inventory, blocked, mover } = this;
    const mustLeave = (each: Binding): boolean =>
      each.slot === slot && (card === undefined || each.cards.includes(card));
    const hasLeft = (): boolean => !tasksOf(inventory, task).some(mustLeave);
    if (hasLeft()) return true;

    let wasVetoed = false;
    const guard = (replicas: readonly Binding[]): (() => boolean) => {
      const movesBefore = builder.moves.length;
      const isAnyWorseOff = watchQuality(builder.evaluation, replicas);
      return () => {
        const moves = builder.moves.slice(movesBefore);
        const isAcceptable = hasLeft() && !moves.some((move) => this.isForbidden(move)) && !isAnyWorseOff();
        if (!isAcceptable) wasVetoed = true;
        return isAcceptable;
      };
    };
    const mayJoinGroup = (each: Binding): boolean => each.slot === slot;
    const { cards, amounts } = task.demand;
    const needsResources = amounts.some(({ units, optional }) => units > 0 && !optional);
    const isSourceClosed = card === undefined && needsResources && task.definition.tasks.length === 1;
    const request: MoveRequest = { mustLeave, isSourceClosed, guard, mayJoinGroup };
    const { moved } = mover.move(task, request);
    if (moved || !wasVetoed) return moved;

    // Two causes of a veto are worth a second, narrower search. The cascade may have chosen a worse tier, so the task is
    // kept in its own. Or the task needs no capacity and so fitted on a blocked node, and then those are ruled out.
    const needsCapacity = cards.length > 0 || needsResources;
    if (needsCapacity && inventory.catalog.tiers.length === 1) return false;
    const restrict = (candidates: Mask): void => {
      if (needsCapacity) intersect(candidates, inTiers(inventory, [inventory.nodes.shape(slot).tier]));
      else forEachSlot(candidates, (each) => setBit(candidates, each, !blocked.isBlocked(each)));
    };
    return mover.move(task, { ...request, restrict }).moved;
  }

  /** Says whether a move goes to a blocked node, or to a more expensive node in a later tier. */
  private isForbidden(move: Move): boolean {
    const { nodes } = this.inventory;
    const [from, to] = [move.from, move.to].map((id) => nodes.slotOf(id) as number);
    const spills = nodes.shape(to).tier.index > nodes.shape(from).tier.index && this.priceOf(to) > this.priceOf(from);
    return spills || this.blocked.isBlocked(to);
  }
}
