import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { cores, elastic, errorOf, livePool, machine } from "../support/builders.js";

const node = (more) => ({ nodes: [{ id: "a", ...more }] });
const runs = (...at) => ({ ...node({ gpus: [{}] }), running: [{ id: "w", gpu: {}, at }] });
const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const types = [machine("m", 1, 1)];

function expectRefusal(call, code, path, words) {
  const error = errorOf(call);
  expect([error.code, error.path]).toEqual([code, path]);
  expect(error.message).toMatch(words);
}

test.each([
  [null, "invalid-value", "", /null is not a map/],
  [{ version: 2 }, "unsupported-version", "version", /2 .* reads 1/],
  [{ node: [] }, "unknown-key", "node", /nodes/],
  [{ nodes: [{}] }, "missing-key", "nodes[0].id", /add it/],
  [node({ resources: { cpu: -1 } }), "invalid-value", "nodes[0].resources.cpu", /-1 is negative/],
  [node({ resources: { cpu: Number.NaN } }), "invalid-value", "nodes[0].resources.cpu", /NaN/],
  [node({ resources: { cpu: 2 ** 53 / 999 } }), "invalid-value", "nodes[0].resources.cpu", /too large/],
  [node({ resources: { memory: "8Pi" } }), "invalid-value", "nodes[0].resources.memory", /"8Pi" is too large/],
  [node({ resources: { memory: "1e999999999" } }), "invalid-value", "nodes[0].resources.memory", /too large/],
  [node({ resources: { memory: "16GB" } }), "invalid-value", "nodes[0].resources.memory", /16Gi/],
  [node({ state: "cordonned" }), "invalid-value", "nodes[0].state", /"cordoned"/],
  [node({ count: 1e12 }), "limit-exceeded", "nodes[0].count", /limit/],
  [node({ gpus: [{ count: 1e12 }] }), "limit-exceeded", "nodes[0].gpus[0].count", /limit/],
  [node({ count: 1e6, gpus: [{ count: 1000 }] }), "limit-exceeded", "nodes", /cards/],
  [{ nodes: many(9, (n) => ({ id: `n${n}`, count: 4e6 })) }, "limit-exceeded", "nodes", /36,000,000 nodes/],
  [node({ resources: Object.fromEntries(many(300, (n) => [`r${n}`, 1])) }), "limit-exceeded", "nodes[0]", /300/],
  [{ nodes: [{ id: "a", count: 2 }, { id: "a-1" }] }, "duplicate-id", "nodes[1].id", /"a-1"/],
  [{ ...node({ pool: "liv" }), pools: livePool({ name: "own" }) }, "unknown-pool", "nodes[0].pool", /"live"/],
  [node({ tier: "spot" }), "unknown-pool", "nodes[0].tier", /"spot"/],
  [{ pools: livePool({ name: "x" }, { name: "y" }) }, "contradiction", "pools[0].tiers[1]", /second fixed tier/],
  [
    { pools: livePool(elastic("x", [])) },
    "contradiction",
    "pools[0].tiers[0].candidateInstanceTypes",
    /no instance types/,
  ],
  [{ pools: livePool(elastic("x", types, { leadTime: "soon" })) }, "invalid-value", "pools[0].tiers[0].leadTime", /5m/],
  [runs({ node: "b" }), "unknown-node", "running[0].at[0].node", /"b"/],
  [runs({ node: "a", gpus: [1] }), "invalid-value", "running[0].at[0].gpus", /no card 1/],
  [runs({ node: "a", task: "side" }), "invalid-value", "running[0].at[0].task", /"side"/],
  [runs({ node: "a" }, { node: "a", replica: 0 }), "duplicate-id", "running[0].at[1]", /replica 0/],
])("fleet %#", (document, ...expected) => {
  expectRefusal(() => createFleet(document), ...expected);
});

test.each([
  [{ resorces: {} }, "unknown-key", "resorces", /"resources"/],
  [JSON.parse('{"__proto__": {}}'), "unknown-key", "__proto__", /unknown key/],
  [{ resources: { cpu: "lots" } }, "invalid-value", "resources.cpu", /"lots".*500m/],
  [{ resources: { cpu: Infinity } }, "invalid-value", "resources.cpu", /too large/],
  [{ replicas: 1.5 }, "invalid-value", "replicas", /whole number/],
  [{ replicas: 1e12 }, "limit-exceeded", "replicas", /limit/],
  [{ gpu: { share: 1.5 } }, "invalid-value", "gpu.share", /count/],
  [{ replicas: 2, gang: { min: 3 } }, "contradiction", "gang.min", /3 is more than the 2/],
  [{ tasks: [{ name: "x" }], resources: {} }, "contradiction", "resources", /into a task/],
  [{ tasks: [{ name: "x" }, { name: "x" }] }, "duplicate-id", "tasks[1].name", /"x"/],
  [{ require: { gen: { gt: "new" } } }, "invalid-value", "require.gen", /"new"/],
  [{ require: { zone: { notIn: ["a"] } } }, "unknown-key", "require.zone.notIn", /not/],
  [{ ports: [{ port: 70_000 }] }, "invalid-value", "ports[0].port", /65535/],
  [{ policy: "bin-pack" }, "invalid-value", "policy", /"binpack"/],
])("workload %j", (more, code, path, words) => {
  const batch = [cores("fine", 1), { id: "w", ...more }];
  expectRefusal(() => createFleet(node({})).place(batch), code, `workloads[1].${path}`, words);
});

test.each([
  ["one id twice", (fleet) => fleet.place([{ id: "w" }, { id: "w" }]), "duplicate-id", "workloads[1].id", /"w"/],
  [
    "too many tasks",
    (fleet) => fleet.plan(many(9, (n) => ({ id: `w${n}`, replicas: 2e6 }))),
    "limit-exceeded",
    "",
    /tasks/,
  ],
  ["a misspelt option", (fleet) => fleet.plan([], { prempt: true }), "unknown-key", "options.prempt", /"preempt"/],
  [
    "a set that needs nothing",
    (fleet) => fleet.capacity([cores("w", 0)]),
    "invalid-value",
    "workloads",
    /need nothing/,
  ],
  [
    "a set of daemons that no node admits",
    (fleet) => fleet.capacity(cores("w", 1, { replicas: "all", daemon: true, require: { zone: "none" } })),
    "invalid-value",
    "workloads",
    /run on no node/,
  ],
  ["an unknown node to update", (fleet) => fleet.updateNode("b", {}), "unknown-node", "id", /"b"/],
  ["an unknown node to remove", (fleet) => fleet.removeNode("b"), "unknown-node", "id", /"b"/],
  ["a negative replica", (fleet) => fleet.release("w", -1), "invalid-value", "replica", /0 or more/],
])("%s", (_, call, ...expected) => {
  expectRefusal(() => call(createFleet(node({}))), ...expected);
});
