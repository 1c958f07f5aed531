import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask, subtract, unite } from "../inventory/mask.js";
import type { Partition } from "../inventory/partition.js";
import { type Matcher, passes, resourceOfKey, type Test } from "../model/selector.js";
import { ANY_CAPABILITY, capabilityTrait, sizeTrait } from "./traits.js";

/** Past 2^53, a value and a bound that differ may round to the same number. */
const isInexact = (bound = 0): boolean => Math.abs(bound) > Number.MAX_SAFE_INTEGER;

/** Clears the nodes that have a value, unless `setPassing` sets their bits. */
function keepPassing({ index }: Inventory, domains: Partition, mask: Mask, setPassing: (passing: Mask) => void): void {
  const passing = subtract(index.borrowCopy(mask), domains.covered);
  setPassing(passing);
  intersect(mask, passing);
  index.giveBack(passing);
}

function narrowByValue(inventory: Inventory, domains: Partition, test: Test, mask: Mask): void {
  const { gt, lt } = test;
  if (!passes(test, undefined)) domains.keepCovered(mask);
  if (test.in || isInexact(gt) || isInexact(lt)) {
    keepPassing(inventory, domains, mask, (passing) => {
      for (const value of test.in ?? domains.values()) if (passes(test, value)) domains.setBits(value, passing);
    });
    return;
  }
  if (gt !== undefined || lt !== undefined)
    keepPassing(inventory, domains, mask, (passing) => domains.setBetween(gt ?? -Infinity, lt ?? Infinity, passing));
  if (test.exists === false) subtract(mask, domains.covered);
  for (const value of test.not ?? []) domains.clearBits(value, mask);
}

function narrowByCapability(inventory: Inventory, test: Test, mask: Mask): void {
  const { index } = inventory;
  const havingAny = (names: readonly string[]): Mask =>
    names.reduce((having, name) => unite(having, index.byTrait(capabilityTrait(name)).covered), inventory.emptyMask());
  if (test.in) intersect(mask, havingAny(test.in));
  if (test.not) subtract(mask, havingAny(test.not));
  if (test.exists !== undefined) (test.exists ? intersect : subtract)(mask, index.byTrait(ANY_CAPABILITY).covered);
}

function narrowByTerm(inventory: Inventory, tests: readonly Test[], mask: Mask): Mask {
  const { index } = inventory;
  for (const test of tests) {
    const resource = resourceOfKey(test.key);
    if (test.key === "capability") narrowByCapability(inventory, test, mask);
    else if (resource === undefined) narrowByValue(inventory, index.byLabel(test.key), test, mask);
    else narrowByValue(inventory, index.byTrait(sizeTrait(resource)), test, mask);
  }
  return mask;
}

/** Clears from the mask the nodes that a selector matches, and returns it. */
export function dropSelected(inventory: Inventory, { terms }: Matcher, mask: Mask): Mask {
  for (const tests of terms) {
    const selected = narrowByTerm(inventory, tests, inventory.index.borrowCopy(mask));
    subtract(mask, selected);
    inventory.index.giveBack(selected);
  }
  return mask;
}

/** Clears from the mask the nodes that a selector does not match, and returns it. */
export function keepSelected(inventory: Inventory, matcher: Matcher, mask: Mask): Mask {
  if (matcher.terms.length === 1) return narrowByTerm(inventory, matcher.terms[0], mask);
  const others = dropSelected(inventory, matcher, inventory.index.borrowCopy(mask));
  subtract(mask, others);
  inventory.index.giveBack(others);
  return mask;
}

/** Returns the nodes and offerings that a selector matches, as a new mask. */
export function selectNodes(inventory: Inventory, matcher: Matcher): Mask {
  return keepSelected(inventory, matcher, inventory.index.inUse.slice());
}
