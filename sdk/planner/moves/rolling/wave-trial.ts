// Answers one question: can these nodes be emptied at the same time?
import type { Binding } from "../../../inventory/binding.js";
import { type Mask, subtract } from "../../../inventory/mask.js";
import type { Unplaced } from "../../../model/results.js";
import { statesPreference } from "../../../rules/index.js";
import { mayMove } from "../../disruption.js";
import { EvaluationContext } from "../../evaluation-context.js";
import { PlanBuilder } from "../../plan-builder.js";
import type { SolverState } from "../../solver-state.js";
import { AffinityDependents } from "../dependents.js";
import { Evacuation } from "../evacuation.js";
import { cordon } from "../node-steps.js";
import type { RehearsedFleets } from "../rehearsed-fleets.js";
import { surgeOffering } from "./surge.js";

export interface WaveOptions {
  /** These nodes have yet to be drained. A replica that goes to one of them will have to move again. */
  readonly pending: Mask;
  /** This many more nodes may be provisioned. */
  readonly surge: number;
}

/** A replica that ranks nodes by its own rules is not steered, since that would override them. */
function maySteer({ definition }: Binding): boolean {
  const { relations, spec } = definition;
  if (statesPreference(definition) || (spec.pools?.length ?? 0) > 1) return false;
  if (!relations) return true;
  const terms = [...relations.with, ...relations.apart, ...relations.spread];
  return relations.resilience.length === 0 && terms.every(({ hard }) => hard);
}

export interface WaveOutcome {
  /** This holds the steps. */
  readonly builder: PlanBuilder;
  /** The steps move these replicas, but a rehearsal finds them no room. */
  readonly atRisk: Unplaced[];
}

export class WaveTrials {
  readonly evaluation: EvaluationContext;
  private readonly dependents: AffinityDependents;
  private readonly rehearsed: RehearsedFleets | undefined;

  /** With `rehearsed`, a wave must succeed in each of those fleets too. */
  constructor(solver: SolverState, rehearsed?: RehearsedFleets) {
    this.evaluation = new EvaluationContext(solver, { provisions: false, movePurpose: "requested" });
    this.dependents = new AffinityDependents(solver);
    this.rehearsed = rehearsed;
  }

  /** Says whether the nodes can be emptied, and changes nothing. */
  canEmpty(slots: readonly number[], options: WaveOptions): boolean {
    const { inventory } = this.evaluation.solver;
    const mark = inventory.mark();
    const { builder, evacuation } = this.evacuate(slots, options);
    const isEmptied = evacuation.remaining.length === 0 && this.rehearse(builder, slots, options).length === 0;
    inventory.rollback(mark);
    return isEmptied;
  }

  /** Cordons the nodes and empties them as far as it can. */
  carryOut(slots: readonly number[], options: WaveOptions): WaveOutcome {
    const { builder, evacuation } = this.evacuate(slots, options);
    evacuation.finish();
    return { builder, atRisk: builder.unplaced.length === 0 ? this.rehearse(builder, slots, options) : [] };
  }

  /** Provisions surge nodes until every rehearsal finds room. Returns the replicas for which one still does not. */
  private rehearse(builder: PlanBuilder, slots: readonly number[], { surge }: WaveOptions): Unplaced[] {
    const { nodes, running } = builder.inventory;
    const ids = slots.map((slot) => nodes.ids[slot]);
    for (;;) {
      const atRisk = this.rehearsed?.strandedBy(ids, builder.provisions) ?? [];
      if (atRisk.length === 0 || builder.provisions.length >= surge) return atRisk;
      const [{ workload, replica, from }] = atRisk;
      const task = running.get(workload)?.bindingOf(replica, 0) as Binding;
      const offering = surgeOffering(this.evaluation, task, nodes.slotOf(from as string) as number);
      if (offering === undefined) return atRisk;
      builder.materialize(offering);
    }
  }

  private evacuate(
    slots: readonly number[],
    { pending, surge }: WaveOptions,
  ): { builder: PlanBuilder; evacuation: Evacuation } {
    const builder = new PlanBuilder(this.evaluation);
    cordon(builder.inventory, slots);
    const start = builder.mark();

    // 1. Steer replicas to the nodes that will not be drained again, as far as those have room.
    const steered = new Evacuation(builder, slots, this.dependents);
    steered.moveSome(maySteer, (candidates) => subtract(candidates, pending));
    const hasSteered = builder.moves.length > 0;
    steered.moveAll();
    if (steered.remaining.length === 0) return { builder, evacuation: steered };

    // 2. Steering may have packed badly, so try as a plain drain would.
    if (hasSteered) builder.rollback(start);
    const evacuation = hasSteered ? new Evacuation(builder, slots, this.dependents) : steered;
    if (hasSteered) evacuation.moveAll();

    // 3. Provision surge nodes, one at a time, for as long as each one helps.
    while (evacuation.remaining.length > 0 && builder.provisions.length < surge) {
      const hasHelped = this.addSurgeNode(builder, evacuation, slots);
      if (!hasHelped) break;
    }
    return { builder, evacuation };
  }

  private addSurgeNode(builder: PlanBuilder, evacuation: Evacuation, slots: readonly number[]): boolean {
    const { inventory } = builder;
    const drained = new Set(slots);
    const stranded = evacuation.remaining.find(
      (task) => drained.has(task.slot) && mayMove(inventory, task, "requested"),
    );
    const offering = stranded && surgeOffering(this.evaluation, stranded, stranded.slot);
    if (offering === undefined) return false;
    const mark = builder.mark();
    builder.materialize(offering);
    evacuation.moveAll();
    const hasHelped = builder.moves.length > mark.moves;
    if (!hasHelped) builder.rollback(mark);
    return hasHelped;
  }
}
