import { mapValues } from "./dictionary.js";
import { scaleOf, toUnits } from "./quantity.js";
import type { Resources } from "./types.js";

/** These are exact amounts by resource name. Read them with `own`, since users choose the names. */
export type Sizes = Readonly<Record<string, number>>;

const NO_SIZES: Sizes = {};

/** Converts what a node or card has into exact units. It rounds down, so that nothing is promised that is not there. */
export function sizesOf(resources: Resources | undefined): Sizes {
  return resources ? mapValues(resources, (quantity, name) => toUnits(quantity, scaleOf(name), "down")) : NO_SIZES;
}
