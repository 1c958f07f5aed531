import { assignmentFields } from "../inventory/assignment.js";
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
import { chargeOfferings, startDaemons } from "./decision/daemon-overhead.js";
import { countReasons } from "./decision/refusals.js";
import type { Request } from "./decision/request.js";
import { budgetViolations } from "./disruption.js";
import type { EvaluationContext } from "./evaluation-context.js";
import { type Milestone, type RecordedStep, stepOrderOf } from "./step-order.js";

/** A point that a builder can roll back to. It holds the length that the journal and each list had then. */
export interface Mark {
  readonly journal: number;
  readonly placed: number;
  readonly placements: number;
  readonly provisions: number;
  readonly evictions: number;
  readonly moves: number;
  readonly unplaced: number;
  readonly recorded: number;
}

/** Builds a plan. Each step changes the inventory at once, inside the caller's transaction, and joins the plan's lists. */
export class PlanBuilder {
  readonly evaluation: EvaluationContext;
  readonly inventory: Inventory;
  readonly placements: Placement[] = [];
  readonly provisions: Provision[] = [];
  readonly evictions: Eviction[] = [];
  /** This has the binding of each entry of `evictions`. */
  readonly evicted: Binding[] = [];
  readonly moves: Move[] = [];
  readonly unplaced: Unplaced[] = [];
  /** This counts the replicas that were started, whereas `placements` has an entry for each task. */
  placed = 0;
  /** This remembers why requests failed. It holds while the fleet only fills, since they would fail again. */
  private readonly failures = new Map<string, ReasonCount[]>();
  /** This does the same for gangs and for replicas of several parts. */
  refusedGroups = new Map<string, readonly Unplaced[]>();
  private readonly recorded: RecordedStep[] = [];
  readonly quiet: boolean;
  /** This is called just before a workload is declared. It must leave the inventory as it finds it. */
  onTurn: ((definition: Definition) => void) | undefined;

  /** A `quiet` builder gives no reasons. Counting them visits every node, which costs far more than the refusal did. */
  constructor(evaluation: EvaluationContext, quiet = false) {
    this.quiet = quiet;
    this.evaluation = evaluation;
    this.inventory = evaluation.solver.inventory;
  }

  mark(): Mark {
    return {
      journal: this.inventory.mark(),
      placed: this.placed,
      placements: this.placements.length,
      provisions: this.provisions.length,
      evictions: this.evictions.length,
      moves: this.moves.length,
      unplaced: this.unplaced.length,
      recorded: this.recorded.length,
    };
  }

  rollback(mark: Mark): void {
    this.forgetFailures();
    this.rollbackKeepingFailures(mark);
  }

  /** Undoes steps that had no bearing on the remembered failures, so that their reasons need not be counted again. */
  rollbackKeepingFailures(mark: Mark): void {
    this.inventory.rollback(mark.journal);
    this.placed = mark.placed;
    this.placements.length = mark.placements;
    this.provisions.length = mark.provisions;
    this.evictions.length = mark.evictions;
    this.evicted.length = mark.evictions;
    this.moves.length = mark.moves;
    this.unplaced.length = mark.unplaced;
    this.recorded.length = mark.recorded;
  }

  /** Returns the slot of a real node. If `slot` holds an offering, a node is first provisioned from it. */
  materialize(slot: number, id?: string): number {
    const { inventory } = this;
    if (slot >= inventory.offerings.length) return slot;
    const { shape, instanceType, zone } = inventory.offerings[slot];
    const { tier, costPerHour } = shape;
    const { pool, name, launchMode, leadMs } = tier;
    checkLimit(inventory.nodes.count + 1, LIMITS.nodes, "nodes");
    const node = id ?? inventory.nextNodeId(tier);
    chargeOfferings(this.evaluation);
    const target = inventory.provision(slot, node);
    const daemons = this.evaluation.startsDaemons ? startDaemons(inventory, slot, target) : [];
    this.provisions.push({
      node,
      pool,
      tier: name,
      instanceType,
      launchMode,
      ...(zone !== undefined && { zone }),
      costPerHour,
      leadMs,
      ...(daemons.length > 0 && { daemons }),
    });
    this.forgetFailures();
    return target;
  }

  /** Returns the bindings that would put a request in a slot where it fits. An offering's node is provisioned at once. */
  prepare(request: Request, slot: number, tentative = false, devices = request.devicesAt(slot) ?? []): Binding[] {
    const { definition, replica, part } = request;
    const target = this.materialize(slot);
    return part.tasks.map((task, index) => new Binding(definition, replica, task, target, devices[index], tentative));
  }

