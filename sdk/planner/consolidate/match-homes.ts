// A search that lets items trade places shuffles equal items, and the loads of equal nodes, to no purpose. This undoes
// that, which saves moves and the deadlocks among them. The cost stays the same.
import { has } from "../../inventory/mask.js";
import { groupBy } from "../../model/group-by.js";
import { sumOf } from "./coarsen.js";
import type { Bin, Item, Packing } from "./packing.js";

/** Matching compares every load with every node of its group, so a large group is cut into pieces. */
const MAX_GROUP = 200;

/** Returns a function that gives the same number to items that can swap places. */
function kindsOf(items: readonly Item[]): (item: Item) => number {
  const masks = new Map([...new Set(items.map(({ allowed }) => allowed))].map((mask, number) => [mask, number]));
  const keyOf = ({ size, allowed, tasks, statedTerms, selectingTerms }: Item): string => {
    const isRelated = statedTerms.length + selectingTerms.length > 0;
    return `${size} ${masks.get(allowed)} ${tasks.map(({ definition }) => (isRelated ? definition.id : ""))}`;
  };
  const kinds = new Map(
    [...groupBy(items, keyOf).values()].flatMap((alike, kind) => alike.map((item) => [item, kind])),
  );
  return (item) => kinds.get(item) as number;
}

/** Gives each load to the equal node on which most of it runs already, greedily. */
function matchLoads(packing: Packing, bins: readonly Bin[], kindOf: (item: Item) => number): void {
  const residents = bins.map((bin) => groupBy(bin.residents, kindOf));
  const pairs = bins
    .filter(({ isOpen }) => isOpen)
    .flatMap((from) => {
      const load = [...groupBy(from.items, kindOf)];
      return bins.flatMap((to, index) => {
        if (to !== from && !from.items.every(({ allowed }) => has(allowed, to.type.slot))) return [];
        const staying = load.flatMap(([kind, items]) => items.slice(0, residents[index].get(kind)?.length ?? 0));
        return { from, to, count: staying.length, value: sumOf(staying, ({ value }) => value) };
      });
    })
    .sort((a, b) => b.value - a.value || b.count - a.count);
  const targets = new Map<Bin, Bin>();
  const taken = new Set<Bin>();
  for (const { from, to } of pairs) {
    if (targets.has(from) || taken.has(to)) continue;
    targets.set(from, to);
    taken.add(to);
  }
  if (bins.some((bin) => bin.isOpen && !targets.has(bin))) return;
  const loads = [...targets].map(([from, to]) => ({ to, items: packing.close(from) }));
  for (const { to, items } of loads) {
    packing.open(to);
    for (const item of items) packing.put(item, to);
  }
}

/** Deals the places of equal items out again, so that as many as possible stay where they are. */
function matchItems(packing: Packing, alike: readonly Item[]): void {
  const places = groupBy(
    alike.map(({ bin }) => bin as Bin),
    (bin) => bin,
  );
  const moving = alike.filter((item) => {
    const place = places.get(item.home)?.pop();
    if (place) packing.put(item, place);
    return !place;
  });
  for (const [index, place] of [...places.values()].flat().entries()) packing.put(moving[index], place);
}

export function matchHomes(packing: Packing): void {
  const { items, existing } = packing.problem;
  const kindOf = kindsOf(items);
  const removable = existing.filter(({ isRemovable }) => isRemovable);
  for (const bins of groupBy(removable, ({ type }) => `${type.cost} ${type.capacity} ${type.supplies}`).values()) {
    for (let start = 0; start < bins.length; start += MAX_GROUP)
      matchLoads(packing, bins.slice(start, start + MAX_GROUP), kindOf);
  }
  // An item may be on a node that would not take it today, and then no other may take its place.
  const free = items.filter(({ isMovable, allowed, bin }) => isMovable && has(allowed, (bin as Bin).type.slot));
  for (const alike of groupBy(free, kindOf).values()) matchItems(packing, alike);
  packing.commit();
}
