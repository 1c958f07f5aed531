// Applies a plan that has no usable `stepOrder`, because it was saved without one, edited or written by hand.
//
// It infers the order from how the planner works: workload by workload, first what the workload gives up, then its
// placements. A victim is evicted only once a placement needs that, since it may be the partner of an earlier one.
import type { Definition } from "../../model/definition.js";
import type { CheckedPlan } from "../../model/plan-schema.js";
import { placingOrder } from "../declare/order.js";
import { trySteps } from "../moves/invalid-plan.js";
import type { SolverState } from "../solver-state.js";
import { byReplica, type CheckedEviction, PlanExecutor, refuseOutdated } from "./executor.js";

/** Holds what the plan does for one workload. */
interface WorkloadSteps {
  readonly definition: Definition;
  /** These evict its own replicas. The last is first. */
  readonly evictions: CheckedEviction[];
  /** These preempt others for it. The last is first, so that the next can be popped. */
  readonly victims: CheckedEviction[];
  readonly unplaced: number[];
  hasPlacements: boolean;
  /** Says that its own evictions and its in-place update have been carried out. */
  isUpdated: boolean;
}

/**
 * With `placing-order`, workloads are updated in the order in which `plan` takes them. `optimize` may have chosen
 * another. For that there is `on-demand`, which updates a workload only when some step cannot do without it.
 */
type UpdateStrategy = "placing-order" | "on-demand";

class InferredApplication {
  private readonly plan: CheckedPlan;
  private readonly executor: PlanExecutor;
  private readonly strategy: UpdateStrategy;
  private readonly workloads = new Map<string, WorkloadSteps>();
  /** The workloads are updated in this order, and the first `updatesTried` of them have been tried. */
  private queue: WorkloadSteps[] = [];
  private updatesTried = 0;

  constructor(solver: SolverState, plan: CheckedPlan, definitions: readonly Definition[], strategy: UpdateStrategy) {
    this.plan = plan;
    this.executor = new PlanExecutor(solver, plan, definitions);
    this.strategy = strategy;
    for (const definition of placingOrder(definitions)) {
      const steps = { definition, evictions: [], victims: [], unplaced: [], hasPlacements: false, isUpdated: false };
      this.workloads.set(definition.id, steps);
    }
  }

  run(): void {
    const { executor } = this;
    const { placements = [], moves = [] } = this.plan;
    executor.prepareNodes();
    for (const step of this.assignSteps()) executor.evict(step);
    executor.move(0, moves.length);

    const firstEviction = ({ evictions }: WorkloadSteps): number => evictions.at(-1)?.position ?? -1;
    this.queue = [...this.workloads.values()];
    if (this.strategy === "on-demand") this.queue.sort((a, b) => firstEviction(a) - firstEviction(b));

    let previous: WorkloadSteps | undefined;
    for (const replica of byReplica(placements, 0, placements.length)) {
      const workload = this.stepsOf(replica.tasks[0].workload, replica.position);
      if (previous && previous !== workload) this.evictVictims(previous);
      previous = workload;
      this.updateBeforePlacing(workload);
      executor.place(workload.definition, replica, () => this.catchUp(workload));
    }

    for (const workload of this.workloads.values()) this.evictVictims(workload);
    while (this.canTryAnotherUpdate) this.tryNextUpdate();
    for (const workload of this.queue) if (!workload.isUpdated) this.update(workload);
    executor.finish();
  }

  /** Gives each step to the workload that it serves. Returns the evictions that must come before everything else. */
  private assignSteps(): CheckedEviction[] {
    const { placements = [], evictions = [], moves = [], unplaced = [] } = this.plan;
    for (const { workload, replica } of unplaced) this.workloads.get(workload)?.unplaced.push(replica);
    for (const [position, { workload }] of placements.entries()) this.stepsOf(workload, position).hasPlacements = true;
    const immediate: CheckedEviction[] = [];
    for (const eviction of this.executor.checkEvictions(0, evictions.length).reverse()) {
      const isVictim = eviction.reason === "preempted";
      const workload = this.workloads.get((isVictim ? eviction.for : eviction.workload) ?? "");
      // Moves come before placements, and may need the capacity that any eviction frees.
      if (!workload || moves.length > 0) immediate.push(eviction);
      else if (isVictim) workload.victims.push(eviction);
      else workload.evictions.push(eviction);
    }
    return immediate;
  }

