import { emptyMask, firstSlot, has, type Mask, overlaps, setBit, slotsOf, subtract, unite } from "./mask.js";
import type { NodeTable } from "./node-table.js";

/** A partition groups the slots by one trait, such as a label. Each value of the trait is a domain. */
export interface Partition {
  valueAt(slot: number): string | undefined;
  values(): Iterable<string>;
  /** These two set, or clear, the bits of a domain's members. */
  setBits(value: string, mask: Mask): void;
  clearBits(value: string, mask: Mask): void;
  /** The slots come in no particular order. */
  members(value: string): readonly number[];
  /** Returns the first member in listed order, or -1. */
  first(value: string): number;
  overlaps(value: string, mask: Mask): boolean;
  /** This mask has the slots that have any value. */
  readonly covered: Mask;
}

/** A small domain is a list and a large one a mask, whichever is smaller. */
interface Domain {
  size: number;
  members: number[] | Mask;
}

export class TraitPartition implements Partition {
  readonly valueAt: (slot: number) => string | undefined;
  readonly covered: Mask;
  private readonly domains = new Map<string, Domain>();
  private readonly capacity: number;

  constructor(nodes: NodeTable, capacity: number, valueAt: (slot: number) => string | undefined) {
    this.valueAt = valueAt;
    this.capacity = capacity;
    this.covered = emptyMask(capacity);
    for (let slot = 0; slot < nodes.length; slot++) if (nodes.shapes[slot]) this.add(slot);
  }

  values(): Iterable<string> {
    return this.domains.keys();
  }

  setBits(value: string, mask: Mask): void {
    const members = this.domains.get(value)?.members;
    if (Array.isArray(members)) for (const slot of members) setBit(mask, slot);
    else if (members) unite(mask, members);
  }

  clearBits(value: string, mask: Mask): void {
    const members = this.domains.get(value)?.members;
    if (Array.isArray(members)) for (const slot of members) setBit(mask, slot, false);
    else if (members) subtract(mask, members);
  }

  members(value: string): readonly number[] {
    const members = this.domains.get(value)?.members ?? [];
    return Array.isArray(members) ? members : slotsOf(members);
  }

  first(value: string): number {
    const members = this.domains.get(value)?.members;
    if (!members) return -1;
    return Array.isArray(members) ? members.reduce((a, b) => Math.min(a, b)) : firstSlot(members);
  }

  overlaps(value: string, mask: Mask): boolean {
    const members = this.domains.get(value)?.members ?? [];
    return Array.isArray(members) ? members.some((slot) => has(mask, slot)) : overlaps(members, mask);
  }

  add(slot: number): void {
    const value = this.valueAt(slot);
    if (value === undefined) return;
    setBit(this.covered, slot);
    const domain = this.domains.get(value);
    if (!domain) {
      this.domains.set(value, { size: 1, members: [slot] });
      return;
    }
    domain.size++;
    if (!Array.isArray(domain.members)) {
      setBit(domain.members, slot);
      return;
    }
    domain.members.push(slot);
    if (domain.size > this.capacity >>> 6) {
      const mask = emptyMask(this.capacity);
      this.setBits(value, mask);
      domain.members = mask;
    }
  }

  /** The slot must still hold its node. */
  remove(slot: number): void {
    const value = this.valueAt(slot);
    if (value === undefined) return;
    setBit(this.covered, slot, false);
    const domain = this.domains.get(value) as Domain;
    domain.size--;
    if (domain.size === 0) this.domains.delete(value);
    else if (Array.isArray(domain.members)) domain.members.splice(domain.members.lastIndexOf(slot), 1);
    else setBit(domain.members, slot, false);
  }
}

/** In the partition by id, each slot is a domain of its own, which the node table already indexes. */
export class IdPartition implements Partition {
  readonly covered: Mask;
  private readonly nodes: NodeTable;

  constructor(nodes: NodeTable, inUse: Mask) {
    this.nodes = nodes;
    this.covered = inUse;
  }

  valueAt(slot: number): string {
    return this.nodes.ids[slot];
  }

  values(): Iterable<string> {
    return this.nodes.ids.filter((_, slot) => this.nodes.shapes[slot]);
  }

  setBits(value: string, mask: Mask): void {
    const slot = this.first(value);
    if (slot >= 0) setBit(mask, slot);
  }

  clearBits(value: string, mask: Mask): void {
    const slot = this.first(value);
    if (slot >= 0) setBit(mask, slot, false);
  }

  members(value: string): readonly number[] {
    const slot = this.first(value);
    return slot < 0 ? [] : [slot];
  }

  first(value: string): number {
    return this.nodes.anySlotOf(value) ?? -1;
  }

  overlaps(value: string, mask: Mask): boolean {
    return this.members(value).some((slot) => has(mask, slot));
  }
}
