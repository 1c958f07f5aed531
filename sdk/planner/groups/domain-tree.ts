// The domains of a gang's levels as a tree, with an estimate of how much of the gang each could hold. It is a copy of
// the fleet's sums, so that trials can correct it.
import { has, type Mask } from "../../inventory/mask.js";
import type { Request } from "../decision/request.js";
import { type Domain, supplyOf } from "./fewest-domains.js";
import type { SummedDomain, Supplies } from "./supplies.js";

export class DomainTree {
  readonly root: Domain;
  private readonly supplies: Supplies;
  private readonly copies = new Map<SummedDomain, Domain>();
  private readonly mask: Mask;

  /** The supplies are those of the mask's nodes. The tree has their domains, and those in which the gang runs. */
  constructor({ inventory, definition }: Request, supplies: Supplies, mask: Mask) {
    this.supplies = supplies;
    this.mask = mask;
    this.root = this.copyOf(supplies.root);
    const leaves = supplies.leaves.filter((leaf) => Number.isFinite(supplies.firstIn(leaf)));
    for (const leaf of leaves.sort((a, b) => supplies.firstIn(a) - supplies.firstIn(b))) this.copyOf(leaf);
    for (const { slot } of inventory.running.get(definition.id)?.bindings() ?? []) {
      for (let domain: SummedDomain | undefined = supplies.leafOf(slot); domain; domain = domain.parent)
        this.copyOf(domain).occupied = true;
    }
  }

  leafOf(slot: number): Domain {
    return this.copyOf(this.supplies.leafOf(slot), 0);
  }

  slotsIn({ slots, children }: Domain): number[] {
    return [...slots.filter((slot) => has(this.mask, slot)), ...children.flatMap((child) => this.slotsIn(child))];
  }

  /** The caller must call this after it has changed the supply of a leaf. */
  addUpSupplies(domain = this.root): void {
    if (domain.children.length === 0) return;
    for (const child of domain.children) this.addUpSupplies(child);
    domain.supply = supplyOf(domain.children);
  }

  private copyOf(domain: SummedDomain, supply = domain.supply): Domain {
    let copy = this.copies.get(domain);
    if (!copy) {
      copy = { value: domain.value, slots: domain.slots, children: [], supply, occupied: false };
      this.copies.set(domain, copy);
      if (domain.parent) this.copyOf(domain.parent).children.push(copy);
    }
    return copy;
  }
}
