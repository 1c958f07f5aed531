import type { Columns } from "../inventory/columns.js";
import type { Demand } from "../model/demand.js";
import type { ParameterRecord } from "./parameters.js";
import type { Query } from "./query.js";

/** A scorer is a policy as the engine sees it. It does not change. Its Wasm twin is in `assembly/policies/`. */
export interface Scorer {
  /** Scorers with equal keys give the same costs, and so share cached searches. */
  readonly key: string;
  /** This is its number in `KERNEL_POLICY`. */
  readonly kernelPolicy: number;
  /** If true, a request without `gpu` gets a node without cards whenever one fits. */
  readonly prefersCardless: boolean;
  /** Scorers of one key may differ in this i32 alone. They then share their queries, but no search results. */
  readonly salt?: number;
  /** Gives the records that its twin reads. The packing policies need none. */
  parameters?(columns: Columns, demand: Demand): ParameterRecord[];
  /** Gives the cost of a node that fits, as a 32-bit float that depends on that node's state alone. The lowest wins. */
  cost(query: Query, slot: number): number;
  /** Breaks the cost down for an explanation. The signs are those of scores, so higher is better. */
  terms(query: Query, slot: number): Record<string, number>;
  /**
   * States the policy's preference among the cards of a node that fit, which are given by number. It returns a cost
   * for each, and the allocator takes the cheapest. Where it is absent or returns nothing, the tightest are taken.
   */
  cardCosts?(query: Query, slot: number, fitting: readonly number[]): number[] | undefined;
}
