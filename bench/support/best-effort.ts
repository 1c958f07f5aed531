// A model of the best-effort policy of NVIDIA's go-gpuallocator, on the hybrid cube mesh of a DGX-1 V100.
import assert from "node:assert/strict";
import type { GpuLink } from "../../sdk/index.js";

const NVLINKS: Record<number, string> = { 2: "03 04 12 15 23 47 56 67", 1: "01 02 13 26 37 45 46 57" };

/** `nvidia-smi topo -m` shows only the NVLinks of a pair that has any. All other pairs here are `SYS`. */
export const DGX1_LINKS: GpuLink[] = Object.entries(NVLINKS).flatMap(([links, pairs]) =>
  pairs.split(" ").map((pair): GpuLink => ({ cards: [...pair].map(Number), link: `NV${Number(links)}` })),
);

/** A pair scores 100 for each NVLink, plus 50 on one PCIe switch, 30 on one host bridge, and 10 across sockets. */
function pairScore(low: number, high: number): number {
  const links = [1, 2].find((count) => NVLINKS[count].includes(`${low}${high}`)) ?? 0;
  return 100 * links + (low >> 1 === high >> 1 ? 50 : low >> 2 === high >> 2 ? 30 : 10);
}

export function linkScore(cards: readonly number[]): number {
  return cards.reduce(
    (sum, high, index) => cards.slice(0, index).reduce((all, low) => all + pairScore(low, high), sum),
    0,
  );
}

function subsets(cards: readonly number[], size: number): number[][] {
  if (size === 0) return [[]];
  return cards.flatMap((card, index) => subsets(cards.slice(index + 1), size - 1).map((rest) => [card, ...rest]));
}

/** Lists every way to cut the cards into sets of this size, and one shorter set for the rest. */
function splits(cards: readonly number[], size: number): number[][][] {
  if (cards.length === 0) return [[]];
  const [first, ...others] = cards;
  return [size, cards.length % size]
    .filter((length) => length > 0)
    .flatMap((length) => subsets(others, length - 1))
    .flatMap((mates) => {
      const rest = others.filter((card) => !mates.includes(card));
      return splits(rest, size).map((sets) => [[first, ...mates], ...sets]);
    });
}

function highest<T>(items: readonly T[], score: (item: T) => number): T {
  return items.reduce((best, item) => (score(item) > score(best) ? item : best));
}

/** The policy takes the split with the highest total, and then its best full set. */
export function bestEffortSet(free: readonly number[], size: number): number[] {
  const split = highest(splits(free, size), (sets) => sets.reduce((sum, set) => sum + linkScore(set), 0));
  return highest(
    split.filter(({ length }) => length === size),
    linkScore,
  );
}

// The library's own tests expect these choices, which shows that the model is faithful.
const KNOWN_CHOICES = { "0245": "45", "0456": "56", "013": "03", "014": "04" };
for (const [free, chosen] of Object.entries(KNOWN_CHOICES)) {
  assert.equal(bestEffortSet([...free].map(Number), 2).join(""), chosen);
}
