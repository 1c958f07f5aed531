// Two ways to build a packing from the linear relaxation. Each starts from the fleet as it is.
import { groupBy } from "../../model/group-by.js";
import { type Cohort, cautiousCohorts, type Granularity, MAX_CLASSES } from "./classes.js";
import type { Item } from "./packing.js";
import type { Repacker } from "./repacker.js";
import { packByRounding, type RoundingOptions, stockTypeOf } from "./rounding.js";
import { type Valuation, yardsticksOf } from "./valuation.js";

const MAX_DOMAIN_GROUPS = 8;
/** Each group of equal existing nodes adds a row to the relaxation. */
const MAX_STOCK_GROUPS = 48;
const MAX_STOCK = 1000;

const isLoose = ({ bin }: Item): boolean => bin === undefined;

/** Items that are held to different zones never share a node, so a large problem is solved one zone at a time. */
function subproblems(items: readonly Item[], granularity: Granularity): Cohort[][] {
  const groups = [...groupBy(items, ({ domainKey }) => domainKey).values()];
  const whole = cautiousCohorts(items, granularity);
  if (whole.length < MAX_CLASSES || groups.length < 2 || groups.length > MAX_DOMAIN_GROUPS) return [whole];
  const maxClasses = Math.ceil(MAX_CLASSES / Math.cbrt(groups.length));
  return groups.map((group) => cautiousCohorts(group, { ...granularity, maxClasses }));
}

/** Gives each loose item any room that there is, or a new node. Returns the first for which neither can be had. */
function placeLeftovers(repacker: Repacker, items: readonly Item[], fill: number): Item | undefined {
  return items.find((item) => {
    if (isLoose(item)) repacker.fillOpenBins([item]);
    return isLoose(item) && !repacker.buyFor(item, fill);
  });
}

/** Removes every node that the relaxation would not keep, and packs its items into the others and into new ones. */
export function replaceNodes(repacker: Repacker, valuation: Valuation, { fill, scale }: RoundingOptions): void {
  const { packing } = repacker;
  const removed = packing.bins.filter((bin) => bin.isRemovable && !valuation.worthKeeping.has(bin));
  const loose = removed.flatMap((bin) => packing.close(bin)).sort((a, b) => b.value - a.value);
  // The nodes that stay are paid for, so they are filled first.
  repacker.fillOpenBins(loose);
  const granularity = { maxClasses: MAX_CLASSES, yardsticks: yardsticksOf(valuation.worthBuying) };
  const groups = subproblems(loose.filter(isLoose), granularity);
  for (const cohorts of groups)
    packByRounding(packing, cohorts, { fill, scale: scale / groups.length, shortlist: valuation.shortlist });
  for (const bin of packing.bins) repacker.downsize(bin, fill);
  for (const item of loose) if (placeLeftovers(repacker, [item], fill)) packing.restore(item.home);
  packing.commit();
}

/**
 * Packs everything that can move afresh, also on the nodes that stay. It returns false, and changes nothing, if the
 * nodes are too varied or an item finds no place.
 */
export function repackNodes(repacker: Repacker, { fill, scale }: RoundingOptions): boolean {
  const { packing } = repacker;
  const { items, existing } = packing.problem;
  const movable = items.filter(({ isMovable }) => isMovable);
  const cohorts = cautiousCohorts(movable, { maxClasses: MAX_CLASSES, yardsticks: [] });
  for (const item of movable) packing.put(item, undefined);
  for (const bin of existing) if (bin.isRemovable) packing.close(bin);
  const alike = groupBy(existing, (bin) => {
    const { cost, capacity, maxItems } = stockTypeOf(bin, cohorts);
    return `${cost} ${capacity} ${maxItems}`;
  });
  const isTractable = alike.size <= MAX_STOCK_GROUPS && existing.length <= MAX_STOCK;
  if (isTractable) packByRounding(packing, cohorts, { fill, scale, stock: [...alike.values()] });
  const isPacked = isTractable && !placeLeftovers(repacker, movable, fill);
  if (isPacked) packing.commit();
  else packing.rollback();
  return isPacked;
}
