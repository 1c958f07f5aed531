import { adjustCount } from "../model/dictionary.js";
import { isIntegerText } from "../model/selector.js";
import {
  countSlots,
  emptyMask,
  firstSlot,
  forEachSlot,
  has,
  intersect,
  type Mask,
  overlaps,
  setBit,
  slotsOf,
  subtract,
  unite,
} from "./mask.js";
import type { NodeTable } from "./node-table.js";

/** A partition groups the slots by one trait, such as a label. Each value of the trait is a domain. */
export interface Partition {
  valueAt(slot: number): string | undefined;
  values(): Iterable<string>;
  /** These two set, or clear, the bits of a domain's members. */
  setBits(value: string, mask: Mask): void;
  clearBits(value: string, mask: Mask): void;
  /** Sets the bits of the nodes whose value is an integer strictly between these two. Past 2^53, values are rounded. */
  setBetween(above: number, below: number, mask: Mask): void;
  /** The slots come in no particular order. */
  members(value: string): readonly number[];
  /** Returns the first member in listed order, or -1. */
  first(value: string): number;
  overlaps(value: string, mask: Mask): boolean;
  /** This mask has the slots that have any value. */
  readonly covered: Mask;
  /** Clears the nodes that have no value. */
  keepCovered(mask: Mask): void;
  readonly domainCount: number;
  /** Whether each domain has one node, as hosts mostly do. That also holds for a label that no node has. */
  readonly isPerNode: boolean;
  /** Counts the domains that have a member in the mask, which must hold only covered slots. */
  domainCountIn(mask: Mask): number;
  /** Returns the number of the node's domain, or -1. Numbers hold until a node is changed or removed. */
  domainAt(slot: number): number;
  /** Tells whether the node is known to be the only one in its domain. */
  isAlone(slot: number): boolean;
  /** Returns the slot of a domain that is known to have one node, or -1. */
  onlyMember(domain: number): number;
  /** Returns the members of the domain that has this number, if there are so many that they are kept as a mask. */
  maskOf(domain: number): Mask | undefined;
  /** Sets or clears the bits of the members of the domain that has this number. */
  markDomain(domain: number, mask: Mask, on: boolean): void;
}

function integerOf(value: string | undefined): number {
  if (value === undefined || !isIntegerText(value)) return Number.NaN;
  return Math.max(-Number.MAX_VALUE, Math.min(Number(value), Number.MAX_VALUE));
}

export function setBetweenByValue(partition: Partition, above: number, below: number, mask: Mask): void {
  for (const value of partition.values()) {
    const integer = integerOf(value);
    if (integer > above && integer < below) partition.setBits(value, mask);
  }
}

/** Reading one value as a number costs as much as comparing this many slots. */
const SLOTS_PER_VALUE = 64;

/** A small domain is a list and a large one a mask, whichever is smaller. */
interface Domain {
  readonly number: number;
  size: number;
  members: number[] | Mask;
}

export class TraitPartition implements Partition {
  readonly valueAt: (slot: number) => string | undefined;
  readonly covered: Mask;
  /** This counts the domains made so far, including those that have emptied. */
  domainsMade = 0;
  private readonly domains = new Map<string, Domain>();
  private readonly byNumber: Domain[] = [];
  /** For a domain of one node, such as a host, this is its slot, and else -1. It saves reading the domain's record. */
  private readonly onlyMembers: number[] = [];
  private readonly freeNumbers: number[] = [];
  private readonly capacity: number;
  private coveredCount = 0;
  private uncoveredCount = 0;
  /** This holds each slot's domain number. Only topologies need it, so it is built on first use. */
  private numbers: Int32Array | undefined;
  /** This holds each slot's value as a number, or NaN. It is built when many values are first compared. */
  private integers: Float64Array | undefined;

  /** If `holders` is given, no other slot has a value. */
  constructor(nodes: NodeTable, capacity: number, valueAt: Partition["valueAt"], holders?: readonly number[]) {
    this.valueAt = valueAt;
    this.capacity = capacity;
    this.covered = emptyMask(capacity);
    if (holders) {
      this.uncoveredCount = nodes.length - nodes.gaps - holders.length;
      for (const slot of holders) this.add(slot);
    } else for (let slot = 0; slot < nodes.length; slot++) if (nodes.shapes[slot]) this.add(slot);
  }

  get domainCount(): number {
    return this.domains.size;
  }

