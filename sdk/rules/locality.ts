import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask } from "../inventory/mask.js";
import type { Locality, LocalityLevel } from "../model/types.js";
import type { Bonus, Rule, Subject } from "./rule.js";

/** The label that names a place. The nearest that a placement can come to a core is its node. */
const LABEL_OF: Record<Exclude<LocalityLevel, "cluster">, string> = {
  core: "node",
  socket: "socket",
  host: "host",
  rack: "rack",
};

function setPlaceBits({ index }: Inventory, { places }: Locality, mask: Mask): void {
  for (const { level, name = "" } of places) {
    if (level === "cluster") mask.set(index.inUse);
    else index.byLabel(LABEL_OF[level]).setBits(name, mask);
  }
}

/** The racks that an entry's places are in. */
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

/** An entry gives its weight once for the rack, and once more for the place itself. */
export function localityBonuses({ inventory, definition }: Subject): Bonus[] {
  return definition.constraints.locality.flatMap((entry) => {
    const weight = entry.weight ?? 1;
    const setRackBits = (mask: Mask): void => {
      setPlaceBits(inventory, entry, mask);
      for (const rack of racksOf(inventory, entry)) inventory.index.byLabel("rack").setBits(rack, mask);
    };
    return [
      { weight, setBits: setRackBits },
      { weight, setBits: (mask: Mask): void => setPlaceBits(inventory, entry, mask) },
    ];
  });
}

export const locality: Rule = {
  reason: "selector-mismatch",
  fields: ["locality"],
  narrow({ inventory, definition }, candidates): void {
    for (const entry of definition.constraints.locality.filter(({ hard }) => hard)) {
      const places = inventory.emptyMask();
      setPlaceBits(inventory, entry, places);
      intersect(candidates, places);
    }
  },
};
