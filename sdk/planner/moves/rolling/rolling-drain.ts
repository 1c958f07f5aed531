// Takes each selected node out of service once, a wave at a time. Each wave's plan needs the basis of the fleet as the
// last one left it, so the waves are committed one by one to a private copy.
import type { Inventory } from "../../../inventory/inventory.js";
import { intersect, type Mask, setBit, slotsOf } from "../../../inventory/mask.js";
import type { Plan, Unplaced } from "../../../model/results.js";
import type { BlockedNode, RollingDrain, RollingDrainOptions, Wave } from "../../../model/rolling-drain.js";
import type { Matcher } from "../../../model/selector.js";
import { selectNodes } from "../../../rules/select-nodes.js";
import { mayMove } from "../../disruption.js";
import { PlanBuilder } from "../../plan-builder.js";
import { createSolverState, type SolverState } from "../../solver-state.js";
import { evacuate } from "../evacuation.js";
import { cordon, markLeaving, removeEmptied, uncordon } from "../node-steps.js";
import { RehearsedFleets } from "../rehearsed-fleets.js";
import { heaviestFirst } from "./node-order.js";
import { NodeQueue } from "./node-queue.js";
import { chooseWave, NodeBudgets } from "./wave-search.js";
import { type WaveOptions, WaveTrials } from "./wave-trial.js";

class RollingDrainPlanner {
  private readonly inventory: Inventory;
  private readonly options: Required<RollingDrainOptions>;
  private readonly trials: WaveTrials;
  private readonly budgets: NodeBudgets;
  /** These exist only under `placedBy: cluster`. */
  private readonly rehearsed: RehearsedFleets | undefined;
  private readonly pending: Mask;
  private readonly waves: Wave[] = [];
  private readonly surgeNodes: number[] = [];
  /** The last wave cordoned these nodes. One that was cordoned before is not among them, and so is never reopened. */
  private closed: number[] = [];

  constructor(solver: SolverState, selector: Matcher, options: Required<RollingDrainOptions>) {
    const { inventory, settings } = solver;
    this.rehearsed = options.placedBy === "cluster" ? new RehearsedFleets(solver) : undefined;
    this.inventory = inventory.clone();
    this.options = options;
    this.trials = new WaveTrials(createSolverState(this.inventory, settings), this.rehearsed);
    this.budgets = new NodeBudgets(this.inventory);
    this.pending = intersect(selectNodes(this.inventory, selector).slice(), this.inventory.index.real);
  }

  run(): RollingDrain {
    let basis = this.beginPlan();
    const first = this.firstOrder();
    let [queue, stuck] = [new NodeQueue(first.queue), first.stuck];
    let wavesAtLastRetry = 0;
    while (!queue.isEmpty) {
      const wave = chooseWave(queue, {
        inventory: this.inventory,
        budgets: this.budgets,
        maxNodes: this.options.maxUnavailable,
        firstBatch: this.waves.at(-1)?.nodes.length ?? 1,
        canEmpty: (slots) => this.trials.canEmpty(slots, this.waveOptions),
      });
      for (const slot of wave.stuck) stuck.push(slot);
      for (const slot of [...wave.slots, ...wave.stuck]) queue.remove(slot);
      if (wave.slots.length > 0) {
        this.addWave(wave.slots, basis, queue);
        basis = this.beginPlan();
      }
      // Later waves rearrange the fleet, and may have made room for a node that was stuck.
      if (queue.isEmpty && this.waves.length > wavesAtLastRetry) {
        [queue, stuck, wavesAtLastRetry] = [new NodeQueue(stuck), [], this.waves.length];
      }
    }
    const blocked = stuck.sort((a, b) => a - b).map((slot) => this.explainBlocked(slot));
    return { waves: this.waves, blocked, finish: this.finish(basis) };
  }

  private get waveOptions(): WaveOptions {
    return { pending: this.pending, surge: this.options.surge - this.surgeNodes.length };
  }

  /** Commits the last plan, reopens its nodes, and returns the basis of the next. */
  private beginPlan(): string {
    const { inventory } = this;
    inventory.commit();
    inventory.begin();
    const basis = inventory.basis();
    uncordon(inventory, this.closed);
    return basis;
  }

