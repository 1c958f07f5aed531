import { BoundedCache } from "../model/bounded-cache.js";
import type { Shape } from "../model/shape.js";
import { isDerivable } from "./derived-labels.js";
import { IdPartition } from "./id-partition.js";
import { emptyMask, forEachSlot, type Mask, setBit } from "./mask.js";
import type { NodeTable } from "./node-table.js";
import { type Partition, TraitPartition } from "./partition.js";

/** A trait is a way to group nodes by their shape. Traits with the same name are the same trait. */
export interface Trait {
  readonly name: string;
  read(shape: Shape): string | undefined;
}

/** Each partition costs up to 8 bytes a node and is kept up with every node change, so their number is bounded. */
const MAX_PARTITIONS = 256;
const MAX_SPARE_MASKS = 32;
/** Listing the nodes that have each label costs about as much as this many passes that look for one label. */
const PASSES_BEFORE_LISTING = 32;

/** Finds nodes by label or trait without visiting them. A partition is built when it is first asked for. */
export class NodeIndex {
  /** This mask has the real nodes and the offerings. */
  readonly inUse: Mask;
  /** This mask has the real nodes only. */
  readonly real: Mask;
  private readonly nodes: NodeTable;
  private readonly capacity: number;
  private readonly byId: Partition;
  private readonly labels = new BoundedCache<string, TraitPartition>({ limit: MAX_PARTITIONS });
  private readonly traits = new BoundedCache<string, TraitPartition>({ limit: MAX_PARTITIONS });
  private readonly spareMasks: Mask[] = [];
  /** This lists the slots that state each label key. Only a fleet that is asked for many keys needs it. */
  private holders: Map<string, number[]> | undefined;
  private labelPasses = 0;

  constructor(nodes: NodeTable, capacity: number) {
    this.nodes = nodes;
    this.capacity = capacity;
    this.inUse = emptyMask(capacity);
    this.real = emptyMask(capacity);
    this.byId = new IdPartition(nodes, this.inUse);
    for (let slot = 0; slot < nodes.length; slot++) if (nodes.shapes[slot]) this.mark(slot, true);
  }

  /** The partition is valid until a node changes. */
  byLabel(key: string): Partition {
    if (key === "node") return this.byId;
    return (
      this.labels.get(key) ?? this.build(this.labels, key, (slot) => this.nodes.label(slot, key), this.holdersOf(key))
    );
  }

  /** Splits the domains of one label by another. A value is the JSON of the pair. */
  byLabelWithin(key: string, outer: string): Partition {
    const name = `${key}\0${outer}`;
    const valueAt = (slot: number): string | undefined => {
      const value = this.nodes.label(slot, key);
      return value === undefined ? undefined : JSON.stringify([value, this.nodes.label(slot, outer)]);
    };
    return this.traits.get(name) ?? this.build(this.traits, name, valueAt);
  }

  byTrait(trait: Trait): TraitPartition {
    const known = this.traits.get(trait.name);
    if (known) return known;
    let lastShape: Shape | undefined;
    let lastValue: string | undefined;
    return this.build(this.traits, trait.name, (slot) => {
      const shape = this.nodes.shape(slot);
      if (shape !== lastShape) [lastShape, lastValue] = [shape, trait.read(shape)];
      return lastValue;
    });
  }

  /** Returns a copy of the mask, to be given back. Allocating one costs more than most decisions do. */
  borrowCopy(mask: Mask): Mask {
    const copy = this.spareMasks.pop() ?? emptyMask(this.capacity);
    copy.set(mask);
    return copy;
  }

  giveBack(mask: Mask): void {
    if (this.spareMasks.length < MAX_SPARE_MASKS) this.spareMasks.push(mask);
  }

  add(slot: number): void {
    this.mark(slot, true);
    for (const partitions of [this.labels, this.traits]) for (const [, partition] of partitions) partition.add(slot);
  }

  remove(slot: number): void {
    this.mark(slot, false);
    for (const partitions of [this.labels, this.traits]) for (const [, partition] of partitions) partition.remove(slot);
  }

  private mark(slot: number, on: boolean): void {
    this.holders = undefined;
    this.labelPasses = 0;
    setBit(this.inUse, slot, on);
    if (slot >= this.nodes.offeringCount) setBit(this.real, slot, on);
  }

  /** Returns the slots that have the label, or undefined if every node must be asked. */
  private holdersOf(key: string): readonly number[] | undefined {
    if (isDerivable(key) || ++this.labelPasses < PASSES_BEFORE_LISTING) return undefined;
    this.holders ??= this.listHolders();
    return this.holders.get(key) ?? [];
  }

  private listHolders(): Map<string, number[]> {
    const holders = new Map<string, number[]>();
    forEachSlot(this.inUse, (slot) => {
      for (const key of this.nodes.statedKeys(slot)) {
        const slots = holders.get(key);
        if (slots) slots.push(slot);
        else holders.set(key, [slot]);
      }
    });
    return holders;
  }

  private build(
    partitions: BoundedCache<string, TraitPartition>,
    name: string,
    valueAt: Partition["valueAt"],
    holders?: readonly number[],
  ): TraitPartition {
    return partitions.set(name, new TraitPartition(this.nodes, this.capacity, valueAt, holders));
  }
}
