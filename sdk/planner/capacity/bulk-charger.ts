import { domainsOf, numaAt } from "../../engine/numa-fit.js";
import type { Query } from "../../engine/query.js";
import { inNumaDomain, NO_DEVICES } from "../../inventory/assignment.js";
import { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { Definition } from "../../model/definition.js";
import type { Demand } from "../../model/demand.js";
import { toQuantity } from "../../model/quantity.js";
import { copiesInDomain } from "../decision/copies.js";

/** Makes one task that takes `times` as much as the demand. */
function multiple({ amounts }: Demand, times: number): Definition {
  const scaled = (optional: boolean): Record<string, number | string> =>
    Object.fromEntries(
      amounts
        .filter((amount) => amount.optional === optional)
        .map(({ resource, units }) => [resource, toQuantity(units * times, resource)]),
    );
  return new Definition({ id: "", resources: scaled(false), optionalResources: scaled(true) });
}

/** Takes the capacity of many replicas with one tentative binding. It serves one demand, which has no cards. */
export class BulkCharger {
  private readonly inventory: Inventory;
  private readonly multiples = new Map<number, Definition>();

  constructor(inventory: Inventory) {
    this.inventory = inventory;
  }

  /** The replicas must fit on the node. */
  charge(query: Query, slot: number, replicas: number): void {
    const numa = numaAt(query, slot);
    let left = replicas;
    for (const domain of numa ? domainsOf(numa, slot) : [undefined]) {
      const here = numa && domain !== undefined ? Math.min(left, copiesInDomain(numa, slot, domain)) : left;
      left -= here;
      const definition = this.multiples.get(here) ?? multiple(query.demand, here);
      this.multiples.set(here, definition);
      this.inventory.bind(new Binding(definition, 0, 0, slot, inNumaDomain(NO_DEVICES, domain), true));
    }
  }
}
