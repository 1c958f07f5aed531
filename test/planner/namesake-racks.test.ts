import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { simulate } from "../../sdk/simulate/index.js";

const cores = (id, cpu, more) => ({ id, resources: { cpu }, ...more });
const racked = (zone, rack) => cores(zone, 8, { labels: { zone, rack } });
const nodes = [racked("a", "r1"), racked("b", "r1"), racked("c", "r2")];
const WARNED = [{ code: "namesake-racks", unchecked: true, objects: ["r1"] }];
const onA = { at: [{ node: "a" }] };

function heardFrom(document, ask) {
  const heard = [];
  ask(createFleet(document, { onWarning: (warning) => heard.push(warning) }));
  return heard;
}

const toward = (topology) => [{ workloads: { workload: "w" }, topology }];

test.each([
  ["gang.topology", (topology) => ({ replicas: 2, gang: { topology } })],
  ["a gang's levels", (topology) => ({ replicas: 2, gang: { topology: ["node", topology] } })],
  ["together", (together) => ({ resources: undefined, together, tasks: ["x", "y"].map((name) => ({ name })) })],
  ["spread", (topology) => ({ spread: [{ topology }] })],
  ["apart", (topology) => ({ apart: toward(topology) })],
  ["with", (topology) => ({ with: toward(topology) })],
  ["resilience", (topology) => ({ resilience: [topology] })],
])("racks of one name are unchecked exactly if %s is over racks", (_, rule) => {
  const over = (topology) => (fleet) => fleet.plan(cores("w", 1, rule(topology)));
  expect(heardFrom({ nodes }, over("rack"))).toMatchObject(WARNED);
  expect(heardFrom({ nodes }, over("zone"))).toEqual([]);
  expect(heardFrom({ nodes: nodes.slice(1) }, over("rack"))).toEqual([]);
});

test("a running workload's apart counts for the workloads that it selects", () => {
  const running = [cores("loner", 1, { apart: toward("rack"), ...onA })];
  expect(heardFrom({ nodes, running }, (fleet) => fleet.plan(cores("w", 1)))).toMatchObject(WARNED);
  expect(heardFrom({ nodes, running }, (fleet) => fleet.plan(cores("other", 1)))).toEqual([]);
});

test("the warning follows the nodes as they come and go", () => {
  const heard = [];
  const fleet = createFleet({ nodes: nodes.slice(1) }, { onWarning: (warning) => heard.push(warning) });
  const warnings = () => fleet.plan(cores("w", 1, { resilience: ["rack"] })) && heard.splice(0);
  expect(warnings()).toEqual([]);
  fleet.addNodes(nodes[0]);
  expect(warnings()).toMatchObject(WARNED);
  fleet.removeNode("b");
  expect(warnings()).toEqual([]);
});

test.each([
  ["running", { resilience: ["rack"] }, {}],
  ["declared", {}, { resilience: ["rack"] }],
  ["running and declared", { resilience: ["rack"] }, { resilience: ["rack"] }],
])("any outage warns once of a rule that is %s", async (_, runs, declares) => {
  const heard = [];
  const fleet = { nodes, running: [cores("old", 1, { ...runs, ...onA })] };
  const workloads = [cores("plain", 1), cores("w", 1, declares)];
  await simulate({ kind: "failures", by: "zone", fleet, workloads, onWarning: (warning) => heard.push(warning) });
  expect(heard).toMatchObject(WARNED);
});

test("a replay warns of a rule that only a later job of the same size states", async () => {
  const heard = [];
  const workloads = [cores("plain", 1, { duration: "1m" }), cores("w", 1, { duration: "1m", resilience: ["rack"] })];
  await simulate({ kind: "replay", fleet: { nodes }, workloads, onWarning: (warning) => heard.push(warning) });
  expect(heard).toMatchObject(WARNED);
});

const runningOnA = (rule) => ({ nodes, running: [cores("w", 1, { ...rule, ...onA })] });

test.each([
  ["a drain", (fleet) => fleet.drain({ zone: "a" })],
  ["a drain that strands", (fleet) => fleet.drain({})],
  ["a rolling drain", (fleet) => fleet.rollingDrain({ zone: "a" })],
  ["a rebalance", (fleet) => fleet.rebalance()],
  ["making room", (fleet) => fleet.rebalance({ workloads: [cores("new", 8)] })],
  ["a consolidation", (fleet) => fleet.consolidate()],
])("%s warns exactly if a running workload's rule is over racks", (_, ask) => {
  expect(heardFrom(runningOnA({ resilience: ["rack"] }), ask)).toMatchObject(WARNED);
  expect(heardFrom(runningOnA({ resilience: ["zone"] }), ask)).toEqual([]);
});

test("making room warns once where both a running and a new workload have such a rule", () => {
  const rule = { resilience: ["rack"] };
  const makeRoom = (fleet) => fleet.rebalance({ workloads: [cores("new", 8, rule)] });
  expect(heardFrom(runningOnA(rule), makeRoom)).toMatchObject(WARNED);
});

test("a drain warns of a workload that stays only if its rule can bear on a move", () => {
  const drainBeside = (rule) => {
    const running = [cores("w", 1, onA), cores("other", 1, { ...rule, at: [{ node: "b" }] })];
    return heardFrom({ nodes, running }, (fleet) => fleet.drain({ zone: "a" }));
  };
  expect(drainBeside({ with: toward("rack") })).toMatchObject(WARNED);
  expect(drainBeside({ apart: toward("rack") })).toMatchObject(WARNED);
  expect(drainBeside({ resilience: ["rack"] })).toEqual([]);
});
