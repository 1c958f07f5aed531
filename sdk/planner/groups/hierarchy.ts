// Places a gang in as few domains of its levels as it can. Counting chooses the domains, and the ordinary search then
// places the replicas in them. So a wrong count can cost another trial, but cannot make a plan wrong.
import { has, intersect, isEmpty, type Mask, setBit, subtract, unite } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import type { NearestDomain } from "../../model/results.js";
import { exclusiveTopologies } from "../../rules/index.js";
import { gangConfinements } from "../../rules/together.js";
import { HOT_SPARE, inTiers } from "../../rules/traits.js";
import { copiesAt } from "../decision/copies.js";
import { Request, type Scope } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { Backtracking } from "./backtracking.js";
import { areAlike, largestFirst, nodesAt, reachable, withoutSpentOfferings } from "./bounds.js";
import { DomainTree } from "./domain-tree.js";
import { type Domain, fewestDomains } from "./fewest-domains.js";
import { MAX_SUPPLY, Supplies } from "./supplies.js";

/** After this many choices of domains that held less than was counted, the narrowest level is given up. */
const MAX_TRIALS = 32;

export class Hierarchy {
  private readonly builder: PlanBuilder;
  private readonly definition: Definition;
  private readonly replicas: readonly number[];
  private readonly scope: Scope;
  /** This asks for the gang's largest part. It is renewed before each use, since trials change the fleet. */
  private readonly request: Request;
  /** These nodes and offerings could take that part. */
  private readonly candidates: Mask;
  /** A replica takes this much of a domain's supply. */
  private readonly supplyPerReplica: number;

  constructor(builder: PlanBuilder, definition: Definition, replicas: readonly number[], scope: Scope) {
    const { inventory, evaluation } = builder;
    this.builder = builder;
    this.definition = definition;
    this.replicas = replicas;
    this.scope = scope;
    const [largest] = largestFirst(inventory, definition.parts);
    const confinements = gangConfinements(inventory, definition);
    this.request = new Request(evaluation, definition, replicas[0], largest, { ...scope, confinements });
    this.candidates = withoutSpentOfferings(this.request, reachable(this.request));
    scope.restrict?.(this.candidates);
    const { part } = this.request;
    this.supplyPerReplica = definition.parts.filter((other) => areAlike(part, inventory.resolvePart(other))).length;
  }

  /** Returns an upper bound on the replicas that could start in one domain of the level that the gang may not span. */
  get mostReplicas(): number {
    const { gangTopology, gangLevels } = this.definition;
    const { root } = this.suppliesOf(gangLevels, this.candidates);
    const domains = gangTopology === undefined ? [root] : root.children;
    return Math.floor(domains.reduce((most, { supply }) => Math.max(most, supply), 0) / this.supplyPerReplica);
  }

  /** Places all the replicas or none. The cascade comes first: a later tier is not used to save a domain. */
  place(): boolean {
    const { gangLevels } = this.definition;
    const { nodes, offerings } = this.builder.inventory;
    for (let stage = 0; stage < 3 * this.request.tiers.length; stage++) {
      for (const narrowest of gangLevels.keys()) {
        const levels = gangLevels.slice(narrowest);
        const mask = this.candidatesUpTo(stage);
        if (!mask) break;
        // The new nodes of an offering that lacks a label may come up in any domain.
        for (const slot of offerings.keys())
          if (levels.some((level) => nodes.label(slot, level) === undefined)) setBit(mask, slot, false);
        if (this.placeIn(levels, mask)) return true;
      }
    }
    return false;
  }

  /** For each level, tries the domain with most room and counts the replicas that it takes. It changes nothing. */
  nearestDomains(): NearestDomain[] {
    const { builder, replicas } = this;
    const levels = this.definition.gangLabels;
    const tree = this.treeOf(levels, this.candidates);
    const nearest: NearestDomain[] = [];
    let domains = [tree.root];
    for (const topology of levels.toReversed()) {
      domains = domains.flatMap(({ children }) => children);
      const [largest] = domains.filter(({ value }) => value !== undefined).sort((a, b) => b.supply - a.supply);
      if (!largest?.supply) continue;
      const mark = builder.mark();
      const fits = this.fill(tree.slotsIn(largest));
      builder.rollback(mark);
      if (fits > 0) nearest.unshift({ topology, domain: largest.value as string, fits, needs: replicas.length });
    }
    return nearest;
  }

