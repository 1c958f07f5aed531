import { selects } from "../inventory/label-index.js";
import type { ActiveWorkload, Running } from "../inventory/running.js";
import { keepingLast } from "../model/bounded-cache.js";
import type { Definition } from "../model/definition.js";
import type { Matcher } from "../model/selector.js";

/** The running workloads that a relation is about. */
export interface Population {
  /** Populations of the same kind and key have the same members. The two are not joined, to save hashing new text. */
  readonly kind: "selected" | "own" | "stating" | "port";
  readonly key: string;
  includes(definition: Definition): boolean;
  /** Returns every member, and perhaps some workloads that `includes` rejects. */
  candidates(running: Running): Iterable<ActiveWorkload>;
}

class Selected implements Population {
  readonly kind = "selected";
  readonly key: string;
  private readonly matcher: Matcher;

  constructor(matcher: Matcher) {
    this.key = matcher.key;
    this.matcher = matcher;
  }

  includes(definition: Definition): boolean {
    return selects(this.matcher, definition);
  }

  candidates(running: Running): Iterable<ActiveWorkload> {
    return running.byLabels.candidates(this.matcher);
  }
}

class OwnReplicas implements Population {
  readonly kind = "own";
  readonly key: string;

  constructor(id: string) {
    this.key = id;
  }

  includes({ id }: Definition): boolean {
    return id === this.key;
  }

  candidates(running: Running): Iterable<ActiveWorkload> {
    const active = running.get(this.key);
    return active ? [active] : [];
  }
}

// Every replica of a workload asks for the same populations, so the last of each kind is kept.
export const matching: (matcher: Matcher) => Population = keepingLast((matcher) => new Selected(matcher));
const withId = keepingLast((id: string) => new OwnReplicas(id));

export function ownReplicas({ id }: Definition): Population {
  return withId(id);
}
