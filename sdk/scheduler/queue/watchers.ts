// Finds the classes of waiting jobs that a change to one job concerns, without visiting the others.
import type { Definition } from "../../model/definition.js";
import { Multimap } from "../../model/multimap.js";
import type { Matcher } from "../../model/selector.js";
import { SelectorIndex } from "../../model/selector-index.js";
import type { ClassRecord } from "./records.js";

interface Watch<V> {
  readonly jobs: V;
  readonly workloads: Matcher;
}

interface Subjects<V> {
  readonly account: string | undefined;
  readonly selectors: readonly Watch<V>[];
}

export class Watchers<V extends object> {
  private readonly subjects = new Map<V, Subjects<V>>();
  private readonly byAccount = new Multimap<string | undefined, V>();
  private readonly bySelector = new SelectorIndex<Watch<V>>();

  /** Has the class watch what its record says, and nothing else. */
  follow(jobs: V, { waitsFor, isAsleep, unmatched }: ClassRecord, { spec, relations }: Definition): void {
    this.forget(jobs);
    const awaitsAccount = isAsleep && waitsFor === "quota";
    if (!awaitsAccount && !unmatched) return;
    const selectors = [...(relations?.with ?? []), ...(relations?.spread ?? [])].flatMap(({ workloads }) =>
      workloads && unmatched?.includes(workloads.key) ? { jobs, workloads } : [],
    );
    this.subjects.set(jobs, { account: spec.account, selectors });
    if (awaitsAccount) this.byAccount.add(spec.account, jobs);
    for (const watch of selectors) this.bySelector.add(watch);
  }

  forget(jobs: V): void {
    const subjects = this.subjects.size > 0 ? this.subjects.get(jobs) : undefined;
    if (!subjects) return;
    this.subjects.delete(jobs);
    this.byAccount.delete(subjects.account, jobs);
    for (const watch of subjects.selectors) this.bySelector.remove(watch);
  }

  /** Returns the classes that sleep until the workload's account changes. */
  ofAccount({ spec }: Definition): V[] {
    return this.byAccount.isEmpty ? [] : [...this.byAccount.get(spec.account)];
  }

  /** Returns the classes that have an unmatched selector which the workload matches. */
  selecting(definition: Definition): V[] {
    if (this.subjects.size === 0) return [];
    const watches = this.bySelector.selecting(definition.labelKeys, (key) => definition.label(key));
    return watches.map(({ jobs }) => jobs);
  }
}
