// Applies a plan in its `stepOrder`. Rules such as `with` and `spread` held at the moment when the planner took each
// step, so checking the steps in the same order accepts every plan that the planner made.
import type { Definition } from "../../model/definition.js";
import type { CheckedPlan } from "../../model/plan-schema.js";
import { classifyUpdate } from "../declare/diff.js";
import type { SolverState } from "../solver-state.js";
import { byReplica, PlanExecutor, refuseOutdated } from "./executor.js";

/** Says whether the plan has a `stepOrder` that covers its lists exactly. An edit to a list usually breaks that. */
export function hasUsableStepOrder({ stepOrder, evictions = [], moves = [], placements = [] }: CheckedPlan): boolean {
  if (!stepOrder) return false;
  const left = { evictions: evictions.length, moves: moves.length, placements: placements.length };
  for (const run of stepOrder) {
    if ("evictions" in run) left.evictions -= run.evictions;
    else if ("moves" in run) left.moves -= run.moves;
    else if ("placements" in run) left.placements -= run.placements;
  }
  return left.evictions === 0 && left.moves === 0 && left.placements === 0;
}

class OrderedApplication {
  private readonly plan: CheckedPlan;
  private readonly executor: PlanExecutor;
  /** This counts the entries of each list that have been carried out. */
  private readonly done = { evictions: 0, moves: 0, placements: 0 };
  /** These workloads have had a step of their own, which is any step but being preempted or moved. */
  private readonly begun = new Set<string>();
  /** These replicas, by workload, break a rule since their update and have yet to be evicted. */
  private readonly outdated = new Map<string, Set<number>>();

  constructor(solver: SolverState, plan: CheckedPlan, definitions: readonly Definition[]) {
    this.plan = plan;
    this.executor = new PlanExecutor(solver, plan, definitions);
  }

  run(): void {
    const { plan, executor } = this;
    executor.prepareNodes();
    for (const [index, run] of (plan.stepOrder ?? []).entries()) {
      if ("evictions" in run) this.evict(run.evictions);
      else if ("moves" in run) this.move(run.moves);
      else if ("placements" in run) this.place(run.placements);
      else if ("startRollout" in run) this.startRollout(executor.definitionOf(run.startRollout, ["stepOrder", index]));
      else if ("endRollout" in run) executor.endRollout(run.endRollout, ["stepOrder", index]);
      else this.update(executor.definitionOf(run.update, ["stepOrder", index]));
    }
    for (const [id, [replica]] of this.outdated) if (replica !== undefined) refuseOutdated(id, replica);
    // The planner undoes an update that fails, and then lists the workload only as unplaced. That one stays as it is.
    const refused = new Set(plan.unplaced?.map(({ workload }) => workload));
    for (const [id, definition] of executor.declared) {
      if (this.begun.has(id) || !refused.has(id)) this.checkUpToDate(definition);
    }
    executor.finish();
  }

  /** A gang must be whole after what others did to it, even if its own steps then shrink it. */
  private begin(workload: string): void {
    if (this.begun.has(workload)) return;
    this.begun.add(workload);
    this.executor.checkGang(workload);
  }

  private evict(count: number): void {
    const { executor, done } = this;
    for (const step of executor.checkEvictions(done.evictions, done.evictions + count)) {
      if (step.reason !== "preempted") this.begin(step.workload);
      executor.evict(step);
      this.outdated.get(step.workload)?.delete(step.replica);
    }
    done.evictions += count;
  }

  private move(count: number): void {
    this.executor.move(this.done.moves, this.done.moves + count);
    this.done.moves += count;
  }

  private place(count: number): void {
    const { plan, executor, done } = this;
    for (const replica of byReplica(plan.placements ?? [], done.placements, done.placements + count)) {
      const definition = executor.definitionOf(replica.tasks[0].workload, ["placements", replica.position]);
      this.begin(definition.id);
      this.checkUpToDate(definition);
      executor.place(definition, replica);
    }
    done.placements += count;
  }

  private startRollout(definition: Definition): void {
    this.begin(definition.id);
    this.executor.startRollout(definition);
  }

  private update(definition: Definition): void {
    const { id } = definition;
    this.begin(id);
    // A repeated update finds nothing outdated, and must not forget what the first one found.
    const known = this.outdated.get(id) ?? [];
    this.outdated.set(id, new Set([...known, ...this.executor.update(definition)]));
  }

  /** Checks that no replica of the workload still runs under another declaration. */
  private checkUpToDate(declared: Definition): void {
    const active = this.executor.inventory.running.get(declared.id);
    if (active && classifyUpdate(active.definition, declared) !== "none")
      refuseOutdated(declared.id, active.replicas()[0]);
  }
}

/** The plan must pass `hasUsableStepOrder`. */
export function applyInStepOrder(solver: SolverState, plan: CheckedPlan, definitions: readonly Definition[]): void {
  new OrderedApplication(solver, plan, definitions).run();
}
