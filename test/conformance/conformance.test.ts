// A few seeds against a real control plane. `npm run conformance` runs many.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findProgram } from "../support/programs.js";
import { ControlPlane } from "./control-plane/control-plane.js";
import { PROGRAMS } from "./control-plane/programs.js";
import { HOSTNAME, object, workload } from "./generators/objects.js";
import { nodePool, rentedNode } from "./generators/rented.js";
import { consolidate } from "./questions/consolidate.js";
import { drain } from "./questions/drain.js";
import { release } from "./questions/release.js";
import { askSeed, refutation, runSeed } from "./run-seed.js";
import { SCENARIOS } from "./scenarios/index.js";

const node = (name, cpu) => object("Node", name, { status: { allocatable: { cpu, pods: 10 } } }, { [HOSTNAME]: name });
const web = (replicas) => {
  const containers = [{ name: "main", image: "app:1", resources: { requests: { cpu: 2 } } }];
  return workload("Deployment", "web", { containers }, { replicas });
};

describe.skipIf(!PROGRAMS.every((program) => findProgram(program)))("against a real control plane", () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await new ControlPlane().start();
  });
  afterAll(() => plane?.stop());

  test("no green answer is refuted, with one seed for each scenario", { timeout: 600_000 }, async () => {
    const green = [];
    for (const [seed, scenario] of SCENARIOS.entries()) {
      const { question, plan, isGreen, unchecked } = await askSeed(plane, scenario, seed);
      expect.soft(unchecked, `seed ${seed}`).toEqual([]);
      if (!isGreen) continue;
      green.push(seed);
      expect.soft(await refutation(plane, question, plan), `seed ${seed}`).toBeUndefined();
    }
    // Only a green answer can be refuted.
    expect(green.length).toBeGreaterThanOrEqual(SCENARIOS.length / 3);
  });

  test("a consolidation is carried out unsteered", { timeout: 300_000 }, async () => {
    // The pods are alike and have no rules, so they fit however the scheduler breaks ties.
    const old = rentedNode({ node: "old", instanceType: "m5.2xlarge", zone: "a" });
    const cluster = { base: [old], running: [web(2)], later: [] };
    const { verdict } = await runSeed(plane, () => ({ cluster, question: consolidate(nodePool(["a"])) }), 0);
    expect(verdict).toBe("confirmed");
    expect(plane.mirror.find("Node", "old")).toBeUndefined();
  });

  test.each([
    ["release", release([web(2)])],
    ["drain", drain(["a"])],
  ])("a %s is refuted if a node is tainted behind fleetfit's back", async (_, question) => {
    const cluster = { base: [node("a", 2)], running: [web(1)], later: [node("b", 2)] };
    const onAnswer = () => plane.patch("Node", "b", { spec: { taints: [{ key: "late", effect: "NoSchedule" }] } });
    const { verdict, detail } = await runSeed(plane, () => ({ cluster, question }), 0, { onAnswer });
    expect([verdict, detail]).toEqual(["refuted", expect.stringContaining("untolerated taint")]);
  });
});
