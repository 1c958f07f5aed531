// `binpack` takes the node that would have least left, and `spread` the one that would have most.
import { KERNEL_POLICY } from "../engine/layout.js";
import type { Query } from "../engine/query.js";
import type { Scorer } from "../engine/scorer.js";
import { put } from "../model/dictionary.js";

function packing(key: "binpack" | "spread", sign: number): Scorer {
  return {
    key,
    kernelPolicy: KERNEL_POLICY[key],
    prefersCardless: true,

    cost(query: Query, slot: number): number {
      let left = 0;
      for (const term of query.scored) left = Math.fround(left + query.fractionLeft(term, slot));
      return sign * left;
    },

    terms(query: Query, slot: number): Record<string, number> {
      const scores: Record<string, number> = {};
      for (const term of query.scored) {
        // An optional resource is unlimited on a node that does not list it, and is not scored there.
        if (!Number.isFinite(query.freeAt(term, slot))) continue;
        put(scores, term.resource ?? "gpu", 0 - sign * query.fractionLeft(term, slot));
      }
      return scores;
    },
  };
}

export const binpack = packing("binpack", 1);
export const spread = packing("spread", -1);
