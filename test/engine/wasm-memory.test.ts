// The runtime's refusals are imitated by spies on `WebAssembly`. `test/cli/memory-limit.test.ts` has a real one.
import { afterEach, beforeEach, expect, test, vi } from "vitest";

let createFleet: typeof import("../../sdk/index.js").createFleet;
let simulate: typeof import("../../sdk/simulate/index.js").simulate;

// The pool of instances is a module's state, so each test gets its own.
beforeEach(async () => {
  vi.resetModules();
  ({ createFleet } = await import("../../sdk/index.js"));
  ({ simulate } = await import("../../sdk/simulate/index.js"));
});
afterEach(() => vi.restoreAllMocks());

const { Instance } = WebAssembly;

function allowInstances(count) {
  let made = 0;
  return vi.spyOn(WebAssembly, "Instance").mockImplementation(
    class {
      constructor(...args) {
        made++;
        if (made > count) throw new RangeError("WebAssembly.Instance(): Out of memory");
        // biome-ignore lint/correctness/noConstructorReturn: the caller must get a real instance
        return new Instance(...args);
      }
    },
  );
}

function refuseGrowth() {
  vi.spyOn(WebAssembly.Memory.prototype, "grow").mockImplementation(() => {
    throw new RangeError("WebAssembly.Memory.grow(): Unable to grow instance memory");
  });
}

const nodes = (id, count) => ({ id, count, resources: { cpu: 8, memory: "32Gi" }, gpus: [{ count: 2 }] });
const document = { nodes: [nodes("n", 300)] };
const batch = (id, replicas) => [
  { id: `${id}-plain`, replicas, resources: { cpu: 3 } },
  { id: `${id}-shared`, replicas, resources: { cpu: 1, memory: "1Gi" }, gpu: { share: 0.4 } },
];

test.each(["binpack", "least-stranding"])("without any Wasm memory, auto plans in JS under %s", (policy) => {
  const instantiate = allowInstances(0);
  const expected = createFleet(document, { policy, engine: "js" }).plan(batch("a", 50));
  for (let round = 0; round < 3; round++) {
    const fleet = createFleet(document, { policy });
    expect(fleet.plan(batch("a", 50))).toEqual(expected);
    expect(fleet.engine).toBe("js");
  }
  expect(instantiate).toHaveBeenCalledOnce();
});

test("without any Wasm memory, a simulation runs too", async () => {
  allowInstances(0);
  const options = { kind: "fill", fleet: { nodes: [nodes("n", 4)] }, workloads: batch("a", 1) };
  expect((await simulate(options)).runs).toEqual((await simulate({ ...options, engine: "js" })).runs);
});

test("without any Wasm memory, wasm says what to do, and works once there is one", () => {
  const instantiate = allowInstances(0);
  expect(() => createFleet(document, { engine: "wasm" })).toThrow(
    expect.objectContaining({
      code: "wasm-unavailable",
      message: expect.stringMatching(/Wasm memory.*"auto" or "js"/),
    }),
  );
  instantiate.mockRestore();
  expect(createFleet(document, { engine: "wasm" }).engine).toBe("wasm");
});

test.each(["auto", "wasm"])("with one Wasm memory, fleets and diverging forks take turns under %s", (engine) => {
  allowInstances(1);
  const run = (options) => {
    const first = createFleet(document, options);
    const fleets = [first, first.fork(), createFleet(document, options)];
    const plans = [1, 2, 3, 4].flatMap((round) => fleets.map((fleet, at) => fleet.place(batch(`r${round}`, 150 + at))));
    return { plans, engines: fleets.map((fleet) => fleet.engine) };
  };
  expect(run({ engine })).toEqual({ plans: run({ engine: "js" }).plans, engines: ["wasm", "wasm", "wasm"] });
});

test("when its memory cannot grow, auto goes on in JS", () => {
  const fleets = [createFleet(document), createFleet(document, { engine: "js" })];
  for (const fleet of fleets) fleet.place(batch("a", 50));
  expect(fleets[0].engine).toBe("wasm");
  refuseGrowth();
  const [plan, expected] = fleets.map((fleet) => {
    fleet.addNodes(nodes("more", 20_000));
    return fleet.place(batch("b", 50));
  });
  expect(plan).toEqual(expected);
  expect(fleets[0].engine).toBe("js");
});

test("when its memory cannot grow, wasm throws and the call changes nothing", () => {
  const fleet = createFleet({ nodes: [nodes("n", 20_000)] }, { engine: "wasm" });
  const expected = createFleet(fleet.toJSON(), { engine: "js" }).plan(batch("a", 5));
  refuseGrowth();
  expect(() => fleet.place(batch("a", 5))).toThrow(expect.objectContaining({ code: "limit-exceeded" }));
  vi.restoreAllMocks();
  expect(fleet.place(batch("a", 5))).toEqual(expected);
});
