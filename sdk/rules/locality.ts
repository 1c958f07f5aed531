import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask } from "../inventory/mask.js";
import type { Constraints } from "../model/constraints.js";
import type { Locality, LocalityLevel } from "../model/types.js";
import { softenEntries } from "./remedy.js";
import { type NodeContext, type NodeRule, type RankTerm, rankTerm } from "./rule.js";

/** The label that names a place. The nearest that a placement can come to a core is its node. */
const LABEL_OF: Record<Exclude<LocalityLevel, "cluster">, string> = {
  core: "node",
  socket: "socket",
  host: "host",
  rack: "rack",
};

function entriesOf({ fields }: Constraints<"locality">): readonly Locality[] {
  return fields.locality ?? [];
}

function setPlaceBits({ index }: Inventory, { places }: Locality, mask: Mask): void {
  for (const { level, name = "" } of places) {
    if (level === "cluster") mask.set(index.inUse);
    else index.byLabel(LABEL_OF[level]).setBits(name, mask);
  }
}

/** Returns the racks that an entry's places are in. */
export function racksOf({ index, nodes }: Inventory, { places }: Locality): Set<string> {
  const racks = new Set<string>();
  for (const { level, name = "" } of places) {
    if (level === "rack") racks.add(name);
    if (level === "rack" || level === "cluster") continue;
    for (const slot of index.byLabel(LABEL_OF[level]).members(name)) {
      const rack = nodes.label(slot, "rack");
      if (rack !== undefined) racks.add(rack);
    }
  }
  return racks;
}

function setRackBits(inventory: Inventory, entry: Locality, mask: Mask): void {
  setPlaceBits(inventory, entry, mask);
  for (const rack of racksOf(inventory, entry)) inventory.index.byLabel("rack").setBits(rack, mask);
}

/** An entry gives its weight once to the racks of its places, and once more to the places themselves. */
export function localityTerms({ inventory, constraints }: NodeContext<"locality">): RankTerm[] {
  return entriesOf(constraints).flatMap((entry): RankTerm[] => [
    rankTerm(inventory, entry.weight ?? 1, (mask) => setRackBits(inventory, entry, mask)),
    rankTerm(inventory, entry.weight ?? 1, (mask) => setPlaceBits(inventory, entry, mask)),
  ]);
}

/** Returns the places of the soft entries, or at the level `rack` their whole racks, as a new mask. */
export function nodesNearData(inventory: Inventory, constraints: Constraints, level: "host" | "rack"): Mask {
  const near = inventory.emptyMask();
  const setBits = level === "rack" ? setRackBits : setPlaceBits;
  for (const entry of entriesOf(constraints)) if (!entry.hard) setBits(inventory, entry, near);
  return near;
}

/** `locality`: a node must be one of the places of each hard entry. Every entry also counts in a rank of its own. */
export const locality: NodeRule<"locality"> = {
  scope: "node",
  reason: "selector-mismatch",
  wording: "labels do not match",
  fields: ["locality"],

  narrow({ inventory, constraints }, candidates) {
    for (const entry of entriesOf(constraints).filter(({ hard }) => hard)) {
      const places = inventory.emptyMask();
      setPlaceBits(inventory, entry, places);
      intersect(candidates, places);
    }
  },

  statesPreference: (constraints) => entriesOf(constraints).length > 0,
  // A node ranks higher for being in the rack of a place, and that place may be another node.
  ranksByOtherNodes: (constraints) => entriesOf(constraints).length > 0,
  obstacles: (context) => softenEntries(locality, context, { field: "locality", hardByDefault: false }),
};
