// The checker is only worth its verdicts if it refuses what is wrong.
import { expect, test } from "vitest";
import { at, cores, elastic, labelled, livePool, machine, planFor } from "./builders.js";
import { checkPlan } from "./check-plan.js";

const nodes = [labelled("a", { zone: "a" }, { gpus: [{ count: 2 }] }), labelled("b", { zone: "b" })];
const document = {
  nodes: [...nodes, cores("closed", 8, { state: "cordoned" })],
  pools: livePool(elastic("cloud", [machine("m", 32, 1)], { maxNodes: 1 })),
  running: [cores("pinned", 1, { migrate: "never", gpu: {}, ...at("a") }), cores("old", 4, at("b"))],
};
const two = (more, cpu = 1) => cores("w", cpu, { replicas: 2, ...more });
const crowd = ({ placements }) => Object.assign(placements[1], { node: placements[0].node });
const step = (workload) => ({ workload, replica: 0, task: "main" });

test.each([
  [/insufficient-resource/, two({}, 4), crowd],
  [/port-in-use/, two({ ports: [{ port: 80 }] }), crowd],
  [/fails-spread/, two({ spread: [{ topology: "zone" }] }), crowd],
  [/fails-anti-affinity/, two({ apart: [{ workloads: { workload: "w" } }] }), crowd],
  [
    /fails-affinity/,
    two({ with: [{ workloads: { workload: "old" } }] }),
    (plan) => Object.assign(plan.placements[0], { node: "a" }),
  ],
  [/fails-together/, two({ gang: { topology: "zone" } }), (plan) => Object.assign(plan.placements[1], { node: "a" })],
  [/cordoned/, two({}), (plan) => Object.assign(plan.placements[0], { node: "closed" })],
  [/card 0 has no room/, two({ gpu: { share: 0.5 } }), (plan) => Object.assign(plan.placements[0], { gpus: [0] })],
  [/gang is left incomplete/, two({ gang: true }), (plan) => plan.placements.pop()],
  [/neither runs nor is unplaced/, two({}), (plan) => plan.placements.pop()],
  [/cannot provision/, two({}, 16), (plan) => Object.assign(plan.provisions[0], { zone: "x" })],
  [/stays empty/, two({}, 16), (plan) => plan.provisions.push({ ...plan.provisions[0], node: "more" })],
  [/unasked/, two({}), (plan) => plan.evictions.push({ ...step("old"), node: "b", reason: "preempted", for: "w" })],
  [/pinned/, two({}), (plan) => plan.moves.push({ ...step("pinned"), from: "a", to: "a", gpus: [1] })],
  [/old needs stays/, cores("old", 2), (plan) => Object.assign(plan, planFor(document, []))],
  [/wrong use of cpu/, two({}), (plan) => Object.assign(plan.summary.utilization, { cpu: 1 })],
])("it refuses a sound plan that was spoilt: %s", (problem, workload, spoil) => {
  const plan = planFor(document, workload);
  spoil(plan);
  expect(() => checkPlan(document, plan, workload)).toThrow(problem);
});
