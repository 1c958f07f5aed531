// A policy hands its own data to its Wasm twin as records, which `layout.ts` describes.
import type { Arena } from "../inventory/arena.js";
import type { FieldTypes, RecordLayout } from "./layout.js";

export type LookupTable = Int32Array | Float32Array | Float64Array;

/** An address field may be given a table. The table is then copied into the arena, once for all records. */
export type FieldValues<Fields extends FieldTypes> = {
  readonly [Name in keyof Fields]: Fields[Name] extends "address" ? number | LookupTable : number;
};

export interface ParameterRecord {
  readonly layout: RecordLayout;
  readonly values: Readonly<Record<string, number | LookupTable>>;
}

/** Pairs a layout with its values. The call does not compile if a field is missing. */
export function parameterRecord<Fields extends FieldTypes>(
  layout: RecordLayout<Fields>,
  values: NoInfer<FieldValues<Fields>>,
): ParameterRecord {
  return { layout, values };
}

/** Writes records into the arena, and holds the memory that they take until `clear`. */
export class ParameterStore {
  bytes = 0;
  private readonly arena: Arena;
  private readonly tables = new Map<LookupTable, number>();
  private allocations: { address: number; bytes: number }[] = [];

  constructor(arena: Arena) {
    this.arena = arena;
  }

  /** Writes the records one after another, and returns the address of the first. */
  write(records: readonly ParameterRecord[]): number {
    const start = this.allocate(records.reduce((sum, { layout }) => sum + layout.bytes, 0));
    let address = start;
    for (const record of records) {
      this.writeAt(address, record);
      address += record.layout.bytes;
    }
    return start;
  }

  clear(): void {
    for (const { address, bytes } of this.allocations) this.arena.release(address, bytes);
    this.allocations = [];
    this.tables.clear();
    this.bytes = 0;
  }

  private writeAt(address: number, { layout, values }: ParameterRecord): void {
    for (const name in layout.fields) {
      const type = layout.fields[name];
      const given = values[name];
      // Copying a table may grow the arena, so its views are read only afterwards.
      const value = typeof given === "number" ? given : this.addressOf(given);
      const viewName = type === "address" ? "i32" : type;
      const view = this.arena[viewName];
      const indexes: Readonly<Record<string, number>> = layout[viewName];
      view[address / view.BYTES_PER_ELEMENT + indexes[name]] = value;
    }
  }

  private addressOf(table: LookupTable): number {
    let address = this.tables.get(table);
    if (address === undefined) {
      address = this.allocate(table.byteLength);
      this.arena.i32.set(new Int32Array(table.buffer, table.byteOffset, table.byteLength / 4), address >>> 2);
      this.tables.set(table, address);
    }
    return address;
  }

  /** The arena reuses a released block only for the same size, so sizes are rounded up to a power of two. */
  private allocate(minBytes: number): number {
    const bytes = 2 ** (32 - Math.clz32(Math.max(minBytes, 64) - 1));
    const address = this.arena.allocate(bytes);
    this.allocations.push({ address, bytes });
    this.bytes += bytes;
    return address;
  }
}
