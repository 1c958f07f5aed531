// Follows where a per-node workload runs, so that adding a replica costs no pass over the others.
import type { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { has, type Mask, setBit } from "../inventory/mask.js";
import { RECENT_EVENTS } from "../inventory/running.js";
import { BoundedCache } from "../model/bounded-cache.js";
import type { Definition } from "../model/definition.js";
import { adjustCount } from "../model/dictionary.js";
import type { Coverage } from "../planner/declare/coverage.js";

const MAX_WORKLOADS = 256;

/** A mask that grows as needed, and has a bit set for as long as it has been added more often than removed. */
class CountedBits {
  mask: Mask;
  private readonly counts = new Map<number, number>();

  constructor(mask: Mask) {
    this.mask = mask;
  }

  add(bit: number, sign: number): void {
    if (bit >= 32 * this.mask.length) {
      const larger = new Int32Array(bit >>> 4);
      larger.set(this.mask);
      this.mask = larger;
    }
    setBit(this.mask, bit, adjustCount(this.counts, bit, sign) > 0);
  }
}

/** The workload's former replicas, which have been set aside under other ids, keep their nodes and their numbers. */
class LiveCoverage implements Coverage {
  replicaCount = 0;
  private readonly inventory: Inventory;
  private readonly id: string;
  private readonly capacity: number;
  private readonly slots: CountedBits;
  private readonly numbers: CountedBits;
  private eventCount: number;

  constructor(inventory: Inventory, id: string) {
    this.inventory = inventory;
    this.id = id;
    this.capacity = inventory.capacity;
    this.slots = new CountedBits(inventory.emptyMask());
    this.numbers = new CountedBits(inventory.emptyMask());
    this.eventCount = inventory.running.eventCount;
    for (const active of inventory.running.workloads.values())
      if (this.includes(active.definition)) for (const binding of active.bindings()) this.follow(binding, 1);
  }

  get nodes(): Mask {
    return this.slots.mask;
  }

  freeNumbers(count: number): number[] {
    const { mask } = this.numbers;
    const free: number[] = [];
    for (let number = 0; free.length < count; number++) {
      if (mask[number >>> 5] === -1) number += 31;
      else if (!has(mask, number)) free.push(number);
    }
    return free;
  }

  /** Returns false if it is too far behind. */
  catchUp(): boolean {
    const { running, capacity } = this.inventory;
    if (capacity !== this.capacity || running.eventCount - this.eventCount > RECENT_EVENTS) return false;
    running.replay(this.eventCount, (binding, sign) => this.follow(binding, sign));
    this.eventCount = running.eventCount;
    return true;
  }

  private includes({ id, spec, perNode }: Definition): boolean {
    return id === this.id || (perNode && spec.id === this.id);
  }

  private follow({ definition, slot, replica, task }: Binding, sign: number): void {
    if (!this.includes(definition)) return;
    this.slots.add(slot, sign);
    this.numbers.add(replica, sign);
    if (task === 0) this.replicaCount += sign;
  }
}

const known = new WeakMap<Inventory, BoundedCache<string, LiveCoverage>>();

/** The result is valid until the fleet changes. */
export function liveCoverage(inventory: Inventory, id: string): LiveCoverage {
  const byId = known.get(inventory) ?? new BoundedCache({ limit: MAX_WORKLOADS });
  known.set(inventory, byId);
  const coverage = byId.get(id);
  return coverage?.catchUp() ? coverage : byId.set(id, new LiveCoverage(inventory, id));
}