  /**
   * The cascade has three stages for each tier: its nodes, its hot spares and its offerings. Returns the candidates of
   * this stage and the earlier ones, or undefined if this stage has none.
   */
  private candidatesUpTo(stage: number): Mask | undefined {
    const { candidates } = this;
    const { inventory, evaluation, tiers } = this.request;
    const { real, inUse } = inventory.index;
    const spares = evaluation.options.preferHotSpares
      ? inventory.emptyMask()
      : inventory.index.byTrait(HOT_SPARE).covered;
    // Each stage adds to the nodes of the one before.
    const kinds = [inventory.emptyMask(), subtract(real.slice(), spares), real, inUse];
    const rank = Math.floor(stage / 3);
    const [before, after] = kinds.slice(stage % 3);
    const reached = intersect(intersect(inTiers(inventory, [tiers[rank]]), after), candidates);
    if (isEmpty(subtract(reached.slice(), before))) return undefined;
    return unite(reached, intersect(inTiers(inventory, tiers.slice(0, rank)), candidates));
  }

  /** Where replicas keep apart by a label, such as `host`, each value of it supplies one replica at most. */
  private suppliesOf(levels: readonly string[], mask: Mask): Supplies {
    const request = this.request.renewed();
    const { inventory, definition, part } = request;
    const query = request.query();
    const exclusive = exclusiveTopologies(definition).map((label) => [label, inventory.index.byLabel(label)] as const);
    // What a node supplies depends on the nodes before it, unless each has a value of its own.
    const isPerNode = exclusive.every(([, domains]) => domains.isPerNode);
    const seen = new Set<string>();
    const supplyAt = (slot: number): number => {
      let copies = Math.min(copiesAt(query, slot), MAX_SUPPLY);
      for (const [label, domains] of exclusive) {
        const value = domains.valueAt(slot);
        if (value === undefined) continue;
        const key = `${label}\0${value}`;
        copies = !isPerNode && seen.has(key) ? 0 : Math.min(copies, this.supplyPerReplica);
        seen.add(key);
      }
      return Math.min(nodesAt(request, slot) * copies, MAX_SUPPLY);
    };
    const key = part.demand.key + exclusive.map(([label]) => `\0${this.supplyPerReplica} ${label}`).join("");
    return Supplies.of(request, levels, mask, { key: isPerNode ? key : undefined, supplyAt });
  }

  private treeOf(levels: readonly string[], mask: Mask): DomainTree {
    return new DomainTree(this.request, this.suppliesOf(levels, mask), mask);
  }

  private placeIn(levels: readonly string[], mask: Mask): boolean {
    const { builder, definition, replicas } = this;
    const need = replicas.length * this.supplyPerReplica;
    const supplies = this.suppliesOf(levels, mask);
    // Most gangs fit in one leaf, and then need no tree of their own.
    const leaf = builder.inventory.running.get(definition.id) ? undefined : supplies.tightest(need);
    if (leaf) {
      const mark = builder.mark();
      if (this.fill(leaf.slots.filter((slot) => has(mask, slot))) === replicas.length) return true;
      builder.rollback(mark);
    }
    const tree = leaf ? this.treeOf(levels, mask) : new DomainTree(this.request, supplies, mask);
    for (let trial = 0; trial < MAX_TRIALS; trial++) {
      const selection = fewestDomains(tree.root.children, need);
      if (!selection || (definition.gangTopology !== undefined && selection.counts[0] > 1)) return false;
      const mark = builder.mark();
      const placed = this.fill(selection.leaves.flatMap((leaf) => tree.slotsIn(leaf)));
      if (placed === replicas.length) return true;
      this.correctSupplies(tree, selection.leaves, replicas.slice(0, placed));
      builder.rollback(mark);
    }
    return false;
  }

  /** A trial has filled these leaves, so each supplies only what it took. */
  private correctSupplies(tree: DomainTree, leaves: readonly Domain[], placed: readonly number[]): void {
    const { inventory, definition, part } = this.request;
    const counted = definition.parts.filter((other) => areAlike(part, inventory.resolvePart(other)));
    for (const leaf of leaves) leaf.supply = 0;
    for (const replica of placed) {
      const bindings = inventory.running.get(definition.id)?.bindingsOf(replica) ?? [];
      for (const { tasks } of counted) tree.leafOf(bindings[tasks[0]].slot).supply++;
    }
    tree.addUpSupplies();
  }

  /** Places one replica after another in these slots, until one does not fit. Returns how many did. */
  private fill(slots: readonly number[]): number {
    const { builder, definition, replicas } = this;
    const { inventory } = builder;
    const allowed = [...slots];
    let knownSlots = inventory.nodes.length;
    let mask: Mask | undefined;
    const restrict = (candidates: Mask): void => {
      if (!mask || knownSlots < inventory.nodes.length) {
        // A node that is provisioned meanwhile comes from an allowed offering.
        while (knownSlots < inventory.nodes.length) allowed.push(knownSlots++);
        mask = inventory.emptyMask();
        for (const slot of allowed) setBit(mask, slot);
      }
      intersect(candidates, mask);
    };
    const scope = { ...this.scope, restrict };
    const failed = replicas.findIndex(
      (replica) => !new Backtracking(builder, { definition, replicas: [replica], scope, strategy: "greedy" }).run(),
    );
    return failed < 0 ? replicas.length : failed;
  }
}
