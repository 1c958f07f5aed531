// What is free in every NUMA domain. Only a binding that names a domain is charged here.
import { own } from "../model/dictionary.js";
import { LIMITS } from "../model/limits.js";
import type { Arena } from "./arena.js";
import type { Binding } from "./binding.js";
import type { CardColumns } from "./card-columns.js";
import { IDLE_CARD } from "./card-use.js";
import { LARGEST_LANE } from "./column.js";
import type { NodeTable } from "./node-table.js";

/** This holds one resource for all domains, in two arrays that are given by their addresses. */
export interface NumaColumn {
  /** This array (f64) holds what is free in each domain. It is infinity where the resource is the whole node's. */
  readonly free: number;
  /** This array (f32) holds, for each slot, the most that one of its domains has free. The SIMD screen reads it. */
  readonly mostFree: number;
}

/** This is scratch space for counting one node's idle cards by their `cardNuma`, which is 0 for those that go with any. */
const idleByNuma = new Int32Array(LIMITS.numaDomains + 1);

/** A node's domains lie side by side in the arrays: domain `n` of a slot is at `firstOf(slot) + n`. */
export class NumaColumns {
  // These are the addresses of an i32 for each slot. A node that lists no domains has a count of 0.
  readonly firstDomain: number;
  readonly domainCount: number;
  private readonly arena: Arena;
  private readonly nodes: NodeTable;
  private readonly slots: number;
  private readonly capacity: number;
  private readonly resources = new Map<string, NumaColumn>();
  private idleCards: { readonly address: number; readonly cards: CardColumns } | undefined;
  private length = 0;

  constructor(arena: Arena, nodes: NodeTable, slots: number) {
    this.arena = arena;
    this.nodes = nodes;
    this.slots = slots;
    const domains = nodes.shapes.reduce((sum, shape) => sum + (shape?.numa.length ?? 0), 0);
    this.capacity = domains + (domains >>> 4) + 256;
    this.firstDomain = arena.allocate(4 * slots);
    this.domainCount = arena.allocate(4 * slots);
    this.forEachNode((slot) => this.resetNode(slot));
  }

  firstOf(slot: number): number {
    return this.arena.i32[(this.firstDomain >>> 2) + slot];
  }

  countOf(slot: number): number {
    return this.arena.i32[(this.domainCount >>> 2) + slot];
  }

  /** The result is negative where the domain is over-committed. */
  freeAt({ free }: NumaColumn, slot: number, domain: number): number {
    return this.arena.f64[(free >>> 3) + this.firstOf(slot) + domain];
  }

  /** A column is built on first use. */
  resource(name: string): NumaColumn {
    const known = this.resources.get(name);
    if (known) return known;
    const column = { free: this.arena.allocate(8 * this.capacity), mostFree: this.arena.allocate(4 * this.slots) };
    this.resources.set(name, column);
    this.forEachNode((slot) => {
      this.resetResource(slot, name, column);
      for (let binding = this.nodes.firstBinding(slot); binding; binding = binding.next) {
        const { aligned, amounts } = binding.demand;
        for (const { resource, units } of aligned ?? amounts) if (resource === name) this.take(binding, units, column);
      }
    });
    return column;
  }

  /** Returns the address of an f32 for each slot: the most idle cards that one of its domains can use. */
  mostIdleCards(cards: CardColumns): number {
    if (!this.idleCards) {
      this.idleCards = { address: this.arena.allocate(4 * this.slots), cards };
      this.forEachNode((slot) => this.summarizeCards(slot));
    }
    return this.idleCards.address;
  }

  /** Gives the slot the domains of its shape, all empty. Returns false if the arrays cannot hold them. */
  resetNode(slot: number): boolean {
    const { length } = this.nodes.shape(slot).numa;
    const { i32 } = this.arena;
    if (length > this.countOf(slot)) {
      if (this.length + length > this.capacity) return false;
      i32[(this.firstDomain >>> 2) + slot] = this.length;
      this.length += length;
    }
    i32[(this.domainCount >>> 2) + slot] = length;
    for (const [name, column] of this.resources) this.resetResource(slot, name, column);
    this.summarizeCards(slot);
    return true;
  }

  /** Takes what the binding uses of its domain (`sign` is 1), or gives it back (-1). Its cards must be charged first. */
  charge(binding: Binding, sign: number): void {
    if (binding.cards.length > 0) this.summarizeCards(binding.slot);
    if (binding.devices.numa === undefined) return;
    const { aligned, amounts } = binding.demand;
    for (const { resource, units } of aligned ?? amounts) {
      const column = this.resources.get(resource);
      if (column) this.take(binding, sign * units, column);
    }
  }

  private forEachNode(visit: (slot: number) => void): void {
    for (let slot = 0; slot < this.nodes.length; slot++) if (this.nodes.shapes[slot]) visit(slot);
  }

  private resetResource(slot: number, name: string, column: NumaColumn): void {
    const first = (column.free >>> 3) + this.firstOf(slot);
    this.nodes.shape(slot).numa.forEach((sizes, domain) => {
      this.arena.f64[first + domain] = own(sizes, name) ?? Number.POSITIVE_INFINITY;
    });
    this.summarize(slot, column);
  }

  private take({ slot, devices: { numa } }: Binding, units: number, column: NumaColumn): void {
    // A reservation may outlive the domain that it names.
    if (numa === undefined || numa >= this.countOf(slot)) return;
    this.arena.f64[(column.free >>> 3) + this.firstOf(slot) + numa] -= units;
    this.summarize(slot, column);
  }

  private summarize(slot: number, column: NumaColumn): void {
    const count = this.countOf(slot);
    let most = count === 0 ? LARGEST_LANE : 0;
    for (let domain = 0; domain < count; domain++) most = Math.max(most, this.freeAt(column, slot, domain));
    this.arena.f32[(column.mostFree >>> 2) + slot] = Math.min(most, LARGEST_LANE);
  }

  private summarizeCards(slot: number): void {
    if (!this.idleCards) return;
    const { address, cards } = this.idleCards;
    const { i32, f32 } = this.arena;
    const first = cards.firstOf(slot);
    const availability = (cards.addresses.cardAvailability >>> 2) + first;
    const numa = (cards.addresses.cardNuma >>> 2) + first;
    const domains = this.countOf(slot);
    const count = cards.countOf(slot);
    for (let entry = 0; entry <= domains; entry++) idleByNuma[entry] = 0;
    let most = 0;
    for (let number = 0; number < count; number++) {
      if (i32[availability + number] !== IDLE_CARD) continue;
      const entry = domains > 0 ? i32[numa + number] : 0;
      idleByNuma[entry]++;
      if (entry > 0 && idleByNuma[entry] > most) most = idleByNuma[entry];
    }
    f32[(address >>> 2) + slot] = most + idleByNuma[0];
  }
}
