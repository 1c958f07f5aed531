import { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Definition } from "../model/definition.js";
import { checkLimit, LIMITS } from "../model/limits.js";
import type {
  Eviction,
  EvictionReason,
  Move,
  Placement,
  Plan,
  Provision,
  ReasonCount,
  Unplaced,
} from "../model/results.js";
import { sharedLabels } from "../rules/resilience.js";
import { countReasons } from "./decision/refusals.js";
import type { Request } from "./decision/request.js";
import type { EvaluationContext } from "./evaluation-context.js";

/** A point that a draft can return to. */
export interface Mark {
  readonly journal: number;
  readonly placed: number;
  readonly lengths: readonly number[];
}

/** A plan in the making. Each step changes the inventory, inside the caller's transaction, and is written down. */
export class PlanBuilder {
  readonly evaluation: EvaluationContext;
  readonly inventory: Inventory;
  readonly placements: Placement[] = [];
  readonly provisions: Provision[] = [];
  readonly evictions: Eviction[] = [];
  readonly moves: Move[] = [];
  readonly unplaced: Unplaced[] = [];
  /** Replicas. */
  placed = 0;
  /** The slots where something was started or evicted, in order. A rollback starts a new list. */
  touched: number[] = [];
  /** While the fleet only fills, what failed once fails again, and its reasons are not counted anew. */
  private readonly failures = new Map<string, ReasonCount[]>();
  /** The same for gangs and replicas of several parts. */
  refusedGroups = new Map<string, readonly Unplaced[]>();
  private readonly quiet: boolean;

  /** A `quiet` draft gives no reasons. Counting them visits every node, which costs far more than the refusal did. */
  constructor(evaluation: EvaluationContext, quiet = false) {
    this.quiet = quiet;
    this.evaluation = evaluation;
    this.inventory = evaluation.solver.inventory;
  }

  mark(): Mark {
    return { journal: this.inventory.mark(), placed: this.placed, lengths: this.lists().map((list) => list.length) };
  }

  rollback(mark: Mark): void {
    this.forgetFailures();
    this.retreat(mark);
  }

  /** A rollback that keeps the reasons counted so far, for steps that had no bearing on them. */
  retreat({ journal, placed, lengths }: Mark): void {
    this.inventory.rollback(journal);
    this.placed = placed;
    this.touched = [];
    this.lists().forEach((list, index) => {
      list.length = lengths[index];
    });
  }

  /** The slot of a real node: the same slot, or if it holds an offer, that of a node newly provisioned from it. */
  materialize(slot: number, id?: string): number {
    const { inventory } = this;
    if (slot >= inventory.offerings.length) return slot;
    const { shape, labels, instanceType, zone } = inventory.offerings[slot];
    const { tier, costPerHour } = shape;
    const { pool, name, launchMode, leadMs } = tier;
    checkLimit(inventory.nodes.count + 1, LIMITS.nodes, "nodes");
    const node = id ?? inventory.nextNodeId(tier);
    this.provisions.push({
      node,
      pool,
      tier: name,
      instanceType,
      launchMode,
      ...(zone !== undefined && { zone }),
      costPerHour,
      leadMs,
    });
    this.forgetFailures();
    return inventory.addNode({ id: node, shape, labels });
  }

  /** The bindings that would put a request on a node, or on a new node of an offer, that takes it. */
  prepare(request: Request, slot: number, tentative = false, cards = request.cardsAt(slot) ?? []): Binding[] {
    const { definition, replica, part } = request;
    const target = this.materialize(slot);
    return part.tasks.map((task, index) => new Binding(definition, replica, task, target, cards[index], tentative));
  }

  /** Starts one replica, given the bindings of all its tasks. */
  start(bindings: readonly Binding[]): void {
    const { inventory } = this;
    const violated = bindings[0].definition.relations && this.violations(bindings);
    for (const binding of bindings) {
      const { definition, replica, taskName: task, slot, cards } = binding;
      const { pool, name: tier } = inventory.nodes.shape(slot).tier;
      const node = inventory.nodes.ids[slot];
      const placement: Placement = { workload: definition.id, replica, task, node, gpus: [...cards], pool, tier };
      if (violated?.length) placement.degraded = { violated: [...violated] };
      inventory.bind(binding);
      this.placements.push(placement);
      this.touched.push(slot);
    }
    this.placed++;
  }

  evict(bindings: readonly Binding[], reason: EvictionReason, inFavourOf?: string): void {
    for (const binding of bindings) {
      const { definition, replica, taskName: task, slot } = binding;
      const node = this.inventory.nodes.ids[slot];
      this.evictions.push({
        workload: definition.id,
        replica,
        task,
        node,
        reason,
        ...(inFavourOf !== undefined && { for: inFavourOf }),
      });
      this.inventory.unbind(binding);
      this.touched.push(slot);
    }
    this.forgetFailures();
  }

  /** Writes down a move that has been made. */
  noteMove({ definition, replica, taskName: task, slot }: Binding, target: Binding): void {
    const { ids } = this.inventory.nodes;
    this.moves.push({
      workload: definition.id,
      replica,
      task,
      from: ids[slot],
      to: ids[target.slot],
      gpus: [...target.cards],
    });
  }

  /** For a request that found no place. */
  reasonsFor(request: Request): ReasonCount[] {
    if (this.quiet) return [];
    if (!request.isPlain) return countReasons(request);
    const { key } = request;
    let reasons = this.failures.get(key);
    if (!reasons) {
      reasons = countReasons(request);
      this.failures.set(key, reasons);
    }
    return reasons;
  }

  refuse(definition: Definition, replicas: Iterable<number>, reasons: ReasonCount[]): void {
    const triedPools = this.evaluation.poolsOf(definition);
    const code = this.evaluation.tiersOf(definition).length > 0 ? "no-capacity" : "no-such-pool";
    for (const replica of replicas) this.unplaced.push({ workload: definition.id, replica, code, triedPools, reasons });
  }

  toPlan(basis: string): Plan {
    const { placements, provisions, evictions, moves, unplaced, placed } = this;
    let [cost, leadMs] = [0, 0];
    for (const provision of provisions) {
      cost += provision.costPerHour;
      leadMs = Math.max(leadMs, provision.leadMs);
    }
    // Prices are decimals, and their sum should not show the noise of binary fractions.
    const costPerHour = cost && Number(cost.toPrecision(12));
    const summary = {
      placed,
      unplaced: unplaced.length,
      utilization: this.inventory.totals.utilization(),
      costPerHour,
      leadMs,
    };
    return { version: 1, basis, placements, provisions, evictions, moves, unplaced, summary };
  }

  private forgetFailures(): void {
    this.failures.clear();
    if (this.refusedGroups.size > 0) this.refusedGroups = new Map();
  }

  private lists(): unknown[][] {
    return [this.placements, this.provisions, this.evictions, this.moves, this.unplaced];
  }

  private violations(bindings: readonly Binding[]): string[] {
    const [{ definition }] = bindings;
    const subject = { inventory: this.inventory, cache: this.evaluation.solver.cache, definition };
    const shared = new Set(bindings.flatMap(({ slot }) => sharedLabels(subject, slot)));
    return definition.relations?.resilience.filter((label) => shared.has(label)) ?? [];
  }
}
