// A running fleet as a bin packing that a search can change and undo. This model is simpler than the real rules, so a
// packing is only a proposal: `judge.ts` makes each of its moves under every rule.
import type { Binding } from "../../inventory/binding.js";
import { has, type Mask } from "../../inventory/mask.js";

/** Costs are whole numbers of this many to the unit of currency, so that sums are exact and ties are real. */
export const COST_SCALE = 1e9;

/** A relation on single nodes, such as anti-affinity by host. */
export interface NodeTerm {
  /** An item that states the term may join at most this many items that the term selects. */
  readonly maxOthers: number;
  /** A symmetric term also keeps the items that it selects away from those that state it. */
  readonly isSymmetric: boolean;
  /** No plan at all can break the term, so the lower bound may rely on it. */
  readonly isCertain: boolean;
}

/** An item is the tasks on one node that can only move together. */
export interface Item {
  readonly tasks: readonly Binding[];
  /** Items with the same demand share this array. */
  readonly size: readonly number[];
  /** The item could run on these nodes and offerings, for all that their own properties say. */
  readonly suitable: Mask;
  /** The search may move it to these. They are the suitable ones in the domains that its relations hold it to. */
  readonly allowed: Mask;
  /** Items that are held to the same domains have the same key. */
  readonly domainKey: string;
  readonly statedTerms: readonly NodeTerm[];
  readonly selectingTerms: readonly NodeTerm[];
  readonly isMovable: boolean;
  /** It is more than one part, so another plan might be able to split it. */
  readonly isBundle: boolean;
  readonly home: Bin;
  bin: Bin | undefined;
  /** This is roughly what running the item costs. It only guides the search. */
  value: number;
}

/** An existing node, or an offering. */
export interface NodeType {
  readonly slot: number;
  readonly isOffering: boolean;
  readonly cost: number;
  /** The node has this much for items, beside its daemons. */
  readonly capacity: readonly number[];
  /** Buying one takes this much of each of the problem's purchase limits. */
  readonly uses: readonly number[];
  /** The node adds this much towards each of the problem's `headroomNeeds`. */
  readonly supplies: readonly number[];
  /** This numbers its failure domain. */
  readonly domain: number;
}

export function fitsIn(size: readonly number[], room: readonly number[]): boolean {
  for (let dimension = 0; dimension < size.length; dimension++) if (size[dimension] > room[dimension]) return false;
  return true;
}

export class Bin {
  type: NodeType;
  readonly items: Item[] = [];
  readonly load: number[];
  readonly isRemovable: boolean;
  /** These items ran here before. */
  readonly residents: Item[] = [];
  /** This is its place in the packing's list, or -1 if it is removed. */
  position = -1;

  constructor(type: NodeType, isRemovable = true) {
    this.type = type;
    this.load = type.capacity.map(() => 0);
    this.isRemovable = isRemovable;
  }

  get isOpen(): boolean {
    return this.position >= 0;
  }

  /** Returns the mean share of its dimensions that is taken, or would be with one more item. */
  utilization(extra?: Item): number {
    const { capacity } = this.type;
    let sum = 0;
    for (let dimension = 0; dimension < capacity.length; dimension++) {
      if (capacity[dimension] > 0) sum += (this.load[dimension] + (extra?.size[dimension] ?? 0)) / capacity[dimension];
    }
    return sum / (capacity.length || 1);
  }

  accepts(item: Item): boolean {
    return this.hasRoomFor(item) && this.admits(item);
  }

  hasRoomFor({ size }: Item): boolean {
    const { capacity } = this.type;
    for (let dimension = 0; dimension < size.length; dimension++) {
      if (size[dimension] > 0 && this.load[dimension] + size[dimension] > capacity[dimension]) return false;
    }
    return true;
  }

  /** Says whether the rules allow the item here. That takes far longer than to measure the room. */
  admits(item: Item): boolean {
    return (item.home === this || has(item.allowed, this.type.slot)) && this.respectsTerms(item);
  }

  private respectsTerms({ statedTerms, selectingTerms }: Item): boolean {
    for (const term of statedTerms) {
      let others = 0;
      for (const other of this.items)
        if (other.selectingTerms.includes(term) && ++others > term.maxOthers) return false;
    }
    for (const term of selectingTerms) {
      const isOneSided = term.isSymmetric && !statedTerms.includes(term);
      if (isOneSided && this.items.some((other) => other.statedTerms.includes(term))) return false;
    }
    return true;
  }
}

export interface Problem {
  readonly items: readonly Item[];
  readonly existing: readonly Bin[];
  /** These can be bought, cheapest first. None of them is worse in every way than another. */
  readonly offerings: readonly NodeType[];
  /** The new nodes may use this much, such as a tier's nodes or a pool's cores. */
  readonly purchaseLimits: readonly number[];
  /** The nodes that remain must supply this much, which is how `headroom` is stated. */
  readonly headroomNeeds: readonly number[];
  readonly maxMoves: number;
}

