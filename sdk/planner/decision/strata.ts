import type { Candidates } from "../../engine/engine.js";
import { has, intersect, isEmpty, isSubset, type Mask, setBit, subtract, unite } from "../../inventory/mask.js";
import type { TierEntry } from "../../model/catalog.js";
import { NODE_RULES } from "../../rules/index.js";
import { mayReadNames } from "../../rules/node-names.js";
import type { RuleContext } from "../../rules/rule.js";
import { keepExistingIn, modelTrait } from "../../rules/traits.js";
import { keepBestRanked } from "./best-ranked.js";
import { nodeRanksOf, type RankOptions, ranksOf, UNRELATED } from "./ranking.js";

/** Returns the nodes and offerings that pass every node rule, as a new mask. */
export function suitableNodes(context: RuleContext): Mask {
  const { inventory, part } = context;
  const mask = inventory.index.inUse.slice();
  for (const rule of NODE_RULES) rule.narrow(context, mask);
  // The kernel checks models card by card. This only spares it the nodes that have no such card.
  const names = part.demand.cards.at(0)?.models;
  const models = names && inventory.knownNames.modelsNamed(names);
  const having = models?.map((model) => inventory.index.byTrait(modelTrait(model)).covered);
  return having ? intersect(mask, having.reduce(unite, inventory.emptyMask())) : mask;
}

export interface Stratum extends Candidates {
  /** Whether all its nodes have the same rank. Past `MAX_STRATA`, one last stratum holds all the rest. */
  readonly uniform: boolean;
  readonly isLast: boolean;
}

/** Every search passes through the strata that are full, at a small cost for each, so their number is limited. */
const MAX_STRATA = 8;

/**
 * A tier's suitable nodes, cut into sets of equal rank, best first, leaving relations aside. The best
 * node is then in the first stratum where anything fits. A stratum is cut when those before it have been found full.
 */
export class Strata {
  private readonly key: string;
  private readonly tier: TierEntry;
  private readonly options: RankOptions;
  private readonly strata: Stratum[] = [];
  private complete = false;
  private readsNames = false;

  constructor(key: string, tier: TierEntry, options: RankOptions) {
    this.key = key;
    this.tier = tier;
    this.options = options;
  }

  at(position: number, context: RuleContext): Stratum | undefined {
    if (position === this.strata.length && !this.complete) this.cut(context);
    return this.strata.at(position);
  }

  /** Puts a new node into the stratum of its twin. Returns false if the two may belong in different ones. */
  extend(slot: number, twin: number): boolean {
    if (this.readsNames) return false;
    for (const stratum of this.strata) {
      if (!has(stratum.mask, twin)) continue;
      setBit(stratum.mask, slot);
      stratum.buffer = undefined;
    }
    return true;
  }

  private cut(context: RuleContext): void {
    this.readsNames = context.inventory.offerings.length > 0 && mayReadNames(context);
    const { inventory, cache, constraints } = context;
    const mask = keepExistingIn(inventory, this.tier, suitableNodes(context));
    for (const stratum of this.strata) subtract(mask, stratum.mask);
    this.complete = isEmpty(mask);
    if (this.complete) return;
    const remaining = inventory.index.borrowCopy(mask);
    const uniform = this.strata.length < MAX_STRATA;
    // The engine caches searches by key, so one key must always mean one set. A uniform stratum's key holds its rank
    // values, and the last stratum's key holds those of the stratum above it.
    const values = uniform
      ? keepBestRanked(inventory, ranksOf(context, this.options, UNRELATED, nodeRanksOf(context)), mask)
      : `below ${this.strata.at(-1)?.key}`;
    this.complete = isSubset(remaining, mask);
    inventory.index.giveBack(remaining);
    // A rank that reads other nodes can move any node between strata when one node changes.
    const version = NODE_RULES.some((rule) => rule.ranksByOtherNodes?.(constraints)) ? inventory.nodesVersion : "";
    this.strata.push({
      key: `${this.key}\0${this.tier.index} ${values} ${version}`,
      mask: cache.charge(mask),
      uniform,
      isLast: this.complete,
    });
  }
}
