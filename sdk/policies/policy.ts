import type { Scorer } from "../engine/scorer.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Definition } from "../model/definition.js";
import type { Mix } from "../model/mix.js";
import type { EngineName } from "../model/options.js";
import type { Shape } from "../model/shape.js";

/**
 * This counts the nodes of each shape, and each instance type as one more node. Which equal shapes are one object
 * depends on the fleet's history, and so does their order. So a policy may only add up counts or take a maximum.
 */
export type ShapeCounts = ReadonlyMap<Shape, number>;

/**
 * This is all that a policy may know of an evaluation, as it was at the start. A mix or hardware object never changes,
 * so what is computed from one can be remembered for as long as that object comes back.
 */
export interface PolicyContext {
  readonly inventory: Inventory;
  readonly engine: EngineName;
  readonly seed: number;
  mix(): Mix;
  /** Tells whether the mix is mostly what happens to be running, and so is likely to differ in the next call. */
  mixDrifts(): boolean;
  hardware(): ShapeCounts;
}

/** A policy gives the scorer for each replica. It is made once for an evaluation. */
export type Policy = (definition: Definition, replica: number) => Scorer;

/** Wraps a function so that it runs once for each object. The result is kept for as long as the object lives. */
export function oncePerObject<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}
