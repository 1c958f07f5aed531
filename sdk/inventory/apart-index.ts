import type { RelationTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { SelectorIndex } from "../model/selector-index.js";
import { selects } from "./label-index.js";

/** This pairs one `apart` term with all the running workloads that state it. */
interface StatedTerm<Owner> {
  readonly term: RelationTerm;
  readonly owners: Set<Owner>;
  /** The term does not select this many of its owners. */
  outsiders: number;
}

const NONE: readonly RelationTerm[] = [];

/** Anti-affinity is symmetric. This index finds the running terms that match a new workload, without trying them all. */
export class ApartIndex<Owner> {
  private readonly terms = new Map<string, StatedTerm<Owner>>();
  private readonly index = new SelectorIndex<RelationTerm>();
  /** The replicas of a workload ask one after another, so the last answer of `against` is kept. */
  private lastAsked: Definition | undefined;
  private lastAnswer = NONE;

  get isEmpty(): boolean {
    return this.terms.size === 0;
  }

  add(term: RelationTerm, owner: Owner, definition: Definition): void {
    const selectsOwner = selects(term.workloads, definition);
    let stated = this.terms.get(term.key);
    if (!stated) {
      stated = { term, owners: new Set(), outsiders: 0 };
      this.terms.set(term.key, stated);
      this.index.add(term);
      if (this.lastAsked !== definition) this.lastAsked = undefined;
      else if (selectsOwner) this.lastAnswer = [...this.lastAnswer, term];
    }
    if (!selectsOwner && !stated.owners.has(owner)) stated.outsiders++;
    stated.owners.add(owner);
  }

  remove(term: RelationTerm, owner: Owner, definition: Definition): void {
    const stated = this.terms.get(term.key);
    if (!stated?.owners.delete(owner)) return;
    if (stated.outsiders > 0 && !selects(term.workloads, definition)) stated.outsiders--;
    if (stated.owners.size > 0) return;
    this.terms.delete(term.key);
    this.index.remove(stated.term);
    this.lastAsked = undefined;
  }

  /** Tells whether the term selects every workload that states it. */
  selectsItsOwners(term: RelationTerm): boolean {
    return !this.terms.get(term.key)?.outsiders;
  }

  ownersOf(term: RelationTerm): Iterable<Owner> {
    return this.terms.get(term.key)?.owners ?? [];
  }

  /** Returns the running terms that match this workload. */
  against(definition: Definition): readonly RelationTerm[] {
    if (this.isEmpty) return NONE;
    if (definition !== this.lastAsked) {
      this.lastAsked = definition;
      this.lastAnswer = this.index.selecting(definition.labelKeys, (key) => definition.label(key));
    }
    return this.lastAnswer;
  }
}
