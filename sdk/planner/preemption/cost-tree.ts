// A tree over the slots of each tier, for a best-first search that looks at few of them.
//
// Invariant: no node under a branch comes before the branch in the order of `compareBranches`. A branch gets children
// when a search first reaches it, so a search that ends early never prices most nodes.
import TinyQueue from "tinyqueue";
import { has, type Mask } from "../../inventory/mask.js";
import { compareCosts, type PreemptionCost } from "./cost.js";

const FAN_OUT = 4;

export const BELOW_ANY_COST: PreemptionCost = { budgetViolations: -1, highestPriority: 0, victimCount: 0 };

/** Returns a cost that none of `span` slots from `first` on can beat, or undefined if no eviction there can help. */
export type Pricing = (tier: number, first: number, span: number) => PreemptionCost | undefined;

/** Returns the number of slots under the root of a tree that covers the mask. */
export function spanOf(mask: Mask): number {
  let span = 1;
  while (span < 32 * mask.length) span *= FAN_OUT;
  return span;
}

/** A branch covers `span` slots from `first` on, and has the cost and the place of the cheapest. */
export class Branch implements PreemptionCost {
  /** This is the position of the nodes' tier in the preemptor's cascade. */
  readonly tier: number;
  readonly first: number;
  readonly span: number;
  budgetViolations = 0;
  highestPriority = 0;
  victimCount = 0;
  slot: number;
  isHopeless = false;
  /** A branch starts with its parent's cost, and gets its own when that comes first. */
  isPriced = false;
  children: Branch[] | undefined = undefined;

  constructor(tier: number, first: number, span: number, cost: PreemptionCost) {
    this.tier = tier;
    this.first = first;
    this.span = span;
    this.slot = first;
    this.setCost(cost);
  }

  setCost(cost: PreemptionCost | undefined): void {
    this.isHopeless = !cost;
    if (!cost) return;
    this.budgetViolations = cost.budgetViolations;
    this.highestPriority = cost.highestPriority;
    this.victimCount = cost.victimCount;
  }

  /** Takes the bound if it is higher than the branch's cost, and says whether it is. */
  raiseTo(bound: PreemptionCost | undefined): boolean {
    if (bound && compareCosts(bound, this) <= 0) return false;
    this.setCost(bound);
    this.slot = this.first;
    return true;
  }
}

function compareBranches(a: Branch, b: Branch): number {
  return compareCosts(a, b) || a.tier - b.tier || a.slot - b.slot;
}

/** Tells whether the mask has any of the slots. */
export function isAmong(first: number, span: number, mask: Mask): boolean {
  if (span < 32) return (mask[first >>> 5] & (((1 << span) - 1) << first)) !== 0;
  const end = Math.min(mask.length, (first + span) >>> 5);
  for (let word = first >>> 5; word < end; word++) if (mask[word] !== 0) return true;
  return false;
}

export class CostTree {
  private readonly members: readonly Mask[];
  private readonly pricing: Pricing;
  private readonly roots: Branch[];

  /** `members` has the nodes of each tier. */
  constructor(members: readonly Mask[], pricing: Pricing) {
    this.members = members;
    this.pricing = pricing;
    this.roots = members.map((mask, tier) => new Branch(tier, 0, spanOf(mask), BELOW_ANY_COST));
  }

  /** Forgets what the node costs. */
  reset(slot: number): void {
    let branch = this.roots.find(({ tier }) => has(this.members[tier], slot));
    for (; branch; branch = branch.children?.find(({ first, span }) => slot < first + span)) {
      branch.setCost(BELOW_ANY_COST);
      branch.slot = branch.first;
      branch.isPriced = branch.children !== undefined;
    }
  }

  /**
   * Passes the leaf of the cheapest node in the mask to `acceptOrRefine`, until that returns true. Before returning false,
   * the callback must make the leaf's cost more exact. The leaf then comes up again in its turn.
   */
  search(within: Mask | undefined, acceptOrRefine: (leaf: Branch, hasRivals: boolean) => boolean): void {
    const queue = new TinyQueue<Branch>([], compareBranches);
    const offer = (branch: Branch): void => {
      if (!branch.isHopeless && (!within || isAmong(branch.first, branch.span, within))) queue.push(branch);
    };
    this.roots.forEach(offer);
    const opened: Branch[] = [];
    for (let branch = queue.pop(); branch; branch = queue.pop()) {
      const { isPriced } = branch;
      branch.isPriced = true;
      if (!isPriced && branch.raiseTo(this.pricing(branch.tier, branch.first, branch.span))) offer(branch);
      else if (branch.span > 1) {
        opened.push(branch);
        branch.children ??= this.childrenOf(branch);
        branch.children.forEach(offer);
      } else if (acceptOrRefine(branch, queue.length > 0)) break;
      else offer(branch);
    }
    for (const branch of opened.reverse()) {
      let cheapest: Branch | undefined;
      for (const child of branch.children ?? [])
        if (!child.isHopeless && (!cheapest || compareBranches(child, cheapest) < 0)) cheapest = child;
      branch.setCost(cheapest);
      branch.slot = cheapest?.slot ?? branch.first;
    }
  }

  private childrenOf(parent: Branch): Branch[] {
    const span = parent.span / FAN_OUT;
    const children: Branch[] = [];
    for (let first = parent.first; first < parent.first + parent.span; first += span)
      if (isAmong(first, span, this.members[parent.tier])) children.push(new Branch(parent.tier, first, span, parent));
    return children;
  }
}
