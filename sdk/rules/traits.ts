// The ways in which rules and ranks group nodes, other than by label.
import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask, subtract } from "../inventory/mask.js";
import type { Trait } from "../inventory/node-index.js";
import { CAPABILITIES } from "../model/capabilities.js";
import type { TierEntry } from "../model/catalog.js";
import { own } from "../model/dictionary.js";
import type { Shape, ShapeTaint } from "../model/shape.js";

/** Makes a trait that a node either has or lacks. Its partition's `covered` mask holds the nodes that have it. */
function flagTrait(name: string, test: (shape: Shape) => boolean): Trait {
  return { name, read: (shape) => (test(shape) ? "" : undefined) };
}

export const STATE: Trait = { name: "state", read: ({ state }) => (state === "ready" ? undefined : state) };
export const TAINTS: Trait = {
  name: "taints",
  read: ({ taints }) => (taints.length > 0 ? JSON.stringify(taints) : undefined),
};
const DOWN_TAINT = /^node\.kubernetes\.io\/(unreachable|not-ready|out-of-service)$/;
/** Tells whether the taint says that nothing can start on its node. */
export const marksDown = ({ key }: ShapeTaint): boolean => DOWN_TAINT.test(key);
/** A node's value is the key of the taint that marks it as down. */
export const DOWN: Trait = { name: "down", read: ({ taints }) => taints.find(marksDown)?.key };
export const HOT_SPARE = flagTrait("hotSpare", ({ hotSpare }) => hotSpare);
export const LEAVING = flagTrait("leaving", ({ isLeaving }) => isLeaving);
export const HAS_CARDS = flagTrait("cards", ({ cards }) => cards.length > 0);
const TIER: Trait = { name: "tier", read: ({ tier }) => String(tier.index) };

export function capabilityTrait(capability: string): Trait {
  return flagTrait(`capability ${capability}`, ({ capabilities }) => capabilities.includes(capability));
}

/** A node with cards provides `norsk.io/nvidia-gpu` without listing it. */
export const HAS_NVIDIA_GPU = flagTrait(
  "nvidiaGpu",
  ({ cards, capabilities }) => cards.length > 0 || capabilities.includes(CAPABILITIES.nvidiaGpu),
);

export const ANY_CAPABILITY = flagTrait("capabilities", ({ capabilities }) => capabilities.length > 0);

export function modelTrait(model: string): Trait {
  return flagTrait(`model ${model}`, ({ cards }) => cards.some((card) => card.model === model));
}

export function sizeTrait(resource: string): Trait {
  return { name: `size ${resource}`, read: ({ sizes }) => own(sizes, resource)?.toString() };
}

/** Returns the nodes and offerings of these tiers, as a new mask. */
export function inTiers(inventory: Inventory, tiers: readonly TierEntry[]): Mask {
  if (tiers.length === inventory.catalog.tiers.length) return inventory.index.inUse.slice();
  const mask = inventory.emptyMask();
  for (const { index } of tiers) inventory.index.byTrait(TIER).setBits(String(index), mask);
  return mask;
}

export function hasNodeIn({ index }: Inventory, tier: TierEntry, mask: Mask): boolean {
  return index.byTrait(TIER).overlaps(String(tier.index), mask);
}

/** Clears from the mask all but the tier's existing nodes, and returns it. */
export function keepExistingIn({ index, catalog }: Inventory, tier: TierEntry, mask: Mask): Mask {
  if (catalog.tiers.length > 1) {
    const others = index.borrowCopy(mask);
    index.byTrait(TIER).clearBits(String(tier.index), others);
    subtract(mask, others);
    index.giveBack(others);
  }
  return intersect(mask, index.real);
}

/** Returns the existing nodes of these tiers, as a new mask. */
export function existingInTiers(inventory: Inventory, tiers: readonly TierEntry[]): Mask {
  return intersect(inTiers(inventory, tiers), inventory.index.real);
}
