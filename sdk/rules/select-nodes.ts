import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask, subtract, unite } from "../inventory/mask.js";
import type { Partition } from "../inventory/partition.js";
import { type Matcher, passes, resourceOfKey, type Test } from "../model/selector.js";
import { ANY_CAPABILITY, capabilityTrait, sizeTrait } from "./traits.js";

function narrowByValue(inventory: Inventory, domains: Partition, test: Test, mask: Mask): void {
  const absentPasses = passes(test, undefined);
  // Only the values that the test names need a look, unless it compares numbers.
  if (test.in || test.gt !== undefined || test.lt !== undefined) {
    const passing = absentPasses ? subtract(mask.slice(), domains.covered) : inventory.emptyMask();
    for (const value of test.in ?? domains.values()) if (passes(test, value)) domains.setBits(value, passing);
    intersect(mask, passing);
    return;
  }
  if (!absentPasses) intersect(mask, domains.covered);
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

/** Returns the nodes and offerings that a selector matches, as a new mask. */
export function selectNodes(inventory: Inventory, matcher: Matcher): Mask {
  const { index } = inventory;
  let selected: Mask | undefined;
  for (const tests of matcher.terms) {
    const mask = index.inUse.slice();
    for (const test of tests) {
      const resource = resourceOfKey(test.key);
      if (test.key === "capability") narrowByCapability(inventory, test, mask);
      else if (resource === undefined) narrowByValue(inventory, index.byLabel(test.key), test, mask);
      else narrowByValue(inventory, index.byTrait(sizeTrait(resource)), test, mask);
    }
    selected = selected ? unite(selected, mask) : mask;
  }
  return selected ?? inventory.emptyMask();
}
