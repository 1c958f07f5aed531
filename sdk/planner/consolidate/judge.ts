// Judges a packing by carrying it out in a trial. Only what passes here can become the plan.

import { groupBy } from "../../model/group-by.js";
import { seededRandom } from "../../model/hash.js";
import type { ConsolidateOptions } from "../../model/options.js";
import type { Plan } from "../../model/results.js";
import { isPerMachine } from "../../model/well-known-labels.js";
import { EvaluationContext } from "../evaluation-context.js";
import { domainKeyAt } from "../failure-domains.js";
import { countRehearsals, leastAllocated, type Rehearsal, rehearsalAt } from "../moves/cluster-scheduler.js";
import { AffinityDependents } from "../moves/dependents.js";
import { removeEmptied } from "../moves/node-steps.js";
import type { SolverState } from "../solver-state.js";
import { Execution } from "./execution.js";
import type { Bin, Item, NodeType, Packing } from "./packing.js";
import { drainInTurn, followPacking } from "./placed-by.js";
import { findFailedOutage } from "./survival.js";

/** These items found no node. More room might help, on nodes of the types that `helps` accepts. */
export interface Shortage {
  readonly items: readonly Item[];
  helps(type: NodeType): boolean;
}

export type Verdict = { readonly plan: Plan; readonly shortage?: undefined } | { readonly shortage: Shortage };

const anyType = (): boolean => true;

export class Judge {
  private readonly solver: SolverState;
  private readonly packing: Packing;
  private readonly options: ConsolidateOptions;
  private readonly evaluation: EvaluationContext;
  private readonly dependents: AffinityDependents;
  private readonly itemsByReplica: Map<string, { item: Item }[]>;
  private lastFailedDomain: string | undefined;

  constructor(solver: SolverState, packing: Packing, options: ConsolidateOptions) {
    this.solver = solver;
    this.packing = packing;
    this.options = options;
    const policy = options.placedBy === "cluster" ? "spread" : "binpack";
    this.evaluation = new EvaluationContext(solver, { options: { policy }, provisions: false });
    this.dependents = new AffinityDependents(solver);
    const tasks =
      options.survive === undefined
        ? []
        : packing.problem.items.flatMap((item) => item.tasks.map((task) => ({ item, task })));
    this.itemsByReplica = groupBy(tasks, ({ task }) => `${task.replica} ${task.definition.id}`);
  }

  /** If the packing passes, its items are put in the bins that they really went to. The plan has no `basis` yet. */
  judge(): Verdict {
    if (this.options.placedBy !== "cluster") return this.trial((execution) => followPacking(execution, this.packing));
    const { totals } = this.solver.inventory;
    const sizes = new Map(this.packing.problem.items.map((item) => [item, totals.bulkOf(item.tasks[0].demand)]));
    const sizeOf = (item: Item): number => sizes.get(item) as number;
    const largestOn = ({ residents }: Bin): number => residents.reduce((most, item) => Math.max(most, sizeOf(item)), 0);
    const drain =
      ({ order, guide }: Rehearsal<Item>) =>
      (execution: Execution) => {
        this.evaluation.guide = guide;
        execution.leaving.sort((a, b) => largestOn(b) - largestOn(a));
        return drainInTurn(execution, order);
      };
    const noDependents = new AffinityDependents(this.solver, "none");
    const random = seededRandom(this.options.seed ?? 0);
    for (let run = 0; run < countRehearsals(sizes.size); run++) {
      const items = this.undoing(drain(rehearsalAt(run, sizeOf, random)), noDependents);
      if (items.length > 0) return { shortage: { items, helps: anyType } };
    }
    return this.trial(drain({ order: (items) => items, guide: leastAllocated }));
  }

  private undoing<T>(act: (execution: Execution) => T, dependents = this.dependents): T {
    const { inventory } = this.solver;
    const mark = inventory.mark();
    const result = act(new Execution(this.evaluation, dependents, this.packing));
    inventory.rollback(mark);
    return result;
  }

  private trial(moveItems: (execution: Execution) => readonly Item[]): Verdict {
    return this.undoing((execution) => {
      const { inventory, builder, leaving } = execution;
      const items = moveItems(execution);
      if (items.length > 0) return { shortage: { items, helps: anyType } };
      const bins = this.packing.problem.items.map((item) => execution.binOf(item));
      for (const [index, item] of this.packing.problem.items.entries()) this.packing.put(item, bins[index]);
      const slots = leaving.map(({ type }) => type.slot);
      const removals = slots.map((slot) => inventory.nodes.ids[slot]);
      removeEmptied(inventory, slots);
      const shortage = this.shortageInOutage();
      return shortage ? { shortage } : { plan: { ...builder.toPlan(""), removals } };
    });
  }

  private shortageInOutage(): Shortage | undefined {
    const { survive } = this.options;
    const failed = survive === undefined ? undefined : findFailedOutage(this.solver, survive, this.lastFailedDomain);
    if (survive === undefined || !failed) return undefined;
    this.lastFailedDomain = failed.domain;
    const entries = failed.unplaced.flatMap(
      ({ workload, replica }) => this.itemsByReplica.get(`${replica} ${workload}`) ?? [],
    );
    const helps = ({ slot, isOffering }: NodeType): boolean => {
      const domain = domainKeyAt(this.solver.inventory, survive, slot);
      return (isOffering && isPerMachine(survive)) || (domain !== undefined && domain !== failed.domain);
    };
    return { items: [...new Set(entries.map(({ item }) => item))], helps };
  }
}
