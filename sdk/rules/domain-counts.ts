import type { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { has, type Mask, setBit } from "../inventory/mask.js";
import { RECENT_EVENTS } from "../inventory/running.js";
import { BoundedCache } from "../model/bounded-cache.js";
import { adjustCount } from "../model/dictionary.js";
import type { Population } from "./population.js";

const MAX_THRESHOLDS = 2;

/** Counts a population's replicas in each domain of one topology. It catches up by replaying recent bindings. */
export class DomainCounts {
  /** The number of replicas on nodes that lack the label. */
  unlabelled = 0;
  private readonly inventory: Inventory;
  private readonly population: Population;
  private readonly topology: string;
  private readonly counts = new Map<string, number>();
  /** The histogram maps a count to the number of domains that have it. */
  private readonly histogram = new Map<number, number>();
  /** A replica of several tasks counts once in a domain, so its tasks there are counted separately. */
  private readonly taskCounts = new Map<string, number>();
  /** The results of `above`, by threshold, which are kept up to date. */
  private readonly masksAbove = new BoundedCache<number, Mask>({ limit: MAX_THRESHOLDS });
  private eventCount = 0;
  private slotCount = 0;
  private capacity = 0;
  private removalsVersion = -1;
  /** This estimates the steps of counting from scratch, to be weighed against the events to replay. */
  private recountCost = 0;

  constructor(inventory: Inventory, population: Population, topology: string) {
    this.inventory = inventory;
    this.population = population;
    this.topology = topology;
  }

  /** The number of domains that have at least one replica. */
  get occupied(): number {
    return this.counts.size;
  }

  /** The lowest count among the occupied domains. */
  get least(): number {
    let least = Number.POSITIVE_INFINITY;
    for (const count of this.histogram.keys()) least = Math.min(least, count);
    return least;
  }

  /** The number of pairs of replicas that share a domain. The nodes that lack the label count as one domain. */
  get pairs(): number {
    let twice = this.unlabelled * (this.unlabelled - 1);
    for (const [count, domains] of this.histogram) twice += domains * count * (count - 1);
    return twice / 2;
  }

  /** Returns the count in this node's domain. The nodes that lack the label count as one domain. */
  countAt(slot: number): number {
    const value = this.inventory.nodes.label(slot, this.topology);
    return value === undefined ? this.unlabelled : (this.counts.get(value) ?? 0);
  }

  /** Returns the nodes whose domain has more than `threshold` replicas. The caller must not write to it. */
  above(threshold: number): Mask {
    let mask = this.masksAbove.get(threshold);
    if (mask) return mask;
    mask = this.masksAbove.set(threshold, this.inventory.emptyMask());
    const domains = this.inventory.index.byLabel(this.topology);
    for (const [value, count] of this.counts) if (count > threshold) domains.setBits(value, mask);
    return mask;
  }

  /** Brings the counts up to date. Given a mask, it counts only the replicas on those nodes. */
  catchUp(eligible: Mask | undefined): void {
    const { running, nodes, capacity, removalsVersion } = this.inventory;
    const behind = running.eventCount - this.eventCount;
    if (removalsVersion !== this.removalsVersion || behind > Math.min(RECENT_EVENTS, 16 + 4 * this.recountCost)) {
      this.recount(eligible);
    } else {
      if (capacity !== this.capacity) this.masksAbove.clear();
      if (nodes.length > this.slotCount) this.setNewNodeBits();
      running.replay(this.eventCount, (binding, sign) => {
        if (this.population.includes(binding.definition)) this.count(binding, sign, eligible);
      });
    }
    this.eventCount = running.eventCount;
    this.slotCount = nodes.length;
    this.capacity = capacity;
    this.removalsVersion = removalsVersion;
  }

  private setNewNodeBits(): void {
    const { nodes } = this.inventory;
    for (const [threshold, mask] of this.masksAbove) {
      for (let slot = this.slotCount; slot < nodes.length; slot++) {
        const value = nodes.shapes[slot] && nodes.label(slot, this.topology);
        if (value !== undefined) setBit(mask, slot, (this.counts.get(value) ?? 0) > threshold);
      }
    }
  }

  private recount(eligible: Mask | undefined): void {
    for (const map of [this.counts, this.histogram, this.taskCounts, this.masksAbove]) map.clear();
    this.unlabelled = 0;
    this.recountCost = 0;
    for (const active of this.population.candidates(this.inventory.running)) {
      this.recountCost++;
      if (!this.population.includes(active.definition)) continue;
      for (const binding of active.bindings()) this.count(binding, 1, eligible);
    }
  }

  private count({ definition, replica, slot }: Binding, sign: number, eligible: Mask | undefined): void {
    this.recountCost += sign;
    if (eligible && !has(eligible, slot)) return;
    const value = this.inventory.nodes.label(slot, this.topology);
    if (definition.tasks.length > 1) {
      const tasks = adjustCount(this.taskCounts, JSON.stringify([definition.id, replica, value]), sign);
      const isFirstInOrLastOut = tasks === (sign > 0 ? 1 : 0);
      if (!isFirstInOrLastOut) return;
    }
    if (value === undefined) {
      this.unlabelled += sign;
      return;
    }
    const count = adjustCount(this.counts, value, sign);
    if (count > 0) adjustCount(this.histogram, count, 1);
    if (count - sign > 0) adjustCount(this.histogram, count - sign, -1);
    const crossed = this.masksAbove.get(Math.min(count, count - sign));
    if (!crossed) return;
    const domains = this.inventory.index.byLabel(this.topology);
    if (sign > 0) domains.setBits(value, crossed);
    else domains.clearBits(value, crossed);
  }
}
