// Small clusters on a tree of switches, and the brute force that a gang's placement on them is compared with.
import type { NodeSpec } from "../../sdk/index.js";

/** This lists, for each spine, the free nodes of each of its leaves. */
type Spines = readonly (readonly number[])[];

/** Leaf names repeat from spine to spine. */
export function network(spines: Spines): NodeSpec[] {
  return spines.flatMap((leaves, spine) =>
    leaves.map((count, leaf) => ({
      id: `s${spine}l${leaf}`,
      count,
      gpus: [{ count: 8 }],
      labels: { spine: `s${spine}`, leaf: `l${leaf}` },
    })),
  );
}

/** Returns the numbers of spines and of leaves that these nodes are under. */
export function switchesOf(nodes: readonly string[]): number[] {
  return [/^s\d+/, /^s\d+l\d+/].map((prefix) => new Set(nodes.map((node) => node.match(prefix)?.[0])).size);
}

/** Tries every set of leaves, and returns the least [spines, leaves] that hold this many nodes, or [0, 0]. */
export function fewestSwitches(spines: Spines, needed: number, mostSpines: number): number[] {
  const leaves = spines.flatMap((sizes, spine) => sizes.map((size) => ({ spine, size })));
  let best = [0, 0];
  for (let set = 1; set < 2 ** leaves.length; set++) {
    const chosen = leaves.filter((_, index) => set & (1 << index));
    const counts = [new Set(chosen.map(({ spine }) => spine)).size, chosen.length];
    if (counts[0] > mostSpines || chosen.reduce((sum, { size }) => sum + size, 0) < needed) continue;
    if (best[0] === 0 || (counts[0] - best[0] || counts[1] - best[1]) < 0) best = counts;
  }
  return best;
}
