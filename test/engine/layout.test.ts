import { expect, test } from "vitest";
import { createKernel } from "../../sdk/engine/choose-kernel.js";
import { Engine } from "../../sdk/engine/engine.js";
import { KERNEL_POLICY } from "../../sdk/engine/layout.js";
import { demandOf } from "../../sdk/model/demand.js";
import { loadInventory } from "../../sdk/planner/fleet/create-fleet.js";

test("the Wasm kernel traps on a policy for which it has no case", () => {
  const inventory = loadInventory({ nodes: [{ id: "n", resources: { cpu: 1 } }] }, undefined);
  const engine = new Engine(inventory, createKernel("wasm", inventory.arena));
  const forgotten = { key: "new", kernelPolicy: Object.keys(KERNEL_POLICY).length, parameters: () => [] };
  const query = engine.query(demandOf({ resources: { cpu: 1 } }), forgotten);
  expect(() => engine.scan(query, inventory.index.real)).toThrow(/unreachable/);
});
