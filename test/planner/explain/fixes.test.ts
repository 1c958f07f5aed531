import fc from "fast-check";
import { expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";
import { anyWorkload, checkProperty, planOptions } from "../../support/generators.js";
import { ENGINES, reload } from "../../support/trial.js";
import { at, busyFleet, cloud, cores, follows, SCENES, stateOf, zone } from "../moves/support.js";

const live = { taints: [{ key: "dedicated", value: "live" }] };
const cards = (count, more = {}) => ({ id: "g", gpus: [{ model: "T4", count, ...more }] });
const capped = [{ name: "live", tiers: [cloud({ maxNodes: 0 })] }];
const racks = ["1", "2"].map((rack) => cores(rack, 4, { count: 2, labels: { rack } }));

test.each([
  ["it fits", { nodes: [cores("n", 8)] }, cores("w", 8), {}],
  ["nothing would help", { nodes: [cores("n", 8, { state: "unreachable" })] }, cores("w", 1), {}],
  [
    "some nodes are small and others tainted",
    { nodes: [cores("tiny", 2), cores("small", 6.5, { count: 12 }), cores("big", 8, { count: 3, ...live })] },
    cores("w", 8),
    { "ask for 1.5 fewer cores": 12, "tolerate dedicated=live": 3 },
  ],
  [
    "memory is short",
    { nodes: [{ id: "n", resources: { memory: "6Gi" } }] },
    { resources: { memory: "8Gi" } },
    { "ask for 2Gi less memory": 1 },
  ],
  ["no node has a resource", { nodes: [cores("n", 8)] }, { resources: { fpga: 1 } }, { "ask for no fpga": 1 }],
  [
    "one change is not enough",
    { nodes: [cores("n", 7, live)] },
    cores("w", 8),
    { "tolerate dedicated=live, and ask for 1 fewer core": 1 },
  ],
  ["cards are few", { nodes: [cards(3)] }, { gpu: { count: 4 } }, { "ask for 1 fewer card": 1 }],
  ["the model is another", { nodes: [cards(1)] }, { gpu: { models: ["H100"] } }, { "allow the model T4": 1 }],
  [
    "a card is shared",
    { nodes: [cards(1)], running: [{ id: "old", gpu: { share: 0.7 }, ...at("g") }] },
    { gpu: { share: 0.5 } },
    { "ask for a share of 0.3": 1 },
  ],
  [
    "a card's memory is short",
    { nodes: [cards(1, { resources: { memory: "16Gi" } })] },
    { gpu: { resources: { memory: "24Gi" } } },
    { "ask for 8Gi less memory of each card": 1 },
  ],
  [
    "a selector names another zone",
    { nodes: [cores("x", 8, zone("x")), cores("y", 8, { count: 2, ...zone("y") })] },
    { require: { zone: "z" } },
    { "allow zone=y in require": 2 },
  ],
  [
    "a selector names a label that no node has",
    { nodes: [cores("n", 8)] },
    { require: { gen: { gt: 3 } } },
    { "drop gen from require": 1 },
  ],
  ["it avoids every node", { nodes: [cores("n", 8)] }, { avoid: {} }, { "drop avoid": 1 }],
  [
    "a capability is missing",
    { nodes: [cores("n", 8)] },
    { capabilities: ["avx"] },
    { "do without the capability avx": 1 },
  ],
  [
    "nodes are cordoned",
    { nodes: [cores("small", 1, { state: "cordoned" }), cores("n", 8, { count: 4, state: "cordoned" })] },
    cores("w", 2),
    { "uncordon n-0, n-1, n-2 and 1 more": 4 },
  ],
  ["its pool is not there", { nodes: [cores("n", 8)] }, { pools: ["gone"] }, { "add the pool default": 1 }],
  [
    "a tier is at its cap",
    { pools: capped },
    cores("w", 8),
    { "raise maxNodes of live/cloud to 1 (on a new node)": 1 },
  ],
  [
    "its partner does not run",
    { nodes: [cores("n", 8)] },
    follows("db"),
    { "make with[0] a preference (hard: false)": 1 },
  ],
  [
    "its port is taken",
    { nodes: [cores("n", 8)], running: [{ id: "old", ports: [{ port: 80 }], ...at("n") }] },
    { ports: [{ port: 80 }] },
    { "do without the host port 80": 1 },
  ],
  [
    "lower priorities fill the fleet",
    {
      nodes: [cores("n", 8, { count: 3 })],
      running: [cores("low", 8, at("n-0", "n-1")), cores("high", 8, { priority: 2, ...at("n-2") })],
    },
    cores("w", 8, { priority: 1 }),
    { "preempt replicas of lower priority": 2 },
  ],
  [
    "a gang is larger than a rack",
    { nodes: racks },
    cores("w", 4, { replicas: 3, gang: { topology: "rack" } }),
    { "lower gang.min to 2": 4, "ask for 2 fewer cores": 4, "let the gang span more than one rack": 4 },
  ],
  [
    "a gang needs several new nodes",
    { pools: capped },
    cores("w", 8, { replicas: 3, gang: true }),
    { "raise maxNodes of live/cloud to 3 (on new nodes)": 3 },
  ],
  [
    "its tasks are too large for one node",
    { nodes: [cores("n", 4, { count: 2 })] },
    {
      tasks: [
        { name: "in", resources: { cpu: 2 } },
        { name: "out", resources: { cpu: 3 } },
      ],
    },
    { "ask for 1 fewer core for the task out": 2, "let its tasks part (together: none)": 2 },
  ],
])("the fixes when %s", (_, document, workload, expected) => {
  for (const engine of ENGINES) {
    const { fixes } = createFleet(document, { engine }).explain({ id: "w", ...workload });
    expect(fixes.map(({ change, nodes }) => [change, nodes])).toEqual(Object.entries(expected));
  }
});

test("an excluded node can be let back in", () => {
  const { fixes } = createFleet({ nodes: [cores("n", 8)] }).explain({ id: "w" }, { exclude: ["n"] });
  expect(fixes).toEqual([{ change: "do not exclude n", nodes: 1 }]);
});

test("fixes come only after a failure, leave the fleet alone, and are the same after saving and on each engine", () => {
  checkProperty(150, SCENES[0].busy, anyWorkload, planOptions, (scene, workload, options) => {
    const fleet = busyFleet(scene);
    const before = [stateOf(fleet), fleet.plan(workload)];
    const { decision, fixes } = fleet.explain(workload, options);
    expect(fixes.length).toBeLessThanOrEqual(decision === "failure" ? 5 : 0);
    expect([stateOf(fleet), fleet.plan(workload)]).toEqual(before);
    for (const engine of ENGINES) expect(reload(fleet, { engine }).explain(workload, options).fixes).toEqual(fixes);
  });
});

test("asking for fewer cores, as advised, fits on just that many nodes, and any less of a cut on none", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 30 });
  checkProperty(50, sizes, fc.integer({ min: 41, max: 60 }), (tenths, asked) => {
    const fleet = createFleet({ nodes: tenths.map((size, index) => cores(`n${index}`, size / 10)) });
    const [{ change, nodes }] = fleet.explain(cores("w", asked / 10)).fixes;
    const left = asked * 100 - Math.round(1000 * Number(/^ask for (\S+) fewer cores?$/.exec(change)[1]));
    const fitting = (cpu) => fleet.explain(cores("w", `${cpu}m`)).attempts[0].scored.length;
    expect([fitting(left), fitting(left + 1)]).toEqual([nodes, 0]);
  });
});

