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
  /** Each domain's children are here by value, or by slot if the node lacks the label. */
  private readonly childrenOf = new Map<Domain, Map<string | number, Domain>>();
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
    for (const { slot } of inventory.running.get(definition.id)?.bindings() ?? []) {
      let domain = this.root;
      for (const level of this.widestFirst) {
        domain = this.childOf(domain, level, slot);
        domain.occupied = true;
      }
    }
    this.addUpSupplies();
  }

  leafOf(slot: number): Domain {
    let domain = this.root;
    for (const level of this.widestFirst) domain = this.childOf(domain, level, slot);
    return domain;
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

  /** Returns the slot's domain within the parent. A node that lacks the level's label is a domain of its own. */
  private childOf(parent: Domain, level: string, slot: number): Domain {
    let children = this.childrenOf.get(parent);
    if (!children) {
      children = new Map();
      this.childrenOf.set(parent, children);
    }
    const value = this.inventory.nodes.label(slot, level);
    let domain = children.get(value ?? slot);
    if (!domain) {
      domain = newDomain(value);
      children.set(value ?? slot, domain);
      parent.children.push(domain);
    }
    return domain;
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
