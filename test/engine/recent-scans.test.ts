import { expect, test } from "vitest";
import { createKernel } from "../../sdk/engine/choose-kernel.js";
import { Engine } from "../../sdk/engine/engine.js";
import { NO_DEVICES } from "../../sdk/inventory/assignment.js";
import { Binding } from "../../sdk/inventory/binding.js";
import { setBit, slotsOf } from "../../sdk/inventory/mask.js";
import { define } from "../../sdk/model/define.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { loadInventory } from "../../sdk/planner/fleet/create-fleet.js";
import { binpack } from "../../sdk/policies/packing.js";

const NODES = 2000;
const STEPS = 1000;
const ZONES = 2;

/** Places replicas of several sizes in turn, each within a zone and off the nodes that the last few took. */
function fullScansWhilePlacing(name: "wasm" | "js", sizes: number): number {
  const random = seededRandom(sizes);
  const below = (end: number): number => Math.floor(random() * end);
  const nodes = Array.from({ length: NODES }, (_, slot) => ({ id: `n${slot}`, resources: { cpu: 8 + below(200) } }));
  const inventory = loadInventory({ nodes }, undefined);
  const kernel = createKernel(name, inventory.arena);
  let fullScans = 0;
  const counting = Object.create(kernel);
  counting.computeBounds = (...args: Parameters<typeof kernel.computeBounds>): void => {
    fullScans++;
    kernel.computeBounds(...args);
  };
  const engine = new Engine(inventory, counting);
  const definitions = Array.from({ length: sizes }, (_, size) =>
    define({ id: `w${size}`, resources: { cpu: 1 + size / 8 } }),
  );
  const bound: Binding[] = [];
  for (let step = 0; step < STEPS; step++) {
    const [definition, zone] = [definitions[below(sizes)], below(ZONES)];
    const mask = inventory.emptyMask();
    for (let slot = zone; slot < NODES; slot += ZONES) setBit(mask, slot);
    for (const { slot } of bound.slice(-1 - below(8))) setBit(mask, slot, false);
    const query = engine.query(definition.parts[0].demand, binpack);
    const fitting = slotsOf(engine.filter(query, mask.slice()));
    const best = fitting.reduce((a, b) => (binpack.cost(query, b) < binpack.cost(query, a) ? b : a));
    expect(engine.scan(query, mask)).toBe(best);
    bound.push(new Binding(definition, step, 0, best, NO_DEVICES));
    inventory.bind(bound[bound.length - 1]);
    if (below(3) === 0) inventory.unbind(bound.splice(below(bound.length), 1)[0]);
  }
  return fullScans;
}

test.each(["wasm", "js"] as const)("on %s, a few sizes that take turns seldom scan the whole fleet", (name) => {
  expect(fullScansWhilePlacing(name, 5)).toBeLessThan(STEPS / 20);
});

test.each(["wasm", "js"] as const)("on %s, scans stay exact with more sizes than the engine keeps", (name) => {
  expect(fullScansWhilePlacing(name, 100)).toBeGreaterThan(100);
});
