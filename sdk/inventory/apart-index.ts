import type { RelationTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { addTo, narrowestTest, removeFrom, selects } from "./label-index.js";

/** This pairs one `apart` term with all the running workloads that state it. */
export interface StatedTerm<Owner> {
  readonly term: RelationTerm;
  readonly owners: Set<Owner>;
  /** The term is indexed under these labels. Every workload that it matches has at least one of them. */
  readonly anchors: readonly string[];
}

const ANY_LABELS = "";
const anchorOf = (key: string, value: string | undefined): string => `${key.length}:${key}${value}`;

/** Anti-affinity is symmetric. This index finds the running terms that match a new workload, without trying them all. */
export class ApartIndex<Owner> {
  private readonly terms = new Map<string, StatedTerm<Owner>>();
  private readonly byAnchor = new Map<string, Set<StatedTerm<Owner>>>();

  get isEmpty(): boolean {
    return this.terms.size === 0;
  }

  add(term: RelationTerm, owner: Owner): void {
    let stated = this.terms.get(term.key);
    if (!stated) {
      const anchors = term.workloads.terms.flatMap((tests) => {
        const test = narrowestTest(tests, (key, value) => this.byAnchor.get(anchorOf(key, value))?.size ?? 0);
        return test?.in?.map((value) => anchorOf(test.key, value)) ?? [ANY_LABELS];
      });
      stated = { term, owners: new Set(), anchors };
      this.terms.set(term.key, stated);
      for (const anchor of anchors) addTo(this.byAnchor, anchor, stated);
    }
    stated.owners.add(owner);
  }

  remove(term: RelationTerm, owner: Owner): void {
    const stated = this.terms.get(term.key);
    stated?.owners.delete(owner);
    if (!stated || stated.owners.size > 0) return;
    this.terms.delete(term.key);
    for (const anchor of stated.anchors) removeFrom(this.byAnchor, anchor, stated);
  }

  ownersOf(term: RelationTerm): Iterable<Owner> {
    return this.terms.get(term.key)?.owners ?? [];
  }

  /** Returns the running terms that match this workload. */
  against(definition: Definition): RelationTerm[] {
    if (this.isEmpty) return [];
    const keys = ["workload", ...Object.keys(definition.spec.labels ?? {})];
    const found = new Set<RelationTerm>();
    for (const anchor of [ANY_LABELS, ...keys.map((key) => anchorOf(key, definition.label(key)))]) {
      for (const { term } of this.byAnchor.get(anchor) ?? []) if (selects(term.workloads, definition)) found.add(term);
    }
    return [...found];
  }
}