  get isPerNode(): boolean {
    return this.domains.size === this.coveredCount;
  }

  values(): Iterable<string> {
    return this.domains.keys();
  }

  setBits(value: string, mask: Mask): void {
    const domain = this.domains.get(value);
    if (domain) this.markDomain(domain.number, mask, true);
  }

  clearBits(value: string, mask: Mask): void {
    const domain = this.domains.get(value);
    if (domain) this.markDomain(domain.number, mask, false);
  }

  setBetween(above: number, below: number, mask: Mask): void {
    if (this.domains.size * SLOTS_PER_VALUE < this.capacity) {
      setBetweenByValue(this, above, below, mask);
      return;
    }
    this.integers ??= this.readIntegers();
    const { integers } = this;
    for (let word = 0; word < mask.length; word++) {
      let bits = 0;
      for (let bit = 0; bit < 32; bit++) {
        const integer = integers[32 * word + bit];
        bits |= (+(integer > above) & +(integer < below)) << bit;
      }
      mask[word] |= bits;
    }
  }

  keepCovered(mask: Mask): void {
    if (this.uncoveredCount > 0) intersect(mask, this.covered);
  }

  domainCountIn(mask: Mask): number {
    if (this.isPerNode) return countSlots(mask);
    const outside = subtract(this.covered.slice(), mask);
    // The work is in proportion to the domains or to the nodes outside, whichever are fewer.
    if (this.domains.size < countSlots(outside))
      return [...this.values()].filter((value) => this.overlaps(value, mask)).length;
    const missing = new Map<number, number>();
    let count = this.domains.size;
    forEachSlot(outside, (slot) => {
      const domain = this.domainAt(slot);
      if (adjustCount(missing, domain, 1) === this.byNumber[domain].size) count--;
    });
    return count;
  }

  domainAt(slot: number): number {
    this.numbers ??= this.numberSlots();
    return this.numbers[slot];
  }

  onlyMember(domain: number): number {
    return this.onlyMembers[domain];
  }

  maskOf(domain: number): Mask | undefined {
    const { members } = this.byNumber[domain];
    return Array.isArray(members) ? undefined : members;
  }

  isAlone(slot: number): boolean {
    const domain = this.domainAt(slot);
    return domain >= 0 && this.onlyMembers[domain] === slot;
  }

  markDomain(domain: number, mask: Mask, on: boolean): void {
    if (this.onlyMembers[domain] >= 0) {
      setBit(mask, this.onlyMembers[domain], on);
      return;
    }
    const { members } = this.byNumber[domain];
    if (Array.isArray(members)) for (const slot of members) setBit(mask, slot, on);
    else if (on) unite(mask, members);
    else subtract(mask, members);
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
    if (value === undefined) {
      this.uncoveredCount++;
      return;
    }
    setBit(this.covered, slot);
    this.coveredCount++;
    const domain = this.domains.get(value);
    const number = domain?.number ?? this.freeNumbers.pop() ?? this.byNumber.length;
    if (this.numbers) this.numbers[slot] = number;
    if (this.integers) this.integers[slot] = integerOf(value);
    this.onlyMembers[number] = domain ? -1 : slot;
    if (!domain) {
      this.byNumber[number] = { number, size: 1, members: [slot] };
      this.domains.set(value, this.byNumber[number]);
      this.domainsMade++;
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
    if (value === undefined) {
      this.uncoveredCount--;
      return;
    }
    setBit(this.covered, slot, false);
    this.coveredCount--;
    if (this.numbers) this.numbers[slot] = -1;
    if (this.integers) this.integers[slot] = Number.NaN;
    const domain = this.domains.get(value) as Domain;
    domain.size--;
    if (domain.size === 0) {
      this.domains.delete(value);
      this.freeNumbers.push(domain.number);
    } else if (Array.isArray(domain.members)) domain.members.splice(domain.members.lastIndexOf(slot), 1);
    else setBit(domain.members, slot, false);
  }

  private readIntegers(): Float64Array {
    const integers = new Float64Array(this.capacity).fill(Number.NaN);
    forEachSlot(this.covered, (slot) => {
      integers[slot] = integerOf(this.valueAt(slot));
    });
    return integers;
  }

  private numberSlots(): Int32Array {
    const numbers = new Int32Array(this.capacity).fill(-1);
    for (const [value, { number }] of this.domains) for (const slot of this.members(value)) numbers[slot] = number;
    return numbers;
  }
}
