// Sorts many things of different sizes into a few clusters, so that a linear program over the clusters stays small.
import TinyQueue from "tinyqueue";
import { groupBy } from "../../model/group-by.js";

export interface Measures<T> {
  sizeOf(thing: T): readonly number[];
  /** Things with different keys share a cluster only if there are too many keys. */
  keyOf(thing: T): unknown;
  /** A thing stands for this many equal ones, or by default for one. */
  countOf?(thing: T): number;
}

interface Cluster<T> {
  readonly members: T[];
  /** The members differ most in this dimension, and by this much in all. */
  readonly dimension: number;
  readonly spread: number;
  readonly mean: number;
}

export function sumOf<T>(things: readonly T[], amountOf: (thing: T) => number): number {
  return things.reduce((sum, thing) => sum + amountOf(thing), 0);
}

/** Splits the most varied cluster in two until there are enough. With few different sizes, each has its own cluster. */
export function coarsen<T>(things: readonly T[], maxClusters: number, measures: Measures<T>): T[][] {
  const { sizeOf, keyOf, countOf = () => 1 } = measures;
  const total = (members: readonly T[], amountOf: (thing: T) => number): number =>
    sumOf(members, (thing) => countOf(thing) * amountOf(thing));
  if (things.length === 0) return [];
  const amountOf = (thing: T, dimension: number): number => Math.min(sizeOf(thing)[dimension], Number.MAX_SAFE_INTEGER);
  const totals = sizeOf(things[0]).map((_, dimension) => total(things, (thing) => amountOf(thing, dimension)));
  const clusterOf = (members: T[]): Cluster<T> => {
    let widest = { members, dimension: 0, spread: 0, mean: 0 };
    for (const [dimension, inAll] of totals.entries()) {
      const first = amountOf(members[0], dimension);
      if (members.every((thing) => amountOf(thing, dimension) === first)) continue;
      const mean = total(members, (thing) => amountOf(thing, dimension)) / sumOf(members, countOf);
      const spread = total(members, (thing) => Math.abs(amountOf(thing, dimension) - mean)) / inAll;
      if (spread > widest.spread) widest = { members, dimension, spread, mean };
    }
    return widest;
  };

  const byKey = [...groupBy(things, keyOf).values()].sort((a, b) => sumOf(b, countOf) - sumOf(a, countOf));
  const maxKeys = Math.ceil(0.75 * maxClusters);
  const start = byKey.length > maxKeys ? [...byKey.slice(0, maxKeys - 1), byKey.slice(maxKeys - 1).flat()] : byKey;
  const clusters = new TinyQueue(start.map(clusterOf), (a, b) => b.spread - a.spread);
  while (clusters.length < maxClusters && (clusters.peek() as Cluster<T>).spread > 0) {
    const { members, dimension, mean } = clusters.pop() as Cluster<T>;
    const halves = groupBy(members, (thing) => amountOf(thing, dimension) > mean);
    for (const half of halves.values()) clusters.push({ ...clusterOf(half), ...(halves.size < 2 && { spread: 0 }) });
  }
  return clusters.data.map(({ members }) => members);
}
