// Checks and carries out the single steps of a plan. Its callers decide their order.
import type { Binding } from "../../inventory/binding.js";
import { slotOfNode } from "../../inventory/find-node.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Definition } from "../../model/definition.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import type { CheckedPlan, Step } from "../../model/plan-schema.js";
import type { EvictionReason } from "../../model/results.js";
import { limitsOf } from "../../model/rollout.js";
import { gangAnchor } from "../../rules/together.js";
import { redefine } from "../declare/change-in-place.js";
import { outdatedReplicas } from "../declare/diff.js";
import { observeWorkload } from "../declare/observe.js";
import { endRollout, needsRollout, oldReplicas, outgoingOf, startRollout } from "../declare/rollout/outgoing.js";
import { disruptionBlocker } from "../disruption.js";
import { EvaluationContext } from "../evaluation-context.js";
import { AffinityDependents } from "../moves/dependents.js";
import { tasksOf } from "../moves/detach.js";
import { invalid, nameOf, runningAt, taskIndex } from "../moves/invalid-plan.js";
import { cordon, isEmptied, markLeaving, removeEmptied, uncordon } from "../moves/node-steps.js";
import { replayMoves } from "../moves/replay-moves.js";
import { checkTogether, StepChecker } from "../moves/step-checker.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";

/** An eviction that has been checked, with its position in the plan's list. */
export type CheckedEviction = Step<"evictions"> & { readonly position: number };

/** The placements of one replica's tasks, and the position of the first in the plan's list. */
export interface ReplicaPlacements {
  readonly tasks: readonly Step<"placements">[];
  readonly position: number;
}

/** The other reasons are also given to replicas that are no longer wanted, which the gate does not protect. */
const GATED_REASONS: readonly EvictionReason[] = ["preempted", "replaced"];

/** Groups the placements from `start` up to `end` by replica. A repeated task starts a new group. */
export function* byReplica(
  steps: readonly Step<"placements">[],
  start: number,
  end: number,
): Generator<ReplicaPlacements> {
  let next = start;
  while (next < end) {
    const position = next;
    const { workload, replica } = steps[position];
    const names = new Set<string>();
    for (; next < end; next++) {
      const step = steps[next];
      if (step.workload !== workload || step.replica !== replica || names.has(step.task)) break;
      names.add(step.task);
    }
    yield { tasks: steps.slice(position, next), position };
  }
}

export function refuseOutdated(workload: string, replica: number): never {
  invalid(`${nameOf({ workload, replica })} cannot stay as it is, and is not evicted`, ["evictions"]);
}

export class PlanExecutor {
  readonly inventory: Inventory;
  /** These are the workloads that were passed to `apply`, by id. */
  readonly declared: ReadonlyMap<string, Definition>;
  private readonly plan: CheckedPlan;
  private readonly evaluation: EvaluationContext;
  private readonly checker: StepChecker;
  /** These gangs have gained a replica, or lost one to preemption, since they were last found whole. */
  private readonly changedGangs = new Map<string, Segments>();
  /** For each workload that was updated in place, this has a binding of each replica from before the update. */
  private readonly beforeUpdate = new Map<string, Map<number, Binding>>();
  /** This is the workload whose rollout has started and not ended. */
  private rollout: Definition | undefined;

  constructor(solver: SolverState, plan: CheckedPlan, definitions: readonly Definition[]) {
    this.plan = plan;
    this.inventory = solver.inventory;
    this.declared = new Map(definitions.map((definition) => [definition.id, definition]));
    const movePurpose = plan.cordons ? "requested" : "optional";
    this.evaluation = new EvaluationContext(solver, { batch: definitions, movePurpose });
    this.checker = new StepChecker(new PlanBuilder(this.evaluation), plan.provisions);
  }

  /** Reopens and closes nodes, which comes before every other step. */
  prepareNodes(): void {
    uncordon(this.inventory, this.slotsIn("uncordons"));
    cordon(this.inventory, this.slotsIn("cordons"));
    markLeaving(this.inventory, this.slotsIn("removals"));
  }

  /** Returns the definition that the step at this path needs. */
  definitionOf(workload: string, at: Segments): Definition {
    const definition = this.declared.get(workload);
    if (definition) return definition;
    const problem = `the workload ${show(workload)} was not given; pass apply the workloads that the plan was made for`;
    throw new FleetfitError("invalid-plan", problem, { segments: ["plan", ...at] });
  }

  /** Checks the evictions from `start` up to `end`. Together they must name whole replicas that run and may be evicted. */
  checkEvictions(start: number, end: number): CheckedEviction[] {
    const { inventory, plan } = this;
    const evicted = new Map<Binding, CheckedEviction>();
    for (const [offset, step] of (plan.evictions ?? []).slice(start, end).entries()) {
      const position = start + offset;
      const at = ["evictions", position];
      const binding = this.evictedBy(step, at);
      if (evicted.has(binding)) invalid(`${nameOf(step)} is evicted twice`, at);
      // A replica is protected by the declaration that it ran under, not by the one that replaces it.
      const task = this.beforeUpdate.get(step.workload)?.get(step.replica) ?? binding;
      const blocker = GATED_REASONS.includes(step.reason) && disruptionBlocker(task);
      if (blocker) invalid(`${nameOf(step)} is ${blocker}`, at);
      const preemptor = step.reason === "preempted" ? this.declared.get(step.for ?? "") : undefined;
      if (preemptor && task.definition.priority >= preemptor.priority)
        invalid(`${nameOf(step)} is not of lower priority than ${show(step.for)}`, at);
      if (preemptor?.spec.preempt === "never") invalid(`${show(step.for)} never preempts`, at);
      evicted.set(binding, { ...step, position });
    }
    for (const [binding, step] of evicted) {
      if (!tasksOf(inventory, binding).every((task) => evicted.has(task)))
        invalid(`only some tasks of ${nameOf(step)} are evicted`, ["evictions", step.position]);
    }
    return [...evicted.values()];
  }

