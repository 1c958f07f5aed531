// Places a gang in as few domains of its levels as it can. Counting chooses the domains, and the ordinary search then
// places the replicas in them. So a wrong count can cost another trial, but cannot make a plan wrong.
import { intersect, type Mask, setBit, slotsOf } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import type { NearestDomain } from "../../model/results.js";
import { gangConfinements } from "../../rules/together.js";
import { Request, type Scope } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { Backtracking } from "./backtracking.js";
import { areAlike, largestFirst, nodesAt, reachable } from "./bounds.js";
import { DomainTree } from "./domain-tree.js";
import { type Domain, fewestDomains } from "./fewest-domains.js";

/** After this many choices of domains that held less than was counted, the narrowest level is given up. */
const MAX_TRIALS = 32;

export class Hierarchy {
  private readonly builder: PlanBuilder;
  private readonly definition: Definition;
  private readonly replicas: readonly number[];
  private readonly scope: Scope;
  /** This asks for the gang's largest part. It is renewed before each use, since trials change the fleet. */
  private readonly request: Request;
  /** These are the nodes and offerings that could take that part. */
  private readonly slots: readonly number[];

  constructor(builder: PlanBuilder, definition: Definition, replicas: readonly number[], scope: Scope) {
    const { inventory, evaluation } = builder;
    this.builder = builder;
    this.definition = definition;
    this.replicas = replicas;
    this.scope = scope;
    const [largest] = largestFirst(inventory, definition.parts);
    const confinements = gangConfinements(inventory, definition);
    this.request = new Request(evaluation, definition, replicas[0], largest, { ...scope, confinements });
    const mask = reachable(this.request);
    scope.restrict?.(mask);
    this.slots = slotsOf(mask).filter((slot) => nodesAt(this.request, slot) > 0);
  }

  /** Returns an upper bound on the replicas that could start in one domain of the level that the gang may not span. */
  get mostReplicas(): number {
    const { gangTopology, gangLevels } = this.definition;
    const { root, supplyPerReplica } = this.treeOf(gangLevels, this.slots);
    const domains = gangTopology === undefined ? [root] : root.children;
    return Math.floor(domains.reduce((most, { supply }) => Math.max(most, supply), 0) / supplyPerReplica);
  }

  /** Places all the replicas or none. The cascade comes first: a later tier is not used to save a domain. */
  place(): boolean {
    const { gangLevels } = this.definition;
    const { nodes, offerings } = this.builder.inventory;
    const stages = this.slots.map((slot) => this.stageOf(slot));
    for (const stage of [...new Set(stages)].sort((a, b) => a - b)) {
      for (const narrowest of gangLevels.keys()) {
        const levels = gangLevels.slice(narrowest);
        // The new nodes of an offering that lacks a label may come up in any domain.
        const isKnown = (slot: number): boolean =>
          slot >= offerings.length || levels.every((level) => nodes.label(slot, level) !== undefined);
        const slots = this.slots.filter((slot, index) => stages[index] <= stage && isKnown(slot));
        if (this.placeIn(this.treeOf(levels, slots))) return true;
      }
    }
    return false;
  }

  /** For each level, tries the domain with most room and counts the replicas that it takes. It changes nothing. */
  nearestDomains(): NearestDomain[] {
    const { builder, replicas } = this;
    const levels = this.definition.gangLabels;
    const tree = this.treeOf(levels, this.slots);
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

  private treeOf(levels: readonly string[], slots: readonly number[]): DomainTree {
    return new DomainTree(this.request.renewed(), levels, slots);
  }

  /** The cascade tries a tier's nodes, then its hot spares, then its offerings, and then the next tier. */
  private stageOf(slot: number): number {
    const { inventory, evaluation, tiers } = this.request;
    const { tier, hotSpare } = inventory.nodes.shape(slot);
    const isHeldBack = hotSpare && !evaluation.options.preferHotSpares;
    return 3 * tiers.indexOf(tier) + (slot < inventory.offerings.length ? 2 : Number(isHeldBack));
  }

  private placeIn(tree: DomainTree): boolean {
    const { builder, definition, replicas } = this;
    for (let trial = 0; trial < MAX_TRIALS; trial++) {
      const selection = fewestDomains(tree.root.children, replicas.length * tree.supplyPerReplica);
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
