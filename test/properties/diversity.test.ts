// Fleets with many pools, taints, label keys or label values take paths that the small random fleets never reach.
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { at, cores, elastic, labelled, livePool, machine, nodesOf, takers } from "../support/builders.js";
import { Trial } from "../support/trial.js";

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

function dice(seed) {
  const random = seededRandom(seed);
  const below = (end) => Math.floor(random() * end);
  return { below, oneOf: (...items) => items[below(items.length)] };
}

/** Places and releases workloads, and now and then replaces a node. The oracle must foresee every answer. */
function churn({ below }, { node, workload, nodeCount, sections }) {
  const trial = Trial.of({ nodes: times(nodeCount, node), ...sections });
  const running = [];
  const steps = 90;
  for (let step = 0; step < steps; step++) {
    const id = `w${step}`;
    if (trial.place([{ id, ...workload() }]).placements.length > 0) running.push(id);
    if (running.length > 0 && below(3) === 0) trial.change("release", ...running.splice(below(running.length), 1));
    if (step % 40 !== 39) continue;
    trial.change("removeNode", `n${Math.floor(step / 40)}`);
    trial.change("addNodes", [node(nodeCount + step)]);
  }
  expect(trial.predictions).toBeGreaterThan(steps);
}

test.each([1, 2, 3, 4])("a full tier is tried again once it has room, seed %i", (seed) => {
  const random = dice(seed);
  const { below, oneOf } = random;
  const tier = (index) =>
    index % 6 === 5 ? elastic("t", [machine("m", 4, 1)], { maxNodes: 4 }) : { name: "t", kind: "local-servers" };
  const pools = times(14, (index) => ({ name: `p${index}`, tiers: [tier(index)] }));
  const reversed = pools.map(({ name }) => name).reverse();
  const labels = { app: "web" };
  churn(random, {
    nodeCount: 40,
    sections: { pools },
    node: (index) =>
      cores(`n${index}`, 2 + below(3), { pool: `p${index % 14}`, tier: "t", labels: { zone: index % 3 } }),
    workload: () => ({
      replicas: 1 + below(3),
      resources: { cpu: oneOf(1, 2, 2, 3) },
      ...oneOf({}, {}, { pools: reversed }, { require: { zone: 1 } }, { labels, apart: [{ workloads: labels }] }),
    }),
  });
});

test.each([1, 2, 3])("each of many tolerations opens just the nodes that it names, seed %i", (seed) => {
  const random = dice(seed);
  const { below, oneOf } = random;
  const effects = ["NoSchedule", "NoExecute", "PreferNoSchedule"];
  const key = () => oneOf("team", "team", `key${below(6)}`);
  const taint = (effect) => ({ key: key(), value: `v${below(5)}`, effect });
  const toleration = () => ({
    ...oneOf({ key: key(), value: `v${below(5)}` }, { key: key(), operator: "Exists" }),
    ...oneOf({}, {}, { effect: oneOf(...effects) }),
  });
  const ofAnyKey = () => ({ operator: "Exists", effect: oneOf(...effects) });
  const softTaints = () => times(below(3), (index) => ({ ...taint("PreferNoSchedule"), key: `key${index}` }));
  churn(random, {
    nodeCount: 60,
    node: (index) =>
      cores(`n${index}`, 4 + below(4), { taints: [taint(oneOf(...effects.slice(0, 2))), ...softTaints()] }),
    workload: () => ({
      resources: { cpu: 2 },
      tolerations: times(below(6), () => (below(8) === 0 ? ofAnyKey() : toleration())),
    }),
  });
});

test.each([1, 2, 3])("selectors over many keys and many numbers match the right nodes, seed %i", (seed) => {
  const random = dice(seed);
  const { below, oneOf } = random;
  const team = () => `team${below(100)}`;
  const labels = () => ({
    ...Object.fromEntries(times(8, () => [team(), below(2)])),
    ...oneOf({ serial: below(60) - 10 }, { serial: `00${below(50)}` }, { serial: "1.5" }, {}),
  });
  const term = () =>
    oneOf(
      { [team()]: below(2) },
      { [team()]: { exists: false }, [team()]: { not: [1] }, ofTier: "yes" },
      { serial: { gt: below(50), not: [20] } },
      { serial: { gt: below(20), lt: 20 + below(30) } },
      { "resources.cpu": { lt: 4 + below(40) / 10 } },
    );
  churn(random, {
    nodeCount: 60,
    sections: { pools: [{ name: "live", tiers: [{ name: "own", kind: "local-servers", labels: { ofTier: "yes" } }] }] },
    node: (index) => cores(`n${index}`, 4 + below(40) / 10, { labels: labels(), ...(index % 2 && { pool: "live" }) }),
    workload: () => ({
      resources: { cpu: 1 + below(50) / 10 },
      require: oneOf(term(), [term(), term()]),
      ...oneOf({}, { avoid: [term(), term()] }, { prefer: [{ where: term() }, { where: term(), weight: 2 }] }),
    }),
  });
});

test.each([1, 2, 3])("preferences that conflict are summed for every node, seed %i", (seed) => {
  const random = dice(seed);
  const { below, oneOf } = random;
  const labels = { app: "web" };
  const softly = (topology) => [{ workloads: labels, topology, hard: false }];
  churn(random, {
    nodeCount: 100,
    node: (index) => cores(`n${index}`, 2 + below(3), { labels: { rack: index >> 3, disk: below(4), cpu: below(3) } }),
    workload: () => ({
      labels,
      resources: { cpu: 2 },
      prefer: times(below(5), () => ({
        where: { [oneOf("rack", "disk", "cpu")]: below(4) },
        weight: below(9) / 2 - 1,
      })),
      ...oneOf({}, { with: softly("rack"), apart: softly("node") }),
    }),
  });
});

