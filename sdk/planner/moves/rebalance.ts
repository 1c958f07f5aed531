// Every step lowers the first of these that it changes: risk, the cost of the nodes in use, their number, the cards in
// use. So the rounds end, and as the last finds nothing, neither does a second rebalance.
import type { Binding } from "../../inventory/binding.js";
import { UNTOUCHED } from "../../inventory/card-columns.js";
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, intersect, type Mask, setBit, slotsOf } from "../../inventory/mask.js";
import type { RebalanceOptions } from "../../model/options.js";
import type { Move, Plan } from "../../model/results.js";
import { inTiers } from "../../rules/traits.js";
import { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { Closures } from "./closures.js";
import { isMovable } from "./company.js";
import { hardestFirst } from "./drain.js";
import { Followers } from "./followers.js";
import { tasksOf } from "./lift.js";
import { type Errand, Mover } from "./mover.js";
import { repair } from "./repair.js";
import { shorten } from "./shorten.js";
import { exceeds, standingOf } from "./standing.js";

/** Empty nodes are filled only if they cost at most this much of the node that they free. */
const WORTHWHILE = 0.9;

/** A node, or one card of it, that could be freed. */
interface Source {
  readonly slot: number;
  readonly card?: number;
}

class Consolidation {
  private readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly mover: Mover;
  private readonly maxMoves: number;
  private readonly closures: Closures;
  private readonly slots: readonly number[];
  /** The nodes that have taken something in this sweep. They are not emptied in it. */
  private readonly receivers = new Set<number>();

  constructor(builder: PlanBuilder, mover: Mover, maxMoves: number) {
    this.builder = builder;
    this.inventory = builder.inventory;
    this.mover = mover;
    this.maxMoves = maxMoves;
    this.closures = new Closures(builder.inventory);
    this.slots = slotsOf(builder.inventory.index.real);
  }

  /** Sweeps with each means in turn, for as long as it frees anything. */
  run(): void {
    const { builder, closures } = this;
    for (const slot of this.slots) this.reset(slot);
    for (const sweep of [this.packNodes, this.tradeDown, this.packCards]) {
      for (let before = -1; builder.moves.length > before; ) {
        before = builder.moves.length;
        this.receivers.clear();
        sweep.call(this);
      }
    }
    closures.openAll();
  }

  private packNodes(): void {
    for (const source of this.inOrder(this.slots.map((slot) => ({ slot })))) this.free(source);
  }

  /** Opens the empty nodes that are cheaper than the source, and fewer of them as the sources get cheaper. */
  private tradeDown(): void {
    const { nodes } = this.inventory;
    const empty = this.slots
      .filter((slot) => !nodes.shape(slot).hotSpare && this.closures.has(slot))
      .sort((a, b) => this.priceOf(a) - this.priceOf(b));
    const least = empty.length > 0 ? this.priceOf(empty[0]) / WORTHWHILE : Infinity;
    const dear = this.slots.filter((slot) => this.priceOf(slot) > 0 && this.priceOf(slot) >= least);
    const sources = this.inOrder(dear.map((slot) => ({ slot })));
    if (sources.length === 0) return;
    for (const slot of empty) this.closures.set(slot, false);
    for (const source of sources) {
      const budget = WORTHWHILE * this.priceOf(source.slot);
      while (empty.length > 0 && this.priceOf(empty[empty.length - 1]) > budget) this.reset(empty.pop() as number);
      this.free(source, budget);
    }
    for (const slot of empty) this.reset(slot);
  }

  private packCards(): void {
    const { inventory, closures } = this;
    if (inventory.totals.cards === 0) return;
    const { cards } = inventory.columns;
    const sources: Source[] = [];
    const fillers: Binding[] = [];
    for (const slot of this.slots.filter((each) => cards.countOf(each) > 0 && !closures.has(each))) {
      const rooms = inventory.nodes.shape(slot).cards.map((_, card) => cards.roomOf(cards.firstOf(slot) + card));
      for (const [card, room] of rooms.entries()) if (room >= 0 && room !== UNTOUCHED) sources.push({ slot, card });
      fillers.push(
        closures.closeCards(
          slot,
          [...rooms.keys()].filter((card) => rooms[card] === UNTOUCHED),
        ),
      );
    }
    for (const source of this.inOrder(sources)) {
      const filler = closures.closeCards(source.slot, [source.card as number]);
      if (this.free(source)) fillers.push(filler);
      else inventory.unbind(filler);
    }
    for (const filler of fillers) inventory.unbind(filler);
  }

  private priceOf(slot: number): number {
    return this.inventory.nodes.shape(slot).costPerHour;
  }

  /** What keeps it in use. A workload that is on every node keeps no node in use, but it does a card. */
  private tenants({ slot, card }: Source): Binding[] {
    return this.inventory.nodes
      .bindings(slot)
      .filter(
        ({ tentative, definition, cards }) =>
          !tentative && (card === undefined ? !definition.perNode : cards.includes(card)),
      );
  }

  /** Hot spares and empty nodes are closed. */
  private reset(slot: number): void {
    this.closures.set(slot, this.inventory.nodes.shape(slot).hotSpare || this.tenants({ slot }).length === 0);
  }

  /** Those that might be freed: the dearest first, then by fewest moves, then the least loaded, then the last listed. */
  private inOrder(sources: readonly Source[]): Source[] {
    const { nodes, totals } = this.inventory;
    return sources
      .flatMap((source) => {
        const tasks = nodes.shape(source.slot).state === "unreachable" ? [] : this.tenants(source);
        if (tasks.length === 0 || !tasks.every(({ definition }) => isMovable(definition))) return [];
        // Sorted, since a sum of fractions depends on its order, and that of a node's tasks on history.
        const bulks = tasks.map(({ demand }) => totals.bulkOf(demand)).sort((a, b) => a - b);
        return [{ source, price: this.priceOf(source.slot), moves: tasks.length, load: bulks.reduce((a, b) => a + b) }];
      })
      .reverse()
      .sort((a, b) => b.price - a.price || a.moves - b.moves || a.load - b.load)
      .map(({ source }) => source);
  }

  /** Moves everything off the source, or nothing. The empty nodes that it fills may cost up to `budget`. */
  private free(source: Source, budget = 0): boolean {
    const { builder, inventory } = this;
    const tasks = this.tenants(source);
    const isNode = source.card === undefined;
    if (tasks.length === 0 || builder.moves.length + tasks.length > this.maxMoves) return false;
    if (isNode && this.receivers.has(source.slot)) return false;
    if (isNode) this.closures.set(source.slot, true);
    const mark = builder.mark();
    const since = builder.moves.length;
    // A follower that cannot go ahead may yet be taken along by its partner.
    let freed =
      hardestFirst(inventory, tasks).every(
        (task) => this.evacuate(task, source) || task.definition.relations?.with.length,
      ) && this.tenants(source).length === 0;
    const targets = freed ? builder.moves.slice(since).map(({ to }) => inventory.nodes.slotOf(to) as number) : [];
    const filled = [...new Set(targets)].filter(
      (slot) =>
        slot !== source.slot && this.tenants({ slot }).length === targets.filter((each) => each === slot).length,
    );
    freed &&=
      builder.moves.length <= this.maxMoves && filled.reduce((sum, slot) => sum + this.priceOf(slot), 0) <= budget;
    if (freed) for (const slot of targets) this.receivers.add(slot);
    else builder.rollback(mark);
    this.reset(source.slot);
    return freed;
  }

  private evacuate(task: Binding, { slot, card }: Source): boolean {
    const { builder, inventory, closures, mover } = this;
    const leaves = (each: Binding): boolean => each.slot === slot && (card === undefined || each.cards.includes(card));
    const isGone = (): boolean => !tasksOf(inventory, task).some(leaves);
    if (isGone()) return true;
    let vetoed = false;
    const errand: Errand = {
      leaves,
      companions: () => new Set(inventory.nodes.bindings(slot)),
      guard: (replicas) => {
        const since = builder.moves.length;
        const before = replicas.map((each) => standingOf(builder.evaluation, each));
        const isWorse = (each: Binding, index: number): boolean => {
          const { risks, wishes } = standingOf(builder.evaluation, each);
          return exceeds(risks, before[index].risks) || exceeds(wishes, before[index].wishes);
        };
        return () => {
          const passes =
            isGone() && !builder.moves.slice(since).some((move) => this.isAmiss(move)) && !replicas.some(isWorse);
          vetoed ||= !passes;
          return passes;
        };
      },
    };
    if (mover.move(task, errand)) return true;
    // The cascade may have chosen a tier that is worse for it; and what needs nothing fits even a closed node.
    const needsRoom =
      task.demand.cards.length > 0 || task.demand.amounts.some(({ units, optional }) => units > 0 && !optional);
    const restrict = (candidates: Mask): void => {
      if (needsRoom) intersect(candidates, inTiers(inventory, [inventory.nodes.shape(slot).tier]));
      else forEachSlot(candidates, (each) => setBit(candidates, each, !closures.has(each)));
    };
    const mayHelp = !needsRoom || inventory.catalog.tiers.length > 1;
    return vetoed && mayHelp && mover.move(task, { ...errand, restrict });
  }

  /** Whether it goes to a closed node, or down the cascade to a dearer one. */
  private isAmiss(move: Move): boolean {
    const { nodes } = this.inventory;
    const [from, to] = [move.from, move.to].map((id) => nodes.slotOf(id) as number);
    const spills = nodes.shape(to).tier.index > nodes.shape(from).tier.index && this.priceOf(to) > this.priceOf(from);
    return spills || this.closures.has(to);
  }
}

/** Leaves the inventory as the plan would; the caller's transaction undoes that. */
export function rebalance(solver: SolverState, { maxMoves = Infinity }: RebalanceOptions): Plan {
  const basis = solver.inventory.basis();
  const builder = new PlanBuilder(new EvaluationContext(solver, { options: { policy: "binpack" }, provisions: false }));
  const start = builder.mark();
  const mover = new Mover(builder, new Followers(solver, true));
  const consolidation = new Consolidation(builder, mover, maxMoves);
  for (let before = -1; builder.moves.length > before && builder.moves.length < maxMoves; ) {
    before = builder.moves.length;
    repair(builder, mover, maxMoves);
    consolidation.run();
  }
  shorten(builder, start);
  return builder.toPlan(basis);
}