  /** Sets apart the nodes that the gate holds. They stay in service, so they are good places for the others' replicas. */
  private firstOrder(): { queue: number[]; stuck: number[] } {
    const { inventory, pending } = this;
    const isHeld = (slot: number): boolean =>
      inventory.nodes.bindings(slot).some((task) => !task.definition.perNode && !mayMove(inventory, task, "requested"));
    const stuck = slotsOf(pending).filter(isHeld);
    for (const slot of stuck) setBit(pending, slot, false);
    const queue = heaviestFirst(inventory, slotsOf(pending), this.budgets);
    if (this.options.surge === 0) return { queue, stuck };
    // The nodes that cannot do without a surge node choose its type, before it is spent on making a wave larger.
    const needy = new Set(queue.filter((slot) => !this.trials.canEmpty([slot], { pending, surge: 0 })));
    return { queue: [...needy, ...queue.filter((slot) => !needy.has(slot))], stuck };
  }

  private addWave(chosen: readonly number[], basis: string, queue: NodeQueue): void {
    const { nodes } = this.inventory;
    const slots = chosen.toSorted((a, b) => a - b);
    const uncordons = this.idsOf(this.closed);
    this.closed = slots.filter((slot) => nodes.shape(slot).state === "ready");
    const { builder } = this.trials.carryOut(slots, this.waveOptions);
    this.rehearsed?.drain(this.idsOf(slots), builder.provisions, this.idsOf(this.closed));
    for (const slot of slots) setBit(this.pending, slot, false);
    for (const { node } of builder.provisions) this.surgeNodes.push(nodes.slotOf(node) as number);
    for (const id of new Set(builder.moves.flatMap(({ from, to }) => [from, to]))) {
      const slot = nodes.slotOf(id) as number;
      this.budgets.forget(slot);
      queue.update(slot);
    }
    const cordons = this.idsOf(slots.filter((slot) => nodes.shape(slot).state === "cordoned"));
    this.waves.push({ nodes: this.idsOf(slots), plan: { ...builder.toPlan(basis), uncordons, cordons } });
  }

  private explainBlocked(slot: number): BlockedNode {
    const mark = this.inventory.mark();
    const { builder, atRisk } = this.trials.carryOut([slot], this.waveOptions);
    this.inventory.rollback(mark);
    const node = this.inventory.nodes.ids[slot];
    return atRisk.length > 0
      ? { node, unplaced: atRisk, dependsOnScheduler: true }
      : { node, unplaced: builder.unplaced };
  }

  /** A surge node that cannot be emptied stays in service as it is, and the replicas that keep it are unplaced. */
  private finish(basis: string): Plan {
    const { inventory } = this;
    const builder = new PlanBuilder(this.trials.evaluation);
    const start = builder.mark();
    let leaving = this.surgeNodes;
    let unplaced: Unplaced[] = [];
    while (leaving.length > 0) {
      cordon(inventory, leaving);
      markLeaving(inventory, leaving);
      evacuate(builder, leaving);
      const staying =
        builder.unplaced.length > 0 ? builder.unplaced : (this.rehearsed?.strandedBy(this.idsOf(leaving)) ?? []);
      if (staying.length === 0) break;
      unplaced = unplaced.concat(staying);
      const kept = new Set(staying.map(({ from }) => from));
      leaving = leaving.filter((slot) => !kept.has(inventory.nodes.ids[slot]));
      builder.rollback(start);
    }
    const removals = this.idsOf(leaving);
    removeEmptied(inventory, leaving);
    for (const replica of unplaced) builder.unplaced.push(replica);
    return { ...builder.toPlan(basis), uncordons: this.idsOf(this.closed), cordons: [...removals], removals };
  }

  private idsOf(slots: readonly number[]): string[] {
    return slots.map((slot) => this.inventory.nodes.ids[slot]);
  }
}

/** Plans a rolling drain, and changes nothing. */
export function rollingDrain(
  solver: SolverState,
  selector: Matcher,
  { maxUnavailable = 1, surge = 0, placedBy = "plan" }: RollingDrainOptions,
): RollingDrain {
  const plan = (nodes: number): RollingDrain =>
    new RollingDrainPlanner(solver, selector, { maxUnavailable, surge: nodes, placedBy }).run();
  const without = plan(0);
  const needsNoSurge =
    without.blocked.length === 0 && without.waves.slice(0, -1).every(({ nodes }) => nodes.length === maxUnavailable);
  if (surge === 0 || needsNoSurge) return without;

  // Surge nodes cost money, so they must free a node, or save a wave and all be given back.
  const surged = plan(surge);
  const freed = without.blocked.length - surged.blocked.length;
  const isQuicker = surged.waves.length < without.waves.length && surged.finish.unplaced.length === 0;
  return freed > 0 || (freed === 0 && isQuicker) ? surged : without;
}
