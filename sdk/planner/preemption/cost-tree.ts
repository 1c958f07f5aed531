// A tree over the slots, for a best-first search that looks at few of them.
//
// Invariant: no node under a branch comes before the branch in the order of `compareBranches`. A branch gets children
// when a search first reaches it, so a search that ends early never prices most nodes.
import TinyQueue from "tinyqueue";
import { has, type Mask } from "../../inventory/mask.js";
import { compareCosts, type PreemptionCost } from "./cost.js";

/** A lowest branch covers one word of a mask. */
const FAN_OUT = 32;

export interface Pricing {
  /** No node costs less than this. */
  readonly floor: PreemptionCost;
  /** Returns a cost that none of `count` slots from `first` on can beat, or undefined if no eviction there can help. */
  floorOf(first: number, count: number): PreemptionCost | undefined;
  /** Returns a lower bound on the node's cost, or undefined if no eviction there can help. */
  boundAt(slot: number): PreemptionCost | undefined;
  /** Returns the position of the node's tier in the preemptor's cascade. */
  tierPositionAt(slot: number): number;
}

/** A branch covers `span` slots from `first` on, and has the cost and the place of the cheapest. */
export class Branch implements PreemptionCost {
  readonly first: number;
  readonly span: number;
  budgetViolations = 0;
  highestPriority = 0;
  victimCount = 0;
  tierPosition = 0;
  slot: number;
  isHopeless = false;
  children: (Branch | undefined)[] | undefined = undefined;

  constructor(first: number, span: number, cost: PreemptionCost | undefined, tierPosition = 0) {
    this.first = first;
    this.span = span;
    this.slot = first;
    this.tierPosition = tierPosition;
    this.setCost(cost);
  }

  setCost(cost: PreemptionCost | undefined): void {
    this.isHopeless = !cost;
    if (!cost) return;
    this.budgetViolations = cost.budgetViolations;
    this.highestPriority = cost.highestPriority;
    this.victimCount = cost.victimCount;
  }

  standFor(cheapest: Branch | undefined): void {
    this.setCost(cheapest);
    this.tierPosition = cheapest?.tierPosition ?? 0;
    this.slot = cheapest?.slot ?? this.first;
  }
}

function compareBranches(a: Branch, b: Branch): number {
  return compareCosts(a, b) || a.tierPosition - b.tierPosition || a.slot - b.slot;
}

function isCheaper(branch: Branch | undefined, other: Branch | undefined): branch is Branch {
  return !!branch && !branch.isHopeless && (!other || other.isHopeless || compareBranches(branch, other) < 0);
}

export class CostTree {
  private readonly members: Mask;
  private readonly pricing: Pricing;
  private readonly root: Branch;

  constructor(members: Mask, pricing: Pricing) {
    this.members = members;
    this.pricing = pricing;
    let span = FAN_OUT;
    while (span < FAN_OUT * members.length) span *= FAN_OUT;
    this.root = new Branch(0, span, pricing.floor);
  }

  /** Forgets what the node costs. */
  reset(slot: number): void {
    if (!has(this.members, slot)) return;
    const leaf = new Branch(slot, 1, this.pricing.floor, this.pricing.tierPositionAt(slot));
    for (let branch: Branch | undefined = this.root; branch && branch !== leaf; ) {
      if (isCheaper(leaf, branch)) branch.standFor(leaf);
      if (!branch.children) return;
      const position: number = Math.floor((FAN_OUT * (slot - branch.first)) / branch.span);
      if (branch.span === FAN_OUT) branch.children[position] = leaf;
      branch = branch.children[position];
    }
  }

  /**
   * Passes the leaf of the cheapest node in the mask to `acceptOrRefine`, until that returns true. Before returning false,
   * the callback must make the leaf's cost more exact. The leaf then comes up again in its turn.
   */
  search(within: Mask | undefined, acceptOrRefine: (leaf: Branch) => boolean): void {
    const queue = new TinyQueue(this.root.isHopeless ? [] : [this.root], compareBranches);
    const opened: Branch[] = [];
    for (let branch = queue.pop(); branch; branch = queue.pop()) {
      if (branch.span > 1) {
        opened.push(branch);
        branch.children ??= this.childrenOf(branch);
        for (const child of branch.children)
          if (child && !child.isHopeless && isAmong(child, within)) queue.push(child);
        continue;
      }
      if (acceptOrRefine(branch)) break;
      if (!branch.isHopeless) queue.push(branch);
    }
    for (const branch of opened.reverse()) {
      let cheapest: Branch | undefined;
      for (const child of branch.children ?? []) if (isCheaper(child, cheapest)) cheapest = child;
      branch.standFor(cheapest);
    }
  }

  private childrenOf(parent: Branch): (Branch | undefined)[] {
    const { members, pricing } = this;
    const span = parent.span / FAN_OUT;
    const end = Math.min(parent.first + parent.span, FAN_OUT * members.length);
    const children: (Branch | undefined)[] = [];
    for (let first = parent.first; first < end; first += span) {
      if (span > FAN_OUT) children.push(new Branch(first, span, pricing.floor));
      else if (span === FAN_OUT) {
        const floor = members[first / FAN_OUT] === 0 ? undefined : pricing.floorOf(first, span);
        children.push(new Branch(first, span, floor));
      } else {
        const bound = has(members, first) ? pricing.boundAt(first) : undefined;
        children.push(bound && new Branch(first, 1, bound, pricing.tierPositionAt(first)));
      }
    }
    return children;
  }
}

/** Returns false if the mask surely has none of the branch's slots. */
function isAmong({ first, span }: Branch, mask: Mask | undefined): boolean {
  if (!mask || span > FAN_OUT) return true;
  return span === 1 ? has(mask, first) : mask[first / FAN_OUT] !== 0;
}
