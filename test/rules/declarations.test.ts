// A field that is missing from a key lets one workload get the cached answer of another.
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { define } from "../../sdk/model/define.js";
import { workloadEntries } from "../../sdk/model/schemas.js";
import { WORKLOAD_FIELDS } from "../../sdk/model/workload-fields.js";
import { RULES } from "../../sdk/rules/index.js";

const task = (name, cpu) => ({ name, resources: { cpu } });
const plain = { id: "w", replicas: 2, resources: { cpu: 1 } };
const inTasks = { resources: undefined, tasks: [task("a", 3), task("b", 3)] };
const others = (id) => [{ workloads: { workload: id } }];

/** For each field: two values that mean different things, and any other fields that they need to matter. */
const SAMPLES = {
  id: ["w", "v"],
  labels: [{ app: "a" }, { app: "b" }],
  resources: [{ cpu: 9 }, { cpu: 1 }],
  optionalResources: [{ disk: "9Gi" }, { disk: "1Gi" }],
  capabilities: [["fpga"], ["dsp"]],
  gpu: [{ models: ["A100"] }, { models: ["L4"] }],
  tasks: [[task("a", 9)], [task("a", 1)], { resources: undefined }],
  numa: ["single", undefined, { resources: { cpu: 1 } }],
  together: ["rack", "zone", inTasks],
  require: [{ zone: "nowhere" }, { zone: "b" }],
  avoid: [{ zone: ["a", "b"] }, { zone: "a" }],
  prefer: [[{ where: { zone: "a" } }], [{ where: { zone: "b" } }]],
  locality: [[{ places: [{ level: "core", name: "a" }] }], [{ places: [{ level: "core", name: "b" }] }]],
  tolerations: [[{ key: "other" }], [{ key: "reserved" }], { require: { zone: "c" } }],
  intent: [{ type: "signal", latency: "1ms" }, { type: "batch" }],
  ports: [[{ port: 80 }], [{ port: 81 }]],
  volumes: [[{ require: { zone: "nowhere" } }], [{ require: { zone: "b" } }]],
  with: [others("nobody"), others("old")],
  apart: [others("old"), others("nobody")],
  spread: [[{ topology: "rack" }], [{ topology: "zone" }]],
  resilience: [["rack"], ["zone"]],
  pools: [["missing"], ["default"]],
  gang: [{ topology: "rack" }, { topology: "zone" }],
  daemon: [true, false, { replicas: "all", gang: false }],
  priority: [1, 2],
  preempt: ["allowed", "never"],
  charges: [{ seats: 1 }, { seats: 2 }],
  rejected: ["no", undefined],
  replicas: [1, 2],
  autoscale: [{ min: 1 }, { min: 3 }, { gang: false }],
  revision: ["1", "2"],
  rollout: [{ maxSurge: 1 }, { maxSurge: 2 }, { gang: false }],
  policy: ["binpack", "spread"],
  migrate: ["allowed", "never"],
  protection: ["do-not-disrupt", "local-storage"],
  start: ["1m", "2m"],
  duration: ["1m", "2m"],
  account: ["ann", "bob"],
  command: [["true"], ["false"]],
  image: ["a", "b"],
  env: [{ A: "1" }, { A: "2" }],
  retries: [1, 2],
  annotations: [{ note: "a" }, { note: "b" }],
};

function pairFor(field) {
  const [first, second, rest] = SAMPLES[field];
  return [first, second].map((value) => ({ ...plain, ...rest, [field]: value }));
}

const fields = Object.entries(WORKLOAD_FIELDS);

test("every field of the schema has a role and a sample", () => {
  const names = Object.keys(workloadEntries).sort();
  expect(Object.keys(WORKLOAD_FIELDS).sort()).toEqual(names);
  expect(Object.keys(SAMPLES).sort()).toEqual(names);
});

test.each(fields)("%s changes exactly the keys that the role %s promises", (field, role) => {
  const [a, b] = pairFor(field).map((workload) => define(workload));
  expect({
    fit: a.fitKey !== b.fitKey,
    constraints: a.constraints.key !== b.constraints.key,
    needs: !a.hasSameNeeds(b),
    basis: a.hash !== b.hash,
  }).toEqual({
    fit: role !== "neutral" && role !== "identity",
    constraints: ["node", "replica", "intent"].includes(role),
    // Whether a change of `numa` restarts a replica depends on its node.
    needs: role === "needs" && field !== "numa",
    basis: true,
  });
});

test("a workload whose relation selects itself does not share a key with one that it does not select", () => {
  const [a, b] = pairFor("labels").map((workload) => define({ ...workload, apart: [{ workloads: { app: "a" } }] }));
  expect(a.fitKey).not.toBe(b.fitKey);
});

const node = (id, more = {}) => ({ id, resources: { cpu: 8, disk: "4Gi" }, labels: { zone: id }, ...more });
const document = {
  nodes: [node("a"), node("b", { gpus: [{ model: "L4", count: 2 }] }), node("c", { taints: [{ key: "reserved" }] })],
  running: [{ id: "old", resources: { cpu: 1 }, ports: [{ port: 80 }], at: [{ node: "a" }] }],
};

// This needs no knowledge of the roles, so it also catches a field that has the wrong one.
test.each(fields)("a fleet that has seen one value of %s answers for another as a new fleet does", (field) => {
  const [first, second] = pairFor(field);
  const used = createFleet(document);
  used.plan(first);
  expect(used.plan(second)).toEqual(createFleet(document).plan(second));

  // Within one plan, a failure is remembered for the workloads that follow.
  const gangs = [
    { gang: true, ...first, id: "first" },
    { gang: true, ...second, id: "second" },
  ].map((gang) => ({
    ...gang,
    priority: 0,
  }));
  const oneByOne = createFleet(document);
  const expected = gangs.flatMap((gang) => oneByOne.place(gang).placements);
  expect(createFleet(document).plan(gangs).placements).toEqual(expected);
});

test("rules that share a reason share its wording", () => {
  const wordings = new Set(RULES.map(({ reason, wording }) => `${reason}: ${wording}`));
  expect(wordings.size).toBe(new Set(RULES.map(({ reason }) => reason)).size);
});