test("the value that the advice gives can be written as it stands, and then that many nodes fit", () => {
  const writings = {
    cpu: (amount) => ({ resources: { cpu: amount } }),
    memory: (amount) => ({ resources: { memory: amount } }),
    "gpu.resources.memory": (amount) => ({ gpu: { resources: { memory: amount } } }),
  };
  const sizes = fc.array(fc.integer({ min: 1001, max: 40_000 }), { minLength: 1, maxLength: 9 });
  checkProperty(60, sizes, fc.constantFrom(...Object.keys(writings)), (amounts, field) => {
    const unit = field === "cpu" ? "m" : "M";
    const nodes = amounts.map((amount, index) => {
      const { gpu, ...rest } = writings[field](amount + unit);
      return { id: `n${index}`, ...rest, gpus: gpu && [gpu] };
    });
    const ask = (amount) => createFleet({ nodes }).explain({ id: "w", ...writings[field](amount) }, { advice: true });
    const [, named, value, count] = /^lower (\S+) to (\S+): (\d+) nodes? could/.exec(
      ask(41_000 + unit).fixes[0].advice,
    );
    expect([named, ask(value).attempts[0].scored.length]).toEqual([field, Number(count)]);
  });
});

test("advice gives a number of cards, names the task, and counts new nodes", () => {
  const adviceFor = (document, workload) =>
    createFleet(document)
      .explain({ id: "w", ...workload }, { advice: true })
      .fixes.map(({ advice }) => advice);
  expect(adviceFor({ nodes: [cards(3)] }, { gpu: { count: 4 } })).toEqual([
    "lower gpu.count to 3: 1 node could take a replica",
  ]);
  const tasks = ["in", "out"].map((name, index) => ({ name, resources: { cpu: 2 + index } }));
  expect(adviceFor({ nodes: [cores("n", 4)] }, { tasks })).toEqual([
    "lower cpu to 2 for the task out: 1 node could take a replica",
  ]);
  const candidateInstanceTypes = [{ instanceType: "m", costPerHour: 1, resources: { cpu: 8 } }];
  const pools = [{ name: "p", tiers: [{ name: "cloud", candidateInstanceTypes }] }];
  expect(adviceFor({ pools }, { resources: { cpu: 9 } })).toEqual(["lower cpu to 8: it would need 1 new node"]);
});
