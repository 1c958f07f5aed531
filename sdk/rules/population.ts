import { selects } from "../inventory/label-index.js";
import type { ActiveWorkload, Running } from "../inventory/running.js";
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

export function matching(matcher: Matcher): Population {
  return {
    kind: "selected",
    key: matcher.key,
    includes: (definition) => selects(matcher, definition),
    candidates: (running) => running.byLabels.candidates(matcher),
  };
}

export function ownReplicas({ id }: Definition): Population {
  return {
    kind: "own",
    key: id,
    includes: (definition) => definition.id === id,
    candidates: (running) => {
      const active = running.get(id);
      return active ? [active] : [];
    },
  };
}
