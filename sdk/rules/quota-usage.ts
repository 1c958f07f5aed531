import type { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { RECENT_EVENTS } from "../inventory/running.js";
import type { Definition } from "../model/definition.js";
import { totalShare } from "../model/demand.js";
import { compareText, own } from "../model/dictionary.js";
import { scaleOf, toUnits } from "../model/quantity.js";
import { compileSelector, type Matcher } from "../model/selector.js";
import { SelectorIndex } from "../model/selector-index.js";

/** One resource of one quota. Amounts are in exact units. */
export interface Allowance {
  readonly quota: string;
  readonly resource: string;
  max: number;
  used: number;
}

/** One replica of a workload takes this many units of an allowance. */
export interface Draw {
  readonly allowance: Allowance;
  readonly units: number;
}

function unitsOf({ tasks, spec }: Definition, resource: string): number {
  let units = toUnits(own(spec.charges ?? {}, resource) ?? 0, scaleOf(resource), "up");
  for (const { demand } of tasks) {
    if (resource === "gpu") units += totalShare(demand);
    for (const amount of demand.amounts) if (amount.resource === resource) units += amount.units;
  }
  return units;
}

/** Counts what the running replicas use of each quota. It catches up by replaying recent bindings. */
export class QuotaUsage {
  private readonly inventory: Inventory;
  private readonly allowances: Allowance[] = [];
  private readonly index = new SelectorIndex<{ workloads: Matcher; allowances: Allowance[] }>();
  private readonly draws = new WeakMap<Definition, readonly Draw[]>();
  private eventCount = Number.NEGATIVE_INFINITY;

  constructor(inventory: Inventory) {
    this.inventory = inventory;
    for (const { name, workloads = {}, max } of inventory.catalog.quotas) {
      const allowances = Object.entries(max).map(([resource, amount]) => ({
        quota: name,
        resource,
        max: toUnits(amount, scaleOf(resource), "down"),
        used: 0,
      }));
      this.allowances.push(...allowances);
      this.index.add({ workloads: compileSelector(workloads), allowances });
    }
  }

  /** Returns what one replica takes, in the order of the quotas' names. Each `used` is current only after `catchUp`. */
  drawsOf(definition: Definition): readonly Draw[] {
    let draws = this.draws.get(definition);
    if (!draws) {
      draws = this.index
        .selecting(definition.labelKeys, (key) => definition.label(key))
        .flatMap(({ allowances }) =>
          allowances.map((allowance) => ({ allowance, units: unitsOf(definition, allowance.resource) })),
        )
        .filter(({ units }) => units > 0)
        .sort((a, b) => compareText(a.allowance.quota, b.allowance.quota));
      this.draws.set(definition, draws);
    }
    return draws;
  }

  catchUp(): void {
    const { running } = this.inventory;
    if (running.eventCount - this.eventCount > RECENT_EVENTS) {
      for (const allowance of this.allowances) allowance.used = 0;
      for (const active of running.workloads.values()) for (const binding of active.bindings()) this.count(binding, 1);
    } else running.replay(this.eventCount, (binding, sign) => this.count(binding, sign));
    this.eventCount = running.eventCount;
  }

  /** A replica counts whole with its first task. */
  private count({ definition, task }: Binding, sign: number): void {
    if (task === 0) for (const { allowance, units } of this.drawsOf(definition)) allowance.used += sign * units;
  }
}
