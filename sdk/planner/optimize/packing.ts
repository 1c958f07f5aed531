// A batch as a vector packing problem. It only proposes: the planner checks each proposal against every real rule.
import type { Definition, Part } from "../../model/definition.js";

/** One part of one replica. */
export interface Item {
  readonly definition: Definition;
  readonly replica: number;
  readonly part: Part;
}

/** Items that can swap places. */
export interface Kind {
  readonly index: number;
  readonly items: Item[];
  readonly size: readonly number[];
  /** Its size as one number. */
  readonly bulk: number;
  readonly priority: number;
  /** Other kinds that it never shares a node with. */
  readonly conflicts: Set<Kind>;
  /** It stays on the node that it has. */
  readonly locked: boolean;
  /** It may not be left out to make room. */
  readonly required: boolean;
}

/** A node that exists, or an offer, of which there may be many bins. */
export interface Vessel {
  readonly slot: number;
  readonly isOffering: boolean;
  readonly tier: number;
  readonly cost: number;
  /** Whether it is in use even with none of the items. */
  readonly occupied: boolean;
  readonly capacity: readonly number[];
  /** By kind: how many it may hold. */
  readonly most: number[];
}

export interface Bin {
  vessel: Vessel;
  readonly kinds: Kind[];
  readonly load: number[];
}

export interface Packing {
  readonly bins: Bin[];
  readonly leftOut: Kind[];
}

export interface Problem {
  readonly kinds: readonly Kind[];
  /** Cheapest first. */
  readonly offerings: readonly Vessel[];
  /** By tier: how many new nodes it may have. */
  readonly nodeAllowance: readonly number[];
}

/** Costs are sums of decimals, so a smaller difference is none. */
export const COST_TOLERANCE = 1e-9;

export function emptyBin(vessel: Vessel): Bin {
  return { vessel, kinds: [], load: vessel.capacity.map(() => 0) };
}

export function copyBin({ vessel, kinds, load }: Bin): Bin {
  return { vessel, kinds: [...kinds], load: [...load] };
}

export function addTo(bin: Bin, kind: Kind): void {
  bin.kinds.push(kind);
  for (let axis = 0; axis < bin.load.length; axis++) bin.load[axis] += kind.size[axis];
}

export function takes({ vessel, kinds, load }: Bin, kind: Kind): boolean {
  for (let axis = 0; axis < load.length; axis++) {
    if (kind.size[axis] > 0 && load[axis] + kind.size[axis] > vessel.capacity[axis]) return false;
  }
  let room = vessel.most[kind.index];
  if (room === 0 || (room > kinds.length && kind.conflicts.size === 0)) return room > 0;
  for (const other of kinds) {
    if (other === kind) room--;
    else if (kind.conflicts.size > 0 && kind.conflicts.has(other)) return false;
  }
  return room > 0;
}

export function holds(vessel: Vessel, { kinds, load }: Bin): boolean {
  if (load.some((amount, axis) => amount > vessel.capacity[axis])) return false;
  const counts = new Map<Kind, number>();
  for (const kind of kinds) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return [...counts].every(([{ index }, count]) => count <= vessel.most[index]);
}

export function isNew({ vessel, kinds }: Bin): boolean {
  return vessel.isOffering && !kinds.some(({ locked }) => locked);
}

/** By tier: how many more new nodes it may have beside these bins. */
export function nodeAllowanceBeside({ nodeAllowance }: Problem, bins: readonly Bin[]): number[] {
  const left = [...nodeAllowance];
  for (const { vessel } of bins) if (vessel.isOffering) left[vessel.tier]--;
  return left;
}