  /** Starts one replica, given the bindings of all its tasks. */
  start(bindings: readonly Binding[]): void {
    const { inventory } = this;
    const violated = bindings[0].definition.relations?.resilience.length ? this.violations(bindings) : undefined;
    for (const binding of bindings) {
      const { definition, replica, taskName: task, slot, devices } = binding;
      const { pool, name: tier } = inventory.nodes.shape(slot).tier;
      const node = inventory.nodes.ids[slot];
      const workload = definition.id;
      // A spread in the middle of an object costs several times as much as a plain literal, which most tasks can have.
      const placement: Placement =
        devices.mig || devices.numa !== undefined
          ? { workload, replica, task, node, ...assignmentFields(devices), pool, tier }
          : { workload, replica, task, node, gpus: devices.cards.slice(), pool, tier };
      if (violated?.length) placement.degraded = { violated: [...violated] };
      inventory.bind(binding);
      this.placements.push(placement);
    }
    this.placed++;
  }

  evict(bindings: readonly Binding[], reason: EvictionReason, preemptor?: string): void {
    if (bindings.length > 0) this.record({ list: "evictions", count: bindings.length });
    const mayViolate = reason === "preempted" && this.inventory.catalog.budgets.length > 0;
    const victims = mayViolate ? bindings.filter(({ task }) => task === 0) : [];
    const violations = victims.length > 0 ? budgetViolations(this.inventory, victims) : undefined;
    for (const binding of bindings) {
      const { definition, replica, taskName: task, slot, status } = binding;
      const budget = violations?.get(binding);
      const node = this.inventory.nodes.ids[slot];
      this.evictions.push({
        // The old replicas of a rollout are listed under the id that they had before it.
        workload: definition.spec.id,
        replica,
        task,
        ...(status?.name && { name: status.name }),
        node,
        reason,
        ...(preemptor !== undefined && { for: preemptor }),
        ...(budget !== undefined && { budget }),
      });
      this.evicted.push(binding);
      this.inventory.unbind(binding);
    }
    this.forgetFailures();
  }

  /** Records an in-place update that the caller has made. No list of the plan shows it, but the order of steps does. */
  recordUpdate({ id }: Definition): void {
    this.record({ update: id });
  }

  /** Records the start or the end of a rollout. Either one changes which replicas the relations select. */
  recordMilestone(milestone: Milestone): void {
    this.record(milestone);
    this.forgetFailures();
  }

  /** Records a move that the caller has made. */
  recordMove({ definition, replica, taskName: task, slot, status }: Binding, target: Binding): void {
    const { ids } = this.inventory.nodes;
    this.record({ list: "moves", count: 1 });
    this.moves.push({
      workload: definition.id,
      replica,
      task,
      ...(status?.name && { name: status.name }),
      from: ids[slot],
      to: ids[target.slot],
      ...assignmentFields(target.devices),
    });
    this.forgetFailures();
  }

  /** Returns why a request found no place, as a count of nodes for each reason. */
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

  /** Lists replicas as unplaced. `node` is given where no other node would do. */
  refuse(definition: Definition, replicas: Iterable<number>, reasons: ReasonCount[], node?: string): void {
    const triedPools = this.evaluation.poolsOf(definition);
    const code = this.evaluation.tiersOf(definition).length > 0 ? "no-capacity" : "no-such-pool";
    const running = this.inventory.running.get(definition.id);
    // A replica of a new declaration is not the one that runs under its number.
    const active = running?.definition === definition ? running : undefined;
    for (const replica of replicas) {
      const name = active?.bindingOf(replica, 0)?.status?.name;
      this.unplaced.push({
        workload: definition.id,
        replica,
        ...(name !== undefined && { name }),
        code,
        ...(node !== undefined && { node }),
        triedPools,
        reasons,
      });
    }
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
    const stepOrder = stepOrderOf(this.recorded, placements.length);
    return { version: 1, basis, placements, provisions, evictions, moves, unplaced, summary, stepOrder };
  }

  private record(step: RecordedStep["step"]): void {
    this.recorded.push({ placementsBefore: this.placements.length, step });
  }

  private forgetFailures(): void {
    if (this.failures.size > 0) this.failures.clear();
    if (this.refusedGroups.size > 0) this.refusedGroups = new Map();
  }

  /** Returns the `resilience` labels that this replica would share with another. */
  private violations(bindings: readonly Binding[]): string[] {
    const [{ definition }] = bindings;
    const subject = { inventory: this.inventory, cache: this.evaluation.solver.cache, definition };
    const shared = new Set(bindings.flatMap(({ slot }) => sharedLabels(subject, slot)));
    return definition.relations?.resilience.filter((label) => shared.has(label)) ?? [];
  }
}