test.each([1, 2, 3, 4])("one population is spread over many sets of nodes, seed %i", (seed) => {
  const random = dice(seed);
  const { below, oneOf } = random;
  const labels = { app: "storage" };
  const tasks = [{ name: "a" }, { name: "b" }];
  const inOneZone = tasks.map(({ name }, index) => ({ replica: 0, task: name, node: `n${6 + 3 * index}` }));
  const running = [{ id: "pair", labels, tasks, together: "zone", at: inOneZone }];
  churn(random, {
    nodeCount: 24,
    sections: seed % 2 ? {} : { running },
    node: (index) =>
      cores(`n${index}`, 8 + below(3), { labels: { rack: index >> 1, ...(index < 21 && { zone: index % 3 }) } }),
    workload: () => ({
      labels,
      resources: { cpu: 1 },
      avoid: { rack: times(3, () => below(12)) },
      spread: [{ workloads: labels, topology: oneOf("zone", "rack"), maxSkew: 1 + below(2) }],
    }),
  });
});

test.each([1, 2, 3])("relations find their workloads among many label keys, seed %i", (seed) => {
  const random = dice(seed);
  const { below, oneOf } = random;
  const key = () => `key${below(45)}`;
  const selector = () => oneOf({ [key()]: below(2) }, { [key()]: { exists: true } }, { workload: `w${below(90)}` });
  churn(random, {
    nodeCount: 12,
    node: (index) => cores(`n${index}`, 20 + below(3)),
    workload: () => ({
      labels: Object.fromEntries(times(4, () => [key(), below(2)])),
      resources: { cpu: 1 },
      apart: [{ workloads: selector() }, { workloads: selector() }],
    }),
  });
});

test.each([1, 2, 3, 4])("a provisioned node is judged like its twins, seed %i", (seed) => {
  const { oneOf } = dice(seed);
  const zoned = (name, zones, maxNodes) => elastic(name, [machine("s", 2, 1), machine("m", 4, 2)], { zones, maxNodes });
  const trial = Trial.of({ pools: livePool(zoned("first", ["a", "b", "c"], 14), zoned("second", ["a", "b"], 200)) });
  const labels = { app: "web" };
  const spreadOver = (topology, maxSkew) => ({ labels, spread: [{ workloads: labels, topology, maxSkew }] });
  const kinds = [
    {},
    { prefer: [{ where: { zone: "b" } }] },
    { require: { zone: ["b", "c"] } },
    { labels, apart: [{ workloads: labels }] },
    spreadOver("zone", 8),
    spreadOver("node", 1),
  ];
  for (let step = 0; step < 12; step++) {
    const resources = () => ({ cpu: oneOf(0.5, 1.5, 3) });
    const batch = times(8, (index) => ({ id: `w${step}-${index}`, resources: resources(), ...oneOf(...kinds) }));
    if (step % 4 === 3) trial.plan(batch);
    else trial.place(batch);
  }
  expect(trial.predictions).toBe(12);
});

test("a selector tells a provisioned node from its twins by name", () => {
  const fleet = createFleet({ pools: livePool(elastic("cloud", [machine("m", 4, 1)])) });
  const prefer = [{ where: { node: "live-cloud-3" } }];
  const batch = [3, 3, 3, 3, 1].map((cpu, index) => cores(`w${index}`, cpu, { prefer }));
  expect(nodesOf(fleet.plan(batch)).at(-1)).toBe("live-cloud-3");
});

test("a task's selector on a new node's name works as its workload's does", () => {
  const fleet = createFleet({ pools: livePool(elastic("cloud", [machine("m", 4, 1)])) });
  const needs = { resources: { cpu: 1 }, avoid: { node: "live-cloud-0" } };
  const planned = (fields) => nodesOf(fleet.plan({ id: "web", replicas: 3, ...fields }));
  expect(planned({ tasks: [{ name: "main", ...needs }] })).toEqual(planned(needs));
});

test("a term repels a workload by the revision that it has without stating it", () => {
  const guard = { id: "guard", apart: [{ workloads: { "fleetfit:revision": "web" } }], ...at("a") };
  const fleet = createFleet({ nodes: [cores("a", 4), cores("b", 8)], running: [guard] });
  expect(nodesOf(fleet.plan(cores("web", 1)))).toEqual(["b"]);
});

test("integers too large for a double are compared exactly", () => {
  const serials = [...times(30, String), "9007199254740992", "9007199254740993", "9".repeat(400)];
  const nodes = serials.map((serial, index) => ({ id: `n${index}`, labels: { serial } }));
  expect(takers({ nodes }, { id: "w", require: { serial: { gt: 2 ** 53 } } })).toEqual(["n31", "n32"]);
  expect(takers({ nodes }, { id: "w", require: { serial: { gt: 2 ** 53 - 1 } } })).toEqual(["n30", "n31", "n32"]);
});

test("a node that comes after many keys were asked for is found by a key of its own", () => {
  const trial = Trial.of({ nodes: times(50, (index) => labelled(`n${index}`, { [`team${index}`]: "yes" })) });
  const ofTeam = (index) => ({ id: `w${index}`, require: { [`team${index}`]: "yes" } });
  trial.place(times(50, ofTeam));
  trial.change("addNodes", [labelled("late", { team50: "yes" })]);
  expect(nodesOf(trial.place(times(50, (index) => ofTeam(99 - index))))).toEqual(["late"]);
});