/** There is one packing for a problem, since its items know their bins. A snapshot keeps a solution for later. */
export class Packing {
  readonly problem: Problem;
  readonly bins: Bin[] = [];
  cost = 0;
  moves = 0;
  /** This is the cost in each failure domain. */
  readonly domainCosts: number[] = [];
  private readonly limitsLeft: number[];
  private readonly supplies: number[];
  private journal: (() => void)[] = [];

  /** Starts as the fleet is. */
  constructor(problem: Problem) {
    this.problem = problem;
    this.limitsLeft = [...problem.purchaseLimits];
    this.supplies = problem.headroomNeeds.map(() => 0);
    for (const bin of problem.existing) this.open(bin);
    for (const item of problem.items) this.put(item, item.home);
    this.commit();
  }

  /** Measures how far the packing is from its `headroom` and `maxMoves`. It is 0 if it meets them. */
  get violation(): number {
    const { headroomNeeds, maxMoves } = this.problem;
    let sum = Math.max(0, this.moves - maxMoves);
    for (const [index, reserve] of headroomNeeds.entries())
      sum += Math.max(0, reserve - this.supplies[index]) / (reserve || 1);
    return sum;
  }

  /** Says whether the limits allow one more node of the type, or one in place of a node of another. */
  mayBuy({ uses }: NodeType, insteadOf?: NodeType): boolean {
    return uses.every((amount, index) => amount - (insteadOf?.uses[index] ?? 0) <= this.limitsLeft[index]);
  }

  /** Moves the item to the bin, or with no bin, takes it out. */
  put(item: Item, bin: Bin | undefined): void {
    const from = item.bin;
    if (from === bin) return;
    this.relocate(item, bin);
    this.journal.push(() => this.relocate(item, from));
  }

  open(bin: Bin): Bin {
    this.list(bin);
    this.journal.push(() => this.unlist(bin));
    return bin;
  }

  /** Removes the bin, and returns the items that it held. */
  close(bin: Bin): Item[] {
    const items = [...bin.items];
    for (const item of items.toReversed()) this.put(item, undefined);
    this.unlist(bin);
    this.journal.push(() => this.list(bin));
    return items;
  }

  /** Keeps a removed node after all, with the items that it had. */
  restore(bin: Bin): void {
    this.open(bin);
    for (const item of bin.residents) this.put(item, bin);
  }

  retype(bin: Bin, type: NodeType): void {
    const before = bin.type;
    if (type === before) return;
    this.setType(bin, type);
    this.journal.push(() => this.setType(bin, before));
  }

  commit(): void {
    this.journal = [];
  }

  /** Undoes every change since the last commit. */
  rollback(): void {
    for (let index = this.journal.length - 1; index >= 0; index--) this.journal[index]();
    this.commit();
  }

  /** Returns a function that brings back the present packing. */
  snapshot(): () => void {
    const saved = this.bins.map((bin) => ({ bin, type: bin.type, items: [...bin.items] }));
    return () => {
      for (const bin of this.bins.toReversed()) this.close(bin);
      for (const { bin, type, items } of saved) {
        bin.type = type;
        this.open(bin);
        for (const item of items) this.put(item, bin);
      }
      this.commit();
    };
  }

  private relocate(item: Item, to: Bin | undefined): void {
    const from = item.bin;
    if (from) {
      from.items.splice(from.items.lastIndexOf(item), 1);
      this.count(item, from, -1);
    }
    if (to) {
      to.items.push(item);
      this.count(item, to, 1);
    }
    item.bin = to;
  }

  private count({ size, home, tasks }: Item, bin: Bin, sign: number): void {
    for (let dimension = 0; dimension < size.length; dimension++) bin.load[dimension] += sign * size[dimension];
    if (bin !== home) this.moves += sign * tasks.length;
  }

  private list(bin: Bin): void {
    bin.position = this.bins.push(bin) - 1;
    this.charge(bin.type, 1);
  }

  private unlist(bin: Bin): void {
    const last = this.bins.pop() as Bin;
    if (last !== bin) this.bins[bin.position] = last;
    last.position = bin.position;
    bin.position = -1;
    this.charge(bin.type, -1);
  }

  private setType(bin: Bin, type: NodeType): void {
    this.charge(bin.type, -1);
    bin.type = type;
    this.charge(type, 1);
  }

  private charge({ cost, uses, supplies, domain }: NodeType, sign: number): void {
    this.cost += sign * cost;
    this.domainCosts[domain] = (this.domainCosts[domain] ?? 0) + sign * cost;
    for (let index = 0; index < uses.length; index++) this.limitsLeft[index] -= sign * uses[index];
    for (let index = 0; index < supplies.length; index++) this.supplies[index] += sign * supplies[index];
  }
}
