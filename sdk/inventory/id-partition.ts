import { countSlots, has, type Mask, setBit } from "./mask.js";
import type { NodeTable } from "./node-table.js";
import { type Partition, setBetweenByValue } from "./partition.js";

/** In the partition by id, each slot is a domain of its own, which the node table already indexes. */
export class IdPartition implements Partition {
  readonly covered: Mask;
  readonly isPerNode = true;
  private readonly nodes: NodeTable;

  constructor(nodes: NodeTable, inUse: Mask) {
    this.nodes = nodes;
    this.covered = inUse;
  }

  get domainCount(): number {
    return this.nodes.count + this.nodes.offeringCount;
  }

  keepCovered(): void {
    // Every node has an id.
  }

  domainCountIn(mask: Mask): number {
    return countSlots(mask);
  }

  domainAt(slot: number): number {
    return slot;
  }

  onlyMember(domain: number): number {
    return domain;
  }

  maskOf(): undefined {
    return undefined;
  }

  isAlone(): boolean {
    return true;
  }

  markDomain(domain: number, mask: Mask, on: boolean): void {
    setBit(mask, domain, on);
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

  setBetween(above: number, below: number, mask: Mask): void {
    setBetweenByValue(this, above, below, mask);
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