  private stepsOf(workload: string, position: number): WorkloadSteps {
    const { id } = this.executor.definitionOf(workload, ["placements", position]);
    return this.workloads.get(id) as WorkloadSteps;
  }

  private evictVictims({ victims }: WorkloadSteps): void {
    for (const victim of victims.splice(0).reverse()) this.executor.evict(victim);
  }

  /** Takes one step that a refused placement may be waiting for. Returns false if none is left. */
  private catchUp({ victims }: WorkloadSteps): boolean {
    const victim = victims.pop();
    if (victim) this.executor.evict(victim);
    else if (this.canTryAnotherUpdate) this.tryNextUpdate();
    else return false;
    return true;
  }

  private updateBeforePlacing(workload: WorkloadSteps): void {
    if (this.strategy === "placing-order") {
      for (; !workload.isUpdated; this.updatesTried++) this.update(this.queue[this.updatesTried]);
      return;
    }
    this.tryUpdate(workload);
    while (!workload.isUpdated && this.canTryAnotherUpdate) {
      this.tryNextUpdate();
      this.tryUpdate(workload);
    }
    // Nothing more can help, so this throws the error.
    if (!workload.isUpdated) this.update(workload);
  }

  private get canTryAnotherUpdate(): boolean {
    return this.strategy === "on-demand" && this.updatesTried < this.queue.length;
  }

  private tryNextUpdate(): void {
    this.tryUpdate(this.queue[this.updatesTried]);
    this.updatesTried++;
  }

  private tryUpdate(workload: WorkloadSteps): void {
    if (!workload.isUpdated) trySteps(this.executor.inventory, () => this.update(workload));
  }

  /** Evicts what the workload gives up, and updates the rest in place, unless the planner had to undo its update. */
  private update(workload: WorkloadSteps): void {
    const { executor } = this;
    const { inventory } = executor;
    const { definition, evictions, unplaced, hasPlacements } = workload;
    const { id, perNode } = definition;
    const isRunning = (replica: number): boolean => inventory.running.get(id)?.bindingOf(replica, 0) !== undefined;
    const precedesUpdate = ({ reason }: CheckedEviction): boolean => reason === "node-lost" || perNode;
    executor.checkGang(id);
    for (const step of evictions) if (precedesUpdate(step)) executor.evict(step);

    const mark = inventory.mark();
    const active = inventory.running.get(id);
    const isOnlyRefused = unplaced.some(isRunning) && !hasPlacements && evictions.length === 0;
    const shrinks = !perNode && (active?.replicaCount ?? 0) > definition.replicas;
    const outdated = executor.update(definition);
    for (const step of evictions) if (!precedesUpdate(step)) executor.evict(step);
    const notEvicted = outdated.find(isRunning);

    // A pinned replica on a lost node is unplaced even when the update goes through, so there it proves nothing.
    const wasUndone = isOnlyRefused && (notEvicted !== undefined || shrinks || !active?.definition.pinned);
    if (wasUndone) inventory.rollback(mark);
    else if (notEvicted !== undefined) refuseOutdated(id, notEvicted);
    workload.isUpdated = true;
  }
}

export function applyInInferredOrder(solver: SolverState, plan: CheckedPlan, definitions: readonly Definition[]): void {
  const attempt = (strategy: UpdateStrategy): Error | undefined =>
    trySteps(solver.inventory, () => new InferredApplication(solver, plan, definitions, strategy).run());
  const error = attempt("placing-order");
  if (!error) return;
  // One workload has only one order.
  if (definitions.length < 2) throw error;
  const isInvalid = attempt("on-demand") !== undefined;
  if (isInvalid) throw error;
}
