import type { Inventory } from "../../inventory/inventory.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import { compareText } from "../../model/dictionary.js";
import { VARIANT_OF } from "../../model/well-known-labels.js";

/** A variant holds replicas of a workload that run under another id, because their template differs. */
export function variantsOf({ running }: Inventory, id: string): ActiveWorkload[] {
  return [...running.byLabels.withLabel(VARIANT_OF, id)]
    .filter(({ definition }) => definition.id !== id)
    .sort((a, b) => compareText(a.definition.id, b.definition.id));
}
