// A search of one tier costs several passes over a mask of the whole fleet. So where the tiers are many, one pass over
// the nodes finds those that have no room, and alike requests skip them until something changes there.
import { ChangeCursor } from "../../inventory/change-log.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Mask } from "../../inventory/mask.js";
import type { TierEntry } from "../../model/catalog.js";
import { keepUnchanged } from "../../rules/rule-cache.js";
import { hasNodeIn } from "../../rules/traits.js";
import type { Request } from "./request.js";

/** Up to this many tiers are simply searched in turn. */
const FEW_TIERS = 8;
/** This many searches that fail cost about as much as the pass. */
const MISSES_BEFORE_A_PASS = 3;

/** Marks the tiers in which no node or offering has room for the requests of one shape, whatever their relations. */
class FullTiers {
  /** This has a 1 at the index of each tier that is known to be full. */
  readonly marks: Uint8Array;
  private readonly cursor = new ChangeCursor();

  constructor(tierCount: number) {
    this.marks = new Uint8Array(tierCount);
  }

  catchUp({ columns: { changes }, nodes }: Inventory): void {
    const changed = this.cursor.advance(changes);
    if (changed) for (const slot of changed) this.marks[nodes.shape(slot).tier.index] = 0;
    else this.marks.fill(0);
  }
}

function fullTiersOf({ inventory, cache, suitabilityKey, part }: Request): Uint8Array {
  const key = `${suitabilityKey}\0${part.demand.key}/full tiers`;
  const { length } = inventory.catalog.tiers;
  const full = cache.recall<FullTiers>(key, keepUnchanged) ?? cache.keep(key, new FullTiers(length), length);
  full.catchUp(inventory);
  return full.marks;
}

function* skippingFullTiers(request: Request): Generator<TierEntry> {
  const { inventory, tiers, evaluation } = request;
  const isFull = fullTiersOf(request);
  let misses = 0;
  let allowed: Mask | undefined;
  for (const tier of tiers) {
    if (isFull[tier.index] || (allowed && !hasNodeIn(inventory, tier, allowed))) continue;
    yield tier;
    if (++misses !== MISSES_BEFORE_A_PASS) continue;
    const withRoom = evaluation.solver.engine.filter(request.query(), request.suitable.slice());
    for (const each of tiers) isFull[each.index] ||= hasNodeIn(inventory, each, withRoom) ? 0 : 1;
    allowed = request.narrow(withRoom);
  }
}

/** Returns the request's tiers in cascade order, less some that cannot take it. The fleet must not change meanwhile. */
export function tiersToTry(request: Request): Iterable<TierEntry> {
  return request.tiers.length <= FEW_TIERS ? request.tiers : skippingFullTiers(request);
}
