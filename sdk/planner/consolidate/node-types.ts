// Measures nodes and offerings for a packing, with the limits on purchases and the spare room that `headroom` asks for.

import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { has, type Mask } from "../../inventory/mask.js";
import { totalShare, unitsOf } from "../../model/demand.js";
import { own } from "../../model/dictionary.js";
import { groupBy } from "../../model/group-by.js";
import type { ConsolidateOptions } from "../../model/options.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import type { Shape } from "../../model/shape.js";
import { domainKeyAt } from "../failure-domains.js";
import type { Dimension } from "../optimize/dimensions.js";
import { undominated } from "../optimize/packing.js";
import { sumOf } from "./coarsen.js";
import { COST_SCALE, type Item, type NodeType } from "./packing.js";
import { exceededLimit, type PurchaseLimit } from "./purchase-limits.js";

interface HeadroomMeasure {
  sizeOf(shape: Shape): number;
  takenBy(task: Binding): number;
}

const HEADROOM_MEASURES: readonly HeadroomMeasure[] = [
  ...["cpu", "memory"].map((name) => ({
    sizeOf: ({ sizes }: Shape) => own(sizes, name) ?? 0,
    takenBy: ({ demand }: Binding) => unitsOf(demand, name),
  })),
  { sizeOf: ({ cards }) => cards.length * WHOLE_CARD, takenBy: ({ demand }) => totalShare(demand) },
];

/** It must be used while only daemons are bound. */
export class NodeTypeReader {
  readonly purchaseLimits: readonly number[];
  readonly headroomNeeds: readonly number[];
  private readonly inventory: Inventory;
  private readonly dimensions: readonly Dimension[];
  private readonly options: ConsolidateOptions;
  private readonly isUsable: (slot: number) => boolean;
  private readonly limits: readonly PurchaseLimit[];
  private readonly measures: readonly HeadroomMeasure[];
  private readonly domainNumbers = new Map<string | undefined, number>();

  constructor(
    inventory: Inventory,
    dimensions: readonly Dimension[],
    {
      tasks,
      usable,
      limits,
    }: { readonly tasks: readonly Binding[]; readonly usable: Mask; readonly limits: readonly PurchaseLimit[] },
    options: ConsolidateOptions,
  ) {
    this.inventory = inventory;
    this.dimensions = dimensions;
    this.options = options;
    this.isUsable = (slot) => tasks.length === 0 || has(usable, slot);
    this.limits = limits;
    this.purchaseLimits = this.limits.map(({ left }) => left);
    this.measures = options.headroom ? HEADROOM_MEASURES : [];
    this.headroomNeeds = this.measures.map(({ takenBy }) => sumOf(tasks, takenBy));
  }

  typeAt(slot: number): NodeType {
    const { nodes, offerings } = this.inventory;
    const { headroom = 0, survive } = this.options;
    const shape = nodes.shape(slot);
    const isOffering = slot < offerings.length;
    const domain = survive === undefined ? undefined : domainKeyAt(this.inventory, survive, slot);
    if (!this.domainNumbers.has(domain)) this.domainNumbers.set(domain, this.domainNumbers.size);
    // What is free on a node that suits none of the workloads is no headroom.
    const usableShare = this.isUsable(slot) ? 1 - headroom : 0;
    return {
      slot,
      isOffering,
      cost: Math.round(shape.costPerHour * COST_SCALE),
      capacity: this.dimensions.map((dimension) => dimension.capacity(slot)),
      uses: isOffering ? this.limits.map(({ takenBy }) => takenBy(shape)) : [],
      supplies: this.measures.map(
        ({ sizeOf, takenBy }) => usableShare * sizeOf(shape) - sumOf(nodes.bindings(slot), takenBy),
      ),
      domain: this.domainNumbers.get(domain) as number,
    };
  }

  /** Returns the offerings that are worth considering, cheapest first. One with no price would make a saving up. */
  offeringsFor(items: readonly Item[]): NodeType[] {
    const { inventory } = this;
    const forSale = inventory.offerings.flatMap(({ shape }, slot) =>
      shape.isPriced && !exceededLimit(this.limits, [shape]) ? slot : [],
    );
    // Many masks differ only in the nodes that exist.
    const words = Math.ceil(inventory.offerings.length / 32);
    const allMasks = new Set(items.flatMap(({ suitable, allowed }) => [suitable, allowed]));
    const masks = [...groupBy(allMasks, (mask) => mask.subarray(0, words).join()).values()].map(([mask]) => mask);
    const types = forSale.filter((slot) => masks.some((mask) => has(mask, slot))).map((slot) => this.typeAt(slot));
    const cheapestFirst = (a: NodeType, b: NodeType): number => a.cost - b.cost || a.slot - b.slot;
    const alike = groupBy(
      types.sort(cheapestFirst),
      ({ slot, domain }) => `${domain} ${masks.map((mask) => Number(has(mask, slot))).join("")}`,
    );
    const offersOf = ({ capacity, supplies, uses }: NodeType): number[] => [
      ...capacity,
      ...supplies,
      ...uses.map((amount) => -amount),
    ];
    return [...alike.values()].flatMap((group) => undominated(group, offersOf)).sort(cheapestFirst);
  }
}
