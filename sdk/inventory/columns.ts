import type { Amount } from "../model/demand.js";
import { own } from "../model/dictionary.js";
import { hashText } from "../model/hash.js";
import type { Arena } from "./arena.js";
import type { Binding } from "./binding.js";
import { CardColumns } from "./card-columns.js";
import { ChangeLog } from "./change-log.js";
import { Column } from "./column.js";
import { IdleShapes } from "./idle-shapes.js";
import type { KnownNames } from "./known-names.js";
import type { NodeTable } from "./node-table.js";
import { NumaColumns } from "./numa-columns.js";

interface ResourceColumn {
  readonly resource: string;
  /** In this variant, a node that does not list the resource has an unlimited amount. */
  readonly optional: boolean;
  readonly column: Column;
}

/**
 * The columns hold every node's free capacity, as flat arrays in one memory. They are derived from the node table. So a
 * column is built when a request first names it, and all are dropped and built again when the fleet outgrows them.
 */
export class Columns {
  readonly arena: Arena;
  readonly nodes: NodeTable;
  readonly knownNames: KnownNames;
  /** Each array has this many slots, which is a multiple of the largest block. */
  readonly capacity: number;
  readonly changes: ChangeLog;
  private readonly resources = new Map<string, ResourceColumn[]>();
  private builtCards: CardColumns | undefined;
  private builtNuma: NumaColumns | undefined;
  private builtCpu: Column | undefined;
  private builtIdleShapes: IdleShapes | undefined;
  private builtIdHashes = 0;
  private zeros: Column | undefined;
  /** Most demands name the same resources in the same order, so the last columns of each position are kept. */
  private lastColumns: (ResourceColumn[] | undefined)[] = [];

  constructor(arena: Arena, nodes: NodeTable, knownNames: KnownNames, capacity: number) {
    arena.reset();
    this.arena = arena;
    this.nodes = nodes;
    this.knownNames = knownNames;
    this.capacity = capacity;
    this.changes = new ChangeLog(arena, capacity);
  }

  get cards(): CardColumns {
    this.builtCards ??= new CardColumns(this.arena, this.nodes, this.knownNames, this.capacity);
    return this.builtCards;
  }

  get numa(): NumaColumns {
    this.builtNuma ??= new NumaColumns(this.arena, this.nodes, this.capacity);
    return this.builtNuma;
  }

  get cpu(): Column {
    this.builtCpu ??= this.resource("cpu");
    return this.builtCpu;
  }

  get idleShapes(): IdleShapes {
    this.builtIdleShapes ??= new IdleShapes(this.arena, this.nodes, this.capacity);
    return this.builtIdleShapes;
  }

  /** This points to an i32 for each slot, which is the hash of its node's id. */
  get idHashes(): number {
    if (this.builtIdHashes === 0) {
      this.builtIdHashes = this.arena.allocate(4 * this.capacity);
      for (let slot = 0; slot < this.nodes.length; slot++) this.hashId(slot);
    }
    return this.builtIdHashes;
  }

  idHashAt(slot: number): number {
    // The first use of the array may grow the arena, so its view is read only afterwards.
    const address = this.idHashes;
    return this.arena.i32[(address >>> 2) + slot];
  }

  /** Grows the arena once for the columns of these resources, before they are built one by one. */
  expect(amounts: readonly Amount[]): void {
    const isNew = ({ resource }: Amount): boolean =>
      !this.resources.has(resource) && this.knownNames.resources.has(resource);
    this.arena.expect(16 * this.capacity * amounts.filter(isNew).length);
  }

  /** All the names that no node has share one column of zeros. */
  resource(resource: string, optional = false): Column {
    if (!this.knownNames.resources.has(resource)) {
      this.zeros ??= new Column(this.arena, this.capacity);
      return this.zeros;
    }
    const variants = this.resources.get(resource) ?? [];
    const known = variants.find((variant) => variant.optional === optional);
    if (known) return known.column;
    const built = { resource, optional, column: new Column(this.arena, this.capacity) };
    this.resources.set(resource, [...variants, built]);
    this.lastColumns = [];
    for (let slot = 0; slot < this.nodes.length; slot++) if (this.nodes.shapes[slot]) this.derive(built, slot);
    return built.column;
  }

  /** Derives the slot again after its node has changed. Returns false if these columns cannot hold the node. */
  resetNode(slot: number): boolean {
    this.changes.record(slot);
    if (!this.nodes.shapes[slot]) return true;
    this.builtIdleShapes?.update(slot);
    if (this.builtIdHashes !== 0) this.hashId(slot);
    for (const variants of this.resources.values()) for (const variant of variants) this.derive(variant, slot);
    return (this.builtCards?.resetNode(slot) ?? true) && (this.builtNuma?.resetNode(slot) ?? true);
  }

  /** Takes what the binding uses of its node (`sign` is 1), or gives it back (-1). */
  charge(binding: Binding, sign: number): void {
    const { slot } = binding;
    const { amounts } = binding.demand;
    const { lastColumns } = this;
    for (let index = 0; index < amounts.length; index++) {
      const { resource, units, optional } = amounts[index];
      if (lastColumns[index]?.[0].resource !== resource) lastColumns[index] = this.resources.get(resource);
      const variants = lastColumns[index];
      if (!variants || (optional && !Object.hasOwn(this.nodes.shape(slot).sizes, resource))) continue;
      for (const { column } of variants) column.setFree(slot, column.freeAt(slot) - sign * units);
    }
    this.builtCards?.charge(binding, sign);
    this.builtNuma?.charge(binding, sign);
    this.builtIdleShapes?.update(slot);
    this.changes.record(slot);
  }

  private hashId(slot: number): void {
    this.arena.i32[(this.builtIdHashes >>> 2) + slot] = hashText(this.nodes.ids[slot]);
  }

  private derive({ resource, optional, column }: ResourceColumn, slot: number): void {
    const size = own(this.nodes.shape(slot).sizes, resource);
    column.setSize(slot, size ?? (optional ? Number.POSITIVE_INFINITY : 0));
    for (let binding = this.nodes.firstBinding(slot); binding; binding = binding.next) {
      for (const amount of binding.demand.amounts) {
        if (amount.resource !== resource || (amount.optional && size === undefined)) continue;
        column.setFree(slot, column.freeAt(slot) - amount.units);
      }
    }
  }
}
