import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { load } from "../../examples/playground/solver/load.js";
import { pictureOf, positionsIn, usageOf } from "../../examples/playground/solver/picture.js";
import { whatIf } from "../../examples/playground/solver/what-if.js";
import { explainReplica } from "../../examples/playground/solver/why.js";
import { POLICY_NAMES } from "../../sdk/model/types.js";
import { simulate } from "../../sdk/simulate/index.js";

const PROJECTS = {
  "playground/presets": ["fleet", "workloads"],
  "gpu-training": ["fleet", "jobs", "urgent"],
  "live-video": ["fleet", "channels", "final"],
};

function solve(folder, policy = "binpack") {
  const read = (name) => ({ name, text: readFileSync(`examples/${folder}/${name}.yaml`, "utf8") });
  const { solved } = load(PROJECTS[folder].map(read), policy);
  const usages = solved.fleet.nodes().map((view) => usageOf(view, false));
  return { solved, usages, positions: positionsIn(pictureOf(usages)) };
}

describe.each(Object.keys(PROJECTS))("%s", (folder) => {
  test.each(POLICY_NAMES)("each replica's explanation leads to where it is, under %s", (policy) => {
    const { solved, positions } = solve(folder, policy);
    for (const { workload, replica, node } of solved.plan.placements) {
      const outcomes = explainReplica(solved, positions, workload, replica).tiers.map(({ outcome }) => outcome.node);
      expect(outcomes, `${workload} ${replica}`).toContain(node);
    }
  });

  test("failing a node strands what `simulate failures` says it does", async () => {
    const { solved, usages } = solve(folder);
    const { runs } = await simulate({ kind: "failures", by: "node", fleet: solved.fleet.toJSON(), workloads: [] });
    expect(runs[0].cases).toHaveLength(usages.length);
    for (const { lost, displaced, unplaced } of runs[0].cases) {
      const [step] = whatIf(solved.fleet, usages, [{ action: "fail", label: "node", name: lost[0] }]).steps;
      const stranded = step.stranded.reduce((sum, { count }) => sum + count, 0);
      expect([step.moved, stranded]).toEqual([displaced - unplaced, unplaced]);
    }
  });
});

test("outages add up, provision outside the failed zone, and leave the plan alone", () => {
  const { solved, usages } = solve("live-video");
  const before = solved.fleet.toJSON();
  const { picture, steps } = whatIf(solved.fleet, usages, [
    { action: "fail", label: "zone", name: "eu-west-1a" },
    { action: "drain", label: "node", name: "studio-b" },
  ]);
  const sizeOf = (zones) => zones.find(({ name }) => name === "eu-west-1a").count;
  expect(steps.map(({ provisions }) => provisions > 0)).toEqual([true, true]);
  expect(sizeOf(picture.zones)).toBe(sizeOf(pictureOf(usages).zones));
  expect(solved.fleet.toJSON()).toEqual(before);
});
