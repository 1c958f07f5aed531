import { ChangeCursor } from "../../inventory/change-log.js";
import type { Mask } from "../../inventory/mask.js";
import type { Query } from "../query.js";
import type { ShardRequest } from "./protocol.js";

/** A scan computes the bounds of one query over one set of candidate nodes. */
export interface Scan {
  readonly query: Query;
  readonly candidates: { readonly key: string; readonly mask: Mask };
}

/** One shard's share of some scans: the slots from `start` up to, but not including, `end`. */
export interface ShardScans {
  readonly scans: readonly Scan[];
  readonly start: number;
  readonly end: number;
}

/** Writes the requests for one `ShardScanner`. It tracks the columns that the scanner has, and sends only changes. */
export class ShardEncoder {
  private readonly sent = new Set<number>();
  private readonly cursor = new ChangeCursor();

  encode({ scans, start, end }: ShardScans): ShardRequest {
    const { columns, blockShift } = scans[0].query;
    const { f32 } = columns.arena;
    const changed = this.cursor.advance(columns.changes);
    if (!changed) this.sent.clear();
    const changedSlots = Int32Array.from(
      changed?.filter((slot) => slot >= start && slot < end) ?? [],
      (slot) => slot - start,
    );
    const changedValues = new Map(
      [...this.sent].map((column) => [
        column,
        Float32Array.from(changedSlots, (slot) => f32[(column >>> 2) + start + slot]),
      ]),
    );

    const newColumns = new Map<number, Float32Array>();
    const positions = new Map<Mask, number>();
    const queries = scans.map(({ query: { scorer, terms }, candidates: { mask } }) => {
      for (const column of terms.flatMap(({ free, inverse }) => [free, inverse])) {
        if (column === 0 || this.sent.has(column)) continue;
        this.sent.add(column);
        newColumns.set(column, f32.slice((column >>> 2) + start, (column >>> 2) + end));
      }
      if (!positions.has(mask)) positions.set(mask, positions.size);
      return { kernelPolicy: scorer.kernelPolicy, terms, mask: positions.get(mask) as number };
    });
    const masks = [...positions.keys()].map((mask) => mask.slice(start >>> 5, end >>> 5));
    return {
      reset: changed ? undefined : end - start,
      newColumns,
      changedSlots,
      changedValues,
      masks,
      blockShift,
      queries,
    };
  }
}