  evict(step: CheckedEviction): void {
    const at = ["evictions", step.position];
    const binding = this.evictedBy(step, at);
    if (step.reason === "preempted" && binding.definition.spec.gang) this.changedGangs.set(step.workload, at);
    this.inventory.unbind(binding);
  }

  /** Makes the moves from `start` up to `end`. */
  move(start: number, end: number): void {
    const moves = this.plan.moves?.slice(start, end) ?? [];
    if (moves.length > 0) replayMoves(this.checker, moves, new AffinityDependents(this.evaluation.solver), start);
  }

  /** Updates a running workload in place if its needs allow that. Returns the replicas that the plan must evict. */
  update(declared: Definition): number[] {
    const active = this.inventory.running.get(declared.id);
    if (!active) return [];
    const observed = observeWorkload(this.evaluation, active, declared);
    if (observed.update !== "in-place") return outdatedReplicas(observed);
    this.beforeUpdate.set(declared.id, new Map(active.bindings().map((task) => [task.replica, task])));
    const outdated = outdatedReplicas(observed);
    redefine(this.inventory, declared);
    return outdated;
  }

  startRollout(declared: Definition): void {
    if (this.rollout || !needsRollout(this.evaluation, declared))
      invalid(`no rollout of ${show(declared.id)} can start here`, ["stepOrder"]);
    this.rollout = declared;
    startRollout(this.evaluation, declared);
  }

  /** Checks that no more old replicas are left than the partition keeps. */
  endRollout(id: string, at: Segments): void {
    const { inventory, rollout: declared } = this;
    if (declared?.id !== id) invalid(`no rollout of ${show(id)} has started`, at);
    const replicas = declared.perNode ? inventory.nodes.count : declared.replicas;
    const unwanted = oldReplicas(inventory, id).at(limitsOf(declared.spec.rollout ?? {}, replicas).partition);
    if (unwanted) refuseOutdated(id, unwanted[0].replica);
    endRollout(inventory, id);
    this.rollout = undefined;
  }

  /** During a rollout, an old and a new replica may have one number. An eviction then means the old one. */
  private evictedBy(step: Step<"evictions">, at: Segments): Binding {
    const outgoing = this.rollout?.id === step.workload ? outgoingOf(this.inventory, step.workload) : undefined;
    const workload = outgoing?.bindingOf(step.replica, taskIndex(outgoing.definition, step.task))?.definition.id;
    return runningAt(this.inventory, workload ? { ...step, workload } : step, step.node, at);
  }

  /** Starts one replica. For `catchUp`, see `StepChecker.admit`. */
  place(definition: Definition, { tasks: steps, position }: ReplicaPlacements, catchUp?: () => boolean): void {
    const { inventory } = this;
    const { id, spec, tasks, together, gangTopology } = definition;
    const at = ["placements", position];
    const [first] = steps;
    const active = inventory.running.get(id);
    if (steps.length !== tasks.length || steps.some(({ task }) => taskIndex(definition, task) < 0))
      invalid(`${nameOf(first)} does not list just the tasks of its workload`, at);
    if (active?.bindingOf(first.replica, 0)) invalid(`${nameOf(first)} is running already`, at);
    const bindings = this.checker.admit(definition, steps, at, { catchUp });
    const isSurplus = definition.perNode
      ? inventory.nodes.bindings(bindings[0].slot).some((other) => other.definition.id === id)
      : (active?.replicaCount ?? 0) >= definition.replicas;
    if (isSurplus) invalid(`${nameOf(first)} is more than its workload asks for`, at);
    if (tasks.length > 1 && together !== "none") checkTogether(inventory, bindings, together, at);
    if (gangTopology !== undefined)
      checkTogether(inventory, [gangAnchor(inventory, definition) ?? bindings[0], ...bindings], gangTopology, at);
    if (spec.gang) this.changedGangs.set(id, at);
    for (const binding of bindings) inventory.bind(binding);
  }

  /** Checks that the steps so far have left a gang with enough replicas, or with none. */
  checkGang(id: string): void {
    const active = this.inventory.running.get(id);
    const at = this.changedGangs.get(id);
    if (at && active && active.replicaCount < active.definition.gangSize)
      invalid(`the gang ${show(id)} would be left with too few replicas`, at);
    this.changedGangs.delete(id);
  }

  /** Provisions the nodes that no step has used, checks the gangs, and removes nodes. */
  finish(): void {
    if (this.rollout) invalid(`the rollout of ${show(this.rollout.id)} does not end`, ["stepOrder"]);
    while (this.checker.hasProvisionsLeft) this.checker.provisionNext();
    for (const id of this.changedGangs.keys()) this.checkGang(id);
    const leaving = this.slotsIn("removals");
    const busy = leaving.findIndex((slot) => !isEmptied(this.inventory, slot));
    if (busy >= 0) invalid(`replicas would still run on ${show(this.plan.removals?.[busy])}`, ["removals", busy]);
    removeEmptied(this.inventory, [...new Set(leaving)]);
  }

  private slotsIn(list: "uncordons" | "cordons" | "removals"): number[] {
    return (this.plan[list] ?? []).map((id, index) => slotOfNode(this.inventory, id, ["plan", list, index]));
  }
}
