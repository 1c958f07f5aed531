// Lower bounds on what preempting costs, for one node or for a range of slots.
import type { Term } from "../../engine/query.js";
import { countSlots, has, type Mask } from "../../inventory/mask.js";
import type { Request } from "../decision/request.js";
import { isCardScreen } from "./card-stairs.js";
import { type PreemptionCost, priorityLimitOf } from "./cost.js";
import { isAmong, spanOf } from "./cost-tree.js";
import type { EvictableLoad, Roster } from "./evictable.js";
import type { Gauge, Need } from "./gauge.js";
import { BEYOND_BUDGETS, FREE, lowerOf, type Stairs, stepFor } from "./stairs.js";

/** The last need is for any victim at all, and counts only where no other is short. */
export function needsOf(preemptor: Request, load: EvictableLoad): Need[] {
  const isNeed = (term: Term): boolean => term.units > 0 || isCardScreen(preemptor.inventory, term);
  const terms = [...preemptor.query().terms.filter(isNeed), undefined];
  return terms.map((term) => ({ gauge: load.gaugeOf(term), units: term ? term.units || term.amount : 1 }));
}

/** Returns the stairs for a need, or undefined to leave the need out. */
type StairsFor = (need: Need, keepsBudgets: boolean) => Stairs | undefined;

/** Returns the dearest of the steps that the needs take, or undefined if one is out of reach. */
function dearestStep(needs: readonly Need[], stairsFor: StairsFor, keepsBudgets: boolean): PreemptionCost | undefined {
  let highestPriority = FREE;
  let victimCount = 0;
  for (const need of needs) {
    if (!need.gauge.term && victimCount > 0) break;
    const stairs = stairsFor(need, keepsBudgets);
    if (!stairs) continue;
    const step = stepFor(stairs, need.units);
    if (step === stairs.length) return undefined;
    const priority = stairs[step + 1];
    if (priority < highestPriority) continue;
    victimCount = Math.max(stairs[step + 2], priority > highestPriority ? 0 : victimCount);
    highestPriority = priority;
  }
  return { budgetViolations: 0, highestPriority, victimCount };
}

/** Returns a cost that no preemption can beat, or undefined if no eviction can help. */
function boundBy(preemptor: Request, needs: readonly Need[], stairsFor: StairsFor): PreemptionCost | undefined {
  const limit = priorityLimitOf(preemptor);
  const bound = dearestStep(needs, stairsFor, false);
  if (!bound || bound.highestPriority >= limit) return undefined;
  const gentle = preemptor.inventory.catalog.budgets.length > 0 && dearestStep(needs, stairsFor, true);
  if (!gentle) return bound;
  if (gentle.highestPriority < limit) return gentle;
  return { ...bound, budgetViolations: gentle.highestPriority === BEYOND_BUDGETS ? gentle.victimCount : 1 };
}

export function nodeBound(
  preemptor: Request,
  needs: readonly Need[],
  load: EvictableLoad,
  slot: number,
  roster: Roster,
): PreemptionCost | undefined {
  return boundBy(preemptor, needs, ({ gauge, units }, keepsBudgets) => {
    if (gauge.freeAt(slot) >= units) return undefined;
    gauge.matters = true;
    return load.stairsAt(slot, roster, gauge, keepsBudgets);
  });
}

const NO_STAIRS: Stairs = [];

/**
 * A region is the nodes of one tier that some node rules admit. It has stairs for ranges of slots, in a binary tree. Those
 * take a look at every task to make, so they wait until the searches have done about as much work without them.
 */
export class Region {
  readonly members: Mask;
  private readonly load: EvictableLoad;
  private readonly span: number;
  /** The root is at 1, the children of `i` are at `2i` and `2i + 1`, and each has its stairs in the gauges' places. */
  private readonly ranges = new Map<number, (Stairs | undefined)[] | undefined>();
  private workLeft: number;
  private changesRead = 0;

  constructor(load: EvictableLoad, members: Mask, tasksPerNode: number) {
    this.load = load;
    this.members = members;
    this.span = spanOf(members);
    this.workLeft = countSlots(members) * (2 + tasksPerNode / 2);
  }

  /** Counts a range that a search has priced, and tells whether the region's stairs are now worth making. */
  charge(): boolean {
    return this.workLeft-- < 0;
  }

  /** The span must be a power of two, and divide `first`. */
  bound(preemptor: Request, needs: readonly Need[], first: number, span: number): PreemptionCost | undefined {
    const { restepped } = this.load;
    for (; this.ranges.size > 0 && this.changesRead < restepped.length; this.changesRead++) {
      const slot = restepped[this.changesRead];
      let range = has(this.members, slot) ? (this.span + slot) >>> 1 : 0;
      // V8 looks up a key ever more slowly if it is deleted and set again, as the root would be.
      for (; this.ranges.get(range); range >>>= 1) this.ranges.set(range, undefined);
    }
    this.changesRead = restepped.length;
    return boundBy(preemptor, needs, ({ gauge }, keepsBudgets) =>
      gauge.matters ? this.stairsOver((this.span + first) / span, gauge, keepsBudgets) : undefined,
    );
  }

  private stairsOver(range: number, gauge: Gauge, keepsBudgets: boolean): Stairs {
    const { load, ranges } = this;
    const span = this.span >>> (31 - Math.clz32(range));
    const first = range * span - this.span;
    if (!isAmong(first, span, this.members)) return NO_STAIRS;
    if (span === 1) return load.stairsAt(first, load.rosterAt(first), gauge, keepsBudgets);
    let known = ranges.get(range);
    if (!known) {
      known = [];
      ranges.set(range, known);
    }
    const place = gauge.placeOf(keepsBudgets);
    known[place] ??= lowerOf(
      this.stairsOver(2 * range, gauge, keepsBudgets),
      this.stairsOver(2 * range + 1, gauge, keepsBudgets),
    );
    return known[place];
  }
}
