import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { RECENT_EVENTS } from "../../sdk/inventory/running.js";
import { BoundedCache } from "../../sdk/model/bounded-cache.js";

test("a full cache drops its entries, and releases each, when the next one comes", () => {
  const released = [];
  const cache = new BoundedCache({ limit: 10, onDrop: (value) => released.push(value) });
  cache.set("a", 1, 4);
  cache.set("b", 2, 4);
  cache.addWeight(2);
  expect([cache.get("a"), cache.get("b"), released]).toEqual([1, 2, []]);
  cache.set("c", 3);
  expect([[...cache], released]).toEqual([[["c", 3]], [1, 2]]);
});

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function heldMegabytes() {
  // The first collection only finds the dead buffers. They are freed by the second.
  collectGarbage();
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 2 ** 20;
}

// Each name is long, so that a few thousand requests would hold far more than the caches may.
const REQUESTS = 3000;
const NAME_BYTES = 16_000;
const ALLOWED_MEGABYTES = 32;

test.each([
  ["a selector that matches no node", (name) => ({ require: { zone: name } })],
  ["a selector that matches every node", (name) => ({ avoid: { zone: name } })],
  ["a label key", (name) => ({ prefer: [{ where: { [name]: "x" } }] })],
  ["a toleration", (name) => ({ tolerations: [{ key: name }] })],
  ["a resource that no node has", (name) => ({ resources: { [name]: 1 } })],
  ["a resource of which it takes nothing", (name) => ({ resources: { [name]: 0 } })],
  ["a card resource", (name) => ({ gpu: { resources: { [name]: 1 } } })],
  ["a card model", (name) => ({ gpu: { models: ["L4", name] } })],
  ["a capability", (name) => ({ capabilities: [name] })],
  ["a pool", (name) => ({ pools: [name, "default"] })],
  ["a port's address", (name) => ({ ports: [{ port: 80, address: name }] })],
  ["a topology", (name) => ({ spread: [{ topology: name, hard: false }] })],
  ["a label of other workloads", (name) => ({ apart: [{ workloads: { [name]: "x" } }] })],
  ["an id", (name) => ({ id: name, resilience: ["zone"] })],
])("requests that each name %s of their own leave little behind", (_, fieldsFor) => {
  // The JS engine's columns are in an ordinary buffer, which is measured.
  const nodes = [{ id: "n", count: 4, resources: { cpu: 8 }, labels: { zone: "a" }, gpus: [{ model: "L4" }] }];
  const fleet = createFleet({ nodes }, { engine: "js" });
  const before = heldMegabytes();
  for (let request = 0; request < REQUESTS; request++) {
    // A padded string would share its padding with the others, and one read from a buffer cannot.
    const name = Buffer.alloc(NAME_BYTES, `${request}-`).toString("latin1");
    fleet.plan({ id: "job", resources: { cpu: 1 }, ...fieldsFor(name) });
  }
  // The fleet remembers a fixed number of its latest bindings, which this displaces.
  expect(fleet.plan({ id: "job", replicas: RECENT_EVENTS }).summary.placed).toBe(RECENT_EVENTS);
  expect(heldMegabytes() - before).toBeLessThan(ALLOWED_MEGABYTES);
  // Using the fleet once more keeps it from being collected before the measurement.
  expect(fleet.plan({ id: "job" }).summary.placed).toBe(1);
});
