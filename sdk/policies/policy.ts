import type { Scorer } from "../engine/scorer.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Definition } from "../model/definition.js";
import type { Mix } from "../model/mix.js";
import type { EngineName } from "../model/options.js";
import type { Shape } from "../model/shape.js";

/** How many nodes have each shape, in no particular order. One that a tier only offers has 0. */
export type Hardware = ReadonlyMap<Shape, number>;

/** What a policy may know of a call, as at its start. While the same object comes back, nothing in it has changed. */
export interface PolicyContext {
  readonly inventory: Inventory;
  readonly engine: EngineName;
  readonly seed: number;
  mix(): Mix;
  /** Whether the mix is mostly what happens to be running, and so is likely to differ in the next call. */
  mixDrifts(): boolean;
  hardware(): Hardware;
}

/** Gives the scorer for one replica. It is made once for a call. */
export type Policy = (definition: Definition, replica: number) => Scorer;

/** `compute`, remembered for as long as its argument lives. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}
