import type { RelationTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { SelectorIndex } from "../model/selector-index.js";

/** This pairs one `apart` term with all the running workloads that state it. */
interface StatedTerm<Owner> {
  readonly term: RelationTerm;
  readonly owners: Set<Owner>;
}

/** Anti-affinity is symmetric. This index finds the running terms that match a new workload, without trying them all. */
export class ApartIndex<Owner> {
  private readonly terms = new Map<string, StatedTerm<Owner>>();
  private readonly index = new SelectorIndex<RelationTerm>();

  get isEmpty(): boolean {
    return this.terms.size === 0;
  }

  add(term: RelationTerm, owner: Owner): void {
    let stated = this.terms.get(term.key);
    if (!stated) {
      stated = { term, owners: new Set() };
      this.terms.set(term.key, stated);
      this.index.add(term);
    }
    stated.owners.add(owner);
  }

  remove(term: RelationTerm, owner: Owner): void {
    const stated = this.terms.get(term.key);
    stated?.owners.delete(owner);
    if (!stated || stated.owners.size > 0) return;
    this.terms.delete(term.key);
    this.index.remove(stated.term);
  }

  ownersOf(term: RelationTerm): Iterable<Owner> {
    return this.terms.get(term.key)?.owners ?? [];
  }

  /** Returns the running terms that match this workload. */
  against(definition: Definition): RelationTerm[] {
    if (this.isEmpty) return [];
    return this.index.selecting(Object.keys(definition.spec.labels ?? {}), (key) => definition.label(key));
  }
}
