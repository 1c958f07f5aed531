// `with` binds only the workload that states it, so no rule keeps a partner from moving away. This finds who would mind.
import { ApartIndex } from "../../inventory/apart-index.js";
import { type Binding, compareBindings } from "../../inventory/binding.js";
import { selects } from "../../inventory/label-index.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { RelationTerm } from "../../model/constraints.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import { matching } from "../../rules/population.js";
import type { SolverState } from "../solver-state.js";

/** Tasks that are in a domain because a partner is. */
export interface Bond {
  readonly topology: string;
  readonly value: string;
  readonly followers: readonly Binding[];
}

const MAX_BY_WORKLOAD = 64;

function states({ relations }: Definition, { key }: RelationTerm): boolean {
  return relations?.with.some((term) => term.key === key) ?? false;
}

export class Followers {
  private readonly solver: SolverState;
  private readonly terms = new ApartIndex<Definition>();

  /** Good while the same workloads run. Soft terms count only if `soft` is set. */
  constructor(solver: SolverState, soft = false) {
    this.solver = solver;
    for (const { definition } of solver.inventory.running.workloads.values()) {
      if (definition.perNode) continue;
      for (const term of definition.relations?.with ?? []) if (soft || term.hard) this.terms.add(term, definition);
    }
  }

  mayHave(definition: Definition): boolean {
    return this.terms.against(definition).length > 0;
  }

  /**
   * Those who have no partner left, now that this task is lifted or gone. With `peers`, also the rest of a group that
   * keeps together, which it could not otherwise leave; the set remembers the groups that were given already.
   */
  leftBy({ definition, slot }: Binding, peers?: Set<string>): Bond[] {
    const { inventory, cache } = this.solver;
    const terms = this.terms.against(definition).sort((a, b) => compareText(a.key, b.key));
    return terms.flatMap((term) => {
      const { topology, workloads, key } = term;
      const value = inventory.nodes.label(slot, topology);
      const isPeer = peers && states(definition, term);
      const partners = isPeer ? 0 : cache.tally(matching(workloads), topology).countAt(slot);
      if (value === undefined || partners > 1 || (isPeer && peers.size === peers.add(`${key}\0${value}`).size))
        return [];
      const followers = this.stating(term, value)
        .filter((follower) => partners === 0 || selects(workloads, follower.definition))
        .sort(compareBindings);
      return followers.length > 0 ? [{ topology, value, followers }] : [];
    });
  }

  /** The tasks in a domain that state the term. They are found by workload if those are small, else by node. */
  private stating(term: RelationTerm, value: string): Binding[] {
    const { running, nodes, index } = this.solver.inventory;
    const workloads: ActiveWorkload[] = [];
    let size = 0;
    for (const { id } of this.terms.ownersOf(term)) {
      const active = running.get(id);
      size += active?.size ?? 1;
      if (active) workloads.push(active);
      if (size <= MAX_BY_WORKLOAD) continue;
      return index
        .byLabel(term.topology)
        .members(value)
        .flatMap((slot) => nodes.bindings(slot))
        .filter(({ tentative, definition }) => !tentative && !definition.perNode && states(definition, term));
    }
    return workloads
      .flatMap((each) => each.bindings())
      .filter(({ slot }) => nodes.label(slot, term.topology) === value);
  }
}
