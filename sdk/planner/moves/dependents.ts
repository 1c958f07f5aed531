// A workload that states `with` is a dependent, and a workload that its term selects is a partner. The rule binds only
// the dependent, so nothing would stop a partner from moving away. This index finds the dependents that it would strand.
import { ApartIndex } from "../../inventory/apart-index.js";
import { type Binding, compareBindings } from "../../inventory/binding.js";
import { selects } from "../../inventory/label-index.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { RelationTerm } from "../../model/constraints.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import { matching } from "../../rules/population.js";
import type { SolverState } from "../solver-state.js";

/** These tasks need a partner in the domain where the label `topology` has this `value`. */
export interface DependentsInDomain {
  readonly topology: string;
  readonly value: string;
  readonly tasks: readonly Binding[];
}

/** If a term's workloads have more tasks than this, scanning one domain's nodes is quicker than listing those tasks. */
const MAX_TASKS_TO_LIST = 64;

function statesTerm({ relations }: Definition, { key }: RelationTerm): boolean {
  return relations?.with.some((term) => term.key === key) ?? false;
}

/** The index is valid for as long as the same workloads run. */
export class AffinityDependents {
  private readonly solver: SolverState;
  private readonly terms = new ApartIndex<Definition>();

  /** `keeps` says which terms a move must keep. A cluster's scheduler keeps none: it places a partner as if alone. */
  constructor(solver: SolverState, keeps: "all" | "hard" | "none" = "hard") {
    this.solver = solver;
    if (keeps === "none") return;
    for (const { definition } of solver.inventory.running.workloads.values()) {
      if (definition.perNode) continue;
      for (const term of definition.relations?.with ?? [])
        if (keeps === "all" || term.hard) this.terms.add(term, definition, definition);
    }
  }

  /** Says whether some running workload's term selects this one. */
  isPartner(definition: Definition): boolean {
    return this.terms.against(definition).length > 0;
  }

  /**
   * Returns the dependents that have no partner left in their domain, now that this task is detached or gone.
   *
   * Peers are tasks that state a term which selects themselves, so that they keep together. One of them can change
   * domain only with all the others. If `seenPeers` is given, they are returned too, once for each term and domain.
   */
  strandedBy({ definition, slot }: Binding, seenPeers?: Set<string>): DependentsInDomain[] {
    if (this.terms.isEmpty) return [];
    const { inventory, cache } = this.solver;
    const stranded: DependentsInDomain[] = [];
    for (const term of this.terms.against(definition).toSorted((a, b) => compareText(a.key, b.key))) {
      const { topology, workloads, key } = term;
      const value = inventory.nodes.label(slot, topology);
      if (value === undefined) continue;
      let partnersLeft = 0;
      if (seenPeers && statesTerm(definition, term)) {
        const peers = `${key}\0${value}`;
        if (seenPeers.has(peers)) continue;
        seenPeers.add(peers);
      } else partnersLeft = cache.domainCounts(matching(workloads), topology).countAt(slot);
      if (partnersLeft > 1) continue;
      // The one partner that is left serves every dependent but itself.
      const tasks = this.tasksStating(term, value)
        .filter((task) => partnersLeft === 0 || selects(workloads, task.definition))
        .sort(compareBindings);
      if (tasks.length > 0) stranded.push({ topology, value, tasks });
    }
    return stranded;
  }

  /** Returns the running tasks in one domain that state the term. */
  private tasksStating(term: RelationTerm, value: string): Binding[] {
    const { running, nodes, index } = this.solver.inventory;
    const workloads: ActiveWorkload[] = [];
    let taskCount = 0;
    for (const { id } of this.terms.ownersOf(term)) {
      const active = running.get(id);
      taskCount += active?.size ?? 1;
      if (active) workloads.push(active);
      if (taskCount <= MAX_TASKS_TO_LIST) continue;
      return index
        .byLabel(term.topology)
        .members(value)
        .flatMap((slot) => nodes.bindings(slot))
        .filter(({ tentative, definition }) => !tentative && !definition.perNode && statesTerm(definition, term));
    }
    return workloads
      .flatMap((each) => each.bindings())
      .filter(({ slot }) => nodes.label(slot, term.topology) === value);
  }
}
