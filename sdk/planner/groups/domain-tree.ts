// The domains of a gang's levels as a tree, with an estimate of how much of the gang each could hold.
import type { Inventory } from "../../inventory/inventory.js";
import { exclusiveTopologies } from "../../rules/index.js";
import { copiesAt } from "../decision/copies.js";
import type { Request } from "../decision/request.js";
import { areAlike, nodesAt } from "./bounds.js";
import { type Domain, supplyOf } from "./fewest-domains.js";

/** A request that takes nothing fits endlessly often, and a tier may have no limit. This keeps the sums exact. */
const MAX_SUPPLY = 2 ** 24;

const newDomain = (value?: string): Domain => ({ value, children: [], supply: 0, occupied: false });

export class DomainTree {
  readonly root = newDomain();
  /** A replica takes this much of a domain's supply. */
  readonly supplyPerReplica: number;
  private readonly inventory: Inventory;
  private readonly widestFirst: readonly string[];
  private readonly byPath = new Map<string, Domain>();
  private readonly slotsByLeaf = new Map<Domain, number[]>();

  /** The request is for the gang's largest part. The levels come narrowest first, and only these slots supply anything. */
  constructor(request: Request, levels: readonly string[], slots: readonly number[]) {
    const { inventory, definition, part } = request;
    this.inventory = inventory;
    this.widestFirst = levels.toReversed();
    this.supplyPerReplica = definition.parts.filter((other) => areAlike(part, inventory.resolvePart(other))).length;
    const supplyAt = this.supplyCounter(request);
    for (const slot of slots) {
      const leaf = this.leafOf(slot);
      leaf.supply += supplyAt(slot);
      const members = this.slotsByLeaf.get(leaf);
      if (members) members.push(slot);
      else this.slotsByLeaf.set(leaf, [slot]);
    }
    for (const { slot } of inventory.running.get(definition.id)?.bindings() ?? [])
      for (const domain of this.pathTo(slot)) domain.occupied = true;
    this.addUpSupplies();
  }

  leafOf(slot: number): Domain {
    return this.pathTo(slot).at(-1) as Domain;
  }

  slotsIn(domain: Domain): number[] {
    return this.slotsByLeaf.get(domain) ?? domain.children.flatMap((child) => this.slotsIn(child));
  }

  /** The caller must call this after it has changed the supply of a leaf. */
  addUpSupplies(domain = this.root): void {
    if (domain.children.length === 0) return;
    for (const child of domain.children) this.addUpSupplies(child);
    domain.supply = supplyOf(domain.children);
  }

  /** Returns the slot's domains, widest first. A node that lacks a level's label is a domain of its own there. */
  private pathTo(slot: number): Domain[] {
    let parent = this.root;
    let path = "";
    return this.widestFirst.map((level) => {
      const value = this.inventory.nodes.label(slot, level);
      path += value === undefined ? `#${slot}\0` : `=${value}\0`;
      let domain = this.byPath.get(path);
      if (!domain) {
        domain = newDomain(value);
        this.byPath.set(path, domain);
        parent.children.push(domain);
      }
      parent = domain;
      return domain;
    });
  }

  /** Where replicas keep apart by a label, such as `host`, each value of it supplies one replica at most. */
  private supplyCounter(request: Request): (slot: number) => number {
    const query = request.query();
    const exclusive = exclusiveTopologies(request.definition);
    const seen = new Set<string>();
    return (slot) => {
      const nodes = nodesAt(request, slot);
      let copies = Math.min(copiesAt(query, slot), MAX_SUPPLY);
      for (const label of exclusive) {
        const value = this.inventory.nodes.label(slot, label);
        if (value === undefined) continue;
        const key = `${label}\0${value}`;
        copies = seen.has(key) ? 0 : Math.min(copies, this.supplyPerReplica);
        seen.add(key);
      }
      return Math.min(nodes * copies, MAX_SUPPLY);
    };
  }
}
