// A shard is a range of slots that another thread scans. This is the message that asks it to.
// A column is identified by its address in the memory of the fleet's own thread.
import type { Term } from "../query.js";

export interface ShardQuery {
  readonly kernelPolicy: number;
  readonly terms: readonly Pick<Term, "amount" | "free" | "inverse">[];
  /** This is a position in the request's `masks`. */
  readonly mask: number;
}

/** Every array covers only the shard's own slots, numbered from 0. */
export interface ShardRequest {
  /** If this is set, the shard must drop its columns, and has this many slots from now on. */
  readonly reset: number | undefined;
  readonly newColumns: ReadonlyMap<number, Float32Array>;
  /** These slots have changed since the last request. */
  readonly changedSlots: Int32Array;
  /** For each column that the shard has already, these are the present values of the changed slots. */
  readonly changedValues: ReadonlyMap<number, Float32Array>;
  readonly masks: readonly Int32Array[];
  readonly blockShift: number;
  readonly queries: readonly ShardQuery[];
}
