import { selects } from "../inventory/label-index.js";
import type { ActiveWorkload, Running } from "../inventory/running.js";
import type { Definition } from "../model/definition.js";
import type { Matcher } from "../model/selector.js";

/** The running workloads that a relation is about. */
export interface Population {
  /** Populations with the same key have the same members. */
  readonly key: string;
  includes(definition: Definition): boolean;
  /** Returns every member, and perhaps some workloads that `includes` rejects. */
  candidates(running: Running): Iterable<ActiveWorkload>;
}

export function matching(matcher: Matcher): Population {
  return {
    key: matcher.key,
    includes: (definition) => selects(matcher, definition),
    candidates: (running) => running.byLabels.candidates(matcher),
  };
}

export function ownReplicas({ id }: Definition): Population {
  return {
    key: `=${id}`,
    includes: (definition) => definition.id === id,
    candidates: (running) => [running.get(id) ?? []].flat(),
  };
}
