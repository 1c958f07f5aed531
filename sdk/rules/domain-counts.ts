import { type Engine, subtractionCost } from "../engine/engine.js";
import type { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { has, intersect, type Mask, setBit } from "../inventory/mask.js";
import type { Partition } from "../inventory/partition.js";
import { RECENT_EVENTS } from "../inventory/running.js";
import { BoundedCache } from "../model/bounded-cache.js";
import type { Definition } from "../model/definition.js";
import { adjustCount } from "../model/dictionary.js";
import type { Population } from "./population.js";
import { SparseCounts } from "./sparse-counts.js";

const MAX_THRESHOLDS = 2;
/** Visiting a domain costs as much as this many words of a mask, before any of its bits is touched. */
const DOMAIN_COST = 6;
/** From this many steps of counting on, a change of nodes is followed. Below it, counting again is quicker. */
const WORTH_FOLLOWING = 100;
/** This stands for the domain of a node whose replicas are not counted. */
const INELIGIBLE = -2;

/** Counts a population's replicas in each domain of one topology. It catches up by replaying recent bindings. */
export class DomainCounts {
  /** The number of replicas on nodes that lack the label. */
  unlabelled = 0;
  /** This is the topology's partition, as of the last `catchUp`. */
  domains: Partition;
  readonly population: Population;
  readonly topology: string;
  /** This is the key of the nodes whose replicas are counted. */
  readonly countedKey: string;
  private readonly inventory: Inventory;
  private readonly engine: Engine;
  private eligible: Mask | undefined;
  /** The keys are the numbers of the occupied domains. */
  private counts = new SparseCounts();
  /** The histogram gives, for each count above 0, the number of domains that have it. */
  private histogram: number[] = [0];
  /** No occupied domain has a count below this. */
  private floor = 1;
  /** A replica of several tasks counts once in a domain, so its tasks there are counted separately. */
  private taskCounts: Map<string, number> | undefined;
  /** For a threshold, these are the nodes whose domain has more replicas. They are kept up to date. */
  private masksAbove: BoundedCache<number, Mask> | undefined;
  /** For each node with replicas, this has the domain in which they were counted. It is kept once nodes have changed. */
  private countedIn: Map<number, number> | undefined;
  private lastJudged: Definition | undefined;
  private wasMember = false;
  private eventCount = 0;
  private slotCount = 0;
  private nodesVersion = -1;
  private removalsVersion = -1;
  private nodeEventCount = 0;
  /** This estimates the steps of counting from scratch, to be weighed against the events to replay. */
  recountCost = 0;

  constructor(inventory: Inventory, engine: Engine, population: Population, topology: string, countedKey: string) {
    this.inventory = inventory;
    this.engine = engine;
    this.population = population;
    this.topology = topology;
    this.countedKey = countedKey;
    this.domains = inventory.index.byLabel(topology);
  }

  /** The number of domains that have at least one replica. */
  get occupied(): number {
    return this.counts.size;
  }

  /** The lowest count among the occupied domains. */
  get least(): number {
    if (this.counts.size === 0) return Number.POSITIVE_INFINITY;
    while (this.histogram[this.floor] === 0) this.floor++;
    return this.floor;
  }

  /** The number of pairs of replicas that share a domain. The nodes that lack the label count as one domain. */
  get pairs(): number {
    let twice = this.unlabelled * (this.unlabelled - 1);
    for (let count = 2; count < this.histogram.length; count++) twice += this.histogram[count] * count * (count - 1);
    return twice / 2;
  }

  /** Returns the count in this node's domain. The nodes that lack the label count as one domain. */
  countAt(slot: number): number {
    const domain = this.domains.domainAt(slot);
    return domain < 0 ? this.unlabelled : this.counts.get(domain);
  }

  /** Tells whether the workload is of the population. Replicas come in runs, so the last answer is kept. */
  includes(definition: Definition): boolean {
    if (definition !== this.lastJudged) {
      this.lastJudged = definition;
      this.wasMember = this.population.includes(definition);
    }
    return this.wasMember;
  }

  /** Clears the nodes whose domain has no replica, and those that lack the label. */
  keepOccupied(mask: Mask): void {
    intersect(mask, this.maskAbove(0));
  }

  /** Clears the nodes whose domain has more than `threshold` replicas. */
  clearAbove(threshold: number, mask: Mask): void {
    if (this.isWorthAMask) this.engine.subtract(mask, this.maskAbove(threshold));
    else this.markAbove(threshold, mask, false);
  }

  /**
   * Brings the counts up to date. Given a mask, it counts only the replicas on those nodes. `byNode` may give the same
   * population's present count on each node, which is quicker to sum than the replicas are to visit.
   */
  catchUp(eligible: Mask | undefined, byNode?: DomainCounts): void {
    const { running, nodes, index, nodesVersion, removalsVersion, nodeEventCount } = this.inventory;
    const behind = running.eventCount - this.eventCount;
    if (behind === 0 && nodesVersion === this.nodesVersion) return;
    const domains = nodesVersion === this.nodesVersion ? this.domains : index.byLabel(this.topology);
    const isRenumbered = removalsVersion !== this.removalsVersion;
    // A node that has changed costs a visit to each of its tasks.
    const revisits = isRenumbered ? ((nodeEventCount - this.nodeEventCount) * running.bindingCount) / nodes.length : 0;
    const isNear = behind <= RECENT_EVENTS && behind + revisits <= 16 + 4 * this.recountCost;
    const mayFollow = isNear && domains === this.domains;
    const changed =
      mayFollow && isRenumbered && this.countedIn ? this.inventory.slotsChangedSince(this.nodeEventCount) : undefined;
    this.domains = domains;
    this.eligible = eligible;
    if (!mayFollow || (isRenumbered && !changed))
      this.recount(isRenumbered && this.recountCost >= WORTH_FOLLOWING, byNode);
    else {
      for (let slot = this.slotCount; this.masksAbove && slot < nodes.length; slot++) this.setBitsOf(slot);
      running.replay(this.eventCount, this.follow);
      if (changed) this.followNodes(changed);
    }
    this.nodeEventCount = nodeEventCount;
    this.eventCount = running.eventCount;
    this.slotCount = nodes.length;
    this.nodesVersion = nodesVersion;
    this.removalsVersion = removalsVersion;
  }

  private readonly follow = ({ definition, replica, slot }: Binding, sign: number): void => {
    if (this.includes(definition)) this.count(definition, replica, slot, sign);
  };

  /** Most populations occupy so few domains that visiting them all is quicker than making a mask and keeping it. */
  private get isWorthAMask(): boolean {
    const { capacity } = this.inventory;
    const pass = subtractionCost(capacity >>> 5);
    const costOfOne = DOMAIN_COST + Math.min(pass, capacity / this.domains.domainCount);
    return this.counts.size * costOfOne > 3 * pass + 96 * DOMAIN_COST;
  }

  private markAbove(threshold: number, mask: Mask, on: boolean): void {
    if (threshold + 1 >= this.histogram.length) return;
    const { keys, counts } = this.counts;
    const { domains } = this;
    for (let index = 0; index < keys.length; index++) {
      if (counts[index] <= threshold) continue;
      const slot = domains.onlyMember(keys[index]);
      if (slot >= 0) setBit(mask, slot, on);
      else this.markShared(keys[index], mask, on);
    }
  }

  private markShared(domain: number, mask: Mask, on: boolean): void {
    const members = on ? undefined : this.domains.maskOf(domain);
    if (members) this.engine.subtract(mask, members);
    else this.domains.markDomain(domain, mask, on);
  }

  private maskAbove(threshold: number): Mask {
    this.masksAbove ??= new BoundedCache({ limit: MAX_THRESHOLDS });
    let mask = this.masksAbove.get(threshold);
    if (!mask) {
      mask = this.masksAbove.set(threshold, this.inventory.emptyMask());
      this.markAbove(threshold, mask, true);
    }
    return mask;
  }

  private setBitsOf(slot: number): void {
    for (const [threshold, mask] of this.masksAbove ?? [])
      setBit(mask, slot, this.counts.get(this.domains.domainAt(slot)) > threshold);
  }

  /** Takes the replicas of these nodes out of the domains in which they were counted, and counts them again. */
  private followNodes(slots: ReadonlySet<number>): void {
    for (const slot of slots) {
      const tasks = this.inventory.nodes.bindings(slot).filter(({ tentative }) => !tentative);
      for (const task of tasks) this.follow(task, -1);
      this.countedIn?.delete(slot);
      for (const task of tasks) this.follow(task, 1);
    }
    for (const slot of slots) this.setBitsOf(slot);
  }

  private recount(followsNodes: boolean, byNode?: DomainCounts): void {
    this.countedIn = followsNodes ? new Map() : undefined;
    this.histogram = [0];
    this.floor = 1;
    this.taskCounts = undefined;
    this.masksAbove = undefined;
    this.unlabelled = 0;
    this.recountCost = 0;
    // A replica of several tasks counts once in a domain, however many of its nodes are there.
    const isSumOfNodes = byNode && !byNode.taskCounts && !followsNodes;
    this.counts = isSumOfNodes ? this.sumNodes(byNode.counts) : this.tallyReplicas();
    const { histogram } = this;
    for (const count of this.counts.counts) {
      while (histogram.length <= count) histogram.push(0);
      histogram[count]++;
    }
  }

  private tallyReplicas(): SparseCounts {
    const entered: number[] = [];
    for (const active of this.population.candidates(this.inventory.running)) {
      this.recountCost++;
      const { definition } = active;
      if (!this.includes(definition)) continue;
      const tasks = definition.tasks.length;
      active.forEachSlot((slot, position) => {
        const domain = this.track(definition, tasks > 1 ? Math.floor(position / tasks) : position, slot, 1);
        if (domain >= 0) entered.push(domain);
      });
    }
    if (entered.length === 0 && this.counts.size === 0) return this.counts;
    return SparseCounts.tally(entered, this.inventory.capacity);
  }

  private sumNodes({ keys: slots, counts }: SparseCounts): SparseCounts {
    const domains: number[] = [];
    const weights: number[] = [];
    for (let index = 0; index < slots.length; index++) {
      this.recountCost += counts[index];
      if (this.eligible && !has(this.eligible, slots[index])) continue;
      const domain = this.domains.domainAt(slots[index]);
      if (domain < 0) this.unlabelled += counts[index];
      else {
        domains.push(domain);
        weights.push(counts[index]);
      }
    }
    return SparseCounts.tally(domains, this.inventory.capacity, weights);
  }

  /** Follows a task that comes or goes. Returns the domain whose count that changes, or -1 if there is none. */
  private track(definition: Definition, replica: number, slot: number, sign: number): number {
    this.recountCost += sign;
    const { eligible, countedIn } = this;
    const domain =
      countedIn?.get(slot) ?? (eligible && !has(eligible, slot) ? INELIGIBLE : this.domains.domainAt(slot));
    countedIn?.set(slot, domain);
    if (domain === INELIGIBLE) return -1;
    if (definition.tasks.length > 1) {
      this.taskCounts ??= new Map();
      const tasks = adjustCount(this.taskCounts, `${replica} ${domain} ${definition.id}`, sign);
      const isFirstInOrLastOut = tasks === (sign > 0 ? 1 : 0);
      if (!isFirstInOrLastOut) return -1;
    }
    if (domain < 0) this.unlabelled += sign;
    return domain;
  }

  private count(definition: Definition, replica: number, slot: number, sign: number): void {
    const domain = this.track(definition, replica, slot, sign);
    if (domain < 0) return;
    const { histogram } = this;
    const count = this.counts.add(domain, sign);
    if (count === histogram.length) histogram.push(0);
    histogram[count]++;
    histogram[count - sign]--;
    if (count > 0 && count < this.floor) this.floor = count;
    const crossed = this.masksAbove?.get(Math.min(count, count - sign));
    if (crossed) this.domains.markDomain(domain, crossed, sign > 0);
  }
}
