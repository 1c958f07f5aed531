import { join } from "node:path";
import { expect, test } from "vitest";
import { readText } from "../../cli/input/files.js";
import { readProfiles } from "../../cli/input/profiles.js";
import { createFleet } from "../../sdk/index.js";
import { profilesSchema } from "../../sdk/model/intent/profile.js";
import { SHIPPED_PROFILES } from "../../sdk/model/intent/shipped.js";
import { parse } from "../../sdk/model/validate.js";
import { simulate } from "../../sdk/simulate/index.js";
import { fleetfit, scratchFolder } from "../cli/support.js";

const node = (id, capabilities, more = {}) => ({ id, resources: { cpu: 4 }, capabilities, ...more });
const nodes = [
  node("plain", []),
  node("fpga", ["fpga"]),
  node("both", ["fpga", "nic"]),
  node("old", [], { gpus: [{}] }),
  node("tensor", ["tensor-cores"], { gpus: [{}] }),
];
const job = (intent, more = {}) => ({ id: "job", resources: { cpu: 1 }, intent, ...more });
const realTime = { type: "signal", latency: "500us" };
const onNic = [{ type: "signal", rules: [{ name: "nic", require: { capability: "nic" } }] }];

test("the shipped profiles are well-formed", () => {
  expect(parse(profilesSchema, SHIPPED_PROFILES)).toEqual(SHIPPED_PROFILES);
});

test.each([
  ["requires", job(realTime), { node: "fpga" }, "real-time"],
  [
    "adds to the workload's own selector",
    job(realTime, { require: { capability: "nic" } }),
    { node: "both" },
    "real-time",
  ],
  ["applies only within its bounds", job({ type: "signal", latency: "2ms" }), { node: "plain" }, "any"],
  ["prefers, and gives a card", job({ type: "training", precision: "fp16" }), { node: "tensor", gpus: [0] }, "mixed"],
  ["leaves a stated gpu alone", job({ type: "training" }, { gpu: { count: 0 } }), { node: "plain", gpus: [] }, "any"],
])("a rule %s", (_, workload, place, rule) => {
  const fleet = createFleet({ nodes });
  expect(fleet.plan(workload).placements).toMatchObject([place]);
  expect(fleet.explain(workload).intent).toEqual({ profile: workload.intent.type, rule });
});

test("an intent that nothing covers is an error", () => {
  const fleet = createFleet(
    { nodes },
    { profiles: [{ type: "x", rules: [{ name: "r", when: { precision: ["int8"] } }] }] },
  );
  expect(() => fleet.place([job({ type: "trainig" })])).toThrow(/workloads\[0\].intent.type.*"training"/);
  expect(() => fleet.explain(job({ type: "x" }))).toThrow(expect.objectContaining({ code: "unknown-intent" }));
});

test("capacity and simulations follow the same profiles", async () => {
  expect(createFleet({ nodes }).capacity(job(realTime, { gang: true })).copies).toBe(8);
  expect(createFleet({ nodes }, { profiles: onNic }).capacity(job(realTime)).copies).toBe(4);
  const { runs } = await simulate({ kind: "fill", fleet: { nodes }, workloads: [job(realTime)], profiles: onNic });
  expect(runs[0].summary.utilization.cpu).toBe(4 / 20);
});

test("a saved fleet goes on as the original, and placing twice changes nothing", () => {
  const workloads = [job(realTime), job({ type: "training" }, { id: "train" })];
  const fleet = createFleet({ nodes });
  fleet.place(workloads);
  const loaded = createFleet(JSON.parse(JSON.stringify(fleet)));
  expect(loaded.plan(workloads)).toEqual({ ...fleet.plan(workloads), placements: [], evictions: [] });
  expect(loaded.drain({ node: "fpga" }).moves).toMatchObject([{ to: "both" }]);
  expect(createFleet(fleet.toJSON(), { profiles: [{ type: "signal", rules: [] }] }).running("job")).toBeDefined();
});

test("a changed intent replaces the replicas that no longer suit", () => {
  const fleet = createFleet({ nodes });
  fleet.place(job({ type: "batch" }));
  expect(fleet.place(job(realTime))).toMatchObject({ evictions: [{ node: "plain" }], placements: [{ node: "fpga" }] });
});

test("a challenger gets its share of the ids, and another seed gives it others", () => {
  const challenged = (more) => {
    const profiles = [{ type: "t", rules: [{ name: "old" }], challenger: { rules: [{ name: "new" }], ...more } }];
    const fleet = createFleet({}, { profiles });
    const ids = Array.from({ length: 1000 }, (_, index) => `job-${index}`);
    return ids.filter((id) => fleet.explain({ id, intent: { type: "t" } }).intent.rule === "new");
  };
  expect(challenged({}).length / 1000).toBeCloseTo(0.2, 1);
  expect(challenged({ share: 0.5 }).length / 1000).toBeCloseTo(0.5, 1);
  expect(challenged({ seed: 1 })).not.toEqual(challenged({}));
});

test("the command takes profiles from a file, and places a fault in it", () => {
  const files = {
    "fleet.json": { nodes },
    "jobs.json": { workloads: [job(realTime)] },
    "good.json": { profiles: onNic },
    "bad.yaml": "profiles:\n  - type: signal\n    rules:\n      - { name: a, requires: {} }\n",
  };
  const explain = (file) => fleetfit(`explain -f fleet.json -w jobs.json --profiles ${file}`, { files });
  expect(explain("good.json").stdout).toMatch(/goes to both.*\n.*the rule nic of the profile signal/);
  expect(explain("bad.yaml")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/bad.yaml, line 4.*"require"/),
  });
});

test.each([
  ["", /"profiles" is missing/],
  ["# none yet\n", /"profiles" is missing/],
  ["profiles: []\n---\nprofiles: []\n", /document 2.*second document/],
  ["profiles:\n  - { type: Signal, rules: [] }\n", /line 2.*would not replace the profile "signal"/],
  ["profiles:\n  - { type: a, rules: [] }\n  - { type: a, rules: [] }\n", /line 3.*duplicate profile type/],
])("the profiles file %j is refused", async (text, message) => {
  await expect(readProfiles(join(scratchFolder({ "p.yaml": text }), "p.yaml"), readText)).rejects.toThrow(message);
});
