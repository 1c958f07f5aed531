import { describe, expect, test } from "vitest";
import { createFleet } from "../../../sdk/index.js";

const fleetOf = (cpu, running = []) => createFleet({ nodes: [{ id: "a", resources: { cpu } }], running });
const runs = (id, cpu, replicas = 1) => ({
  id,
  replicas,
  resources: { cpu },
  revision: "1",
  at: Array.from({ length: replicas }, () => ({ node: "a" })),
});
const next = (id, cpu, replicas = 1, rollout = { maxSurge: 1 }) => ({
  id,
  replicas,
  resources: { cpu },
  revision: "2",
  rollout,
});
const stalled = ({ unplaced }) => [...new Set(unplaced.map(({ workload }) => workload))];

describe("the rollouts of one batch", () => {
  test("take turns at room that each gives back", () => {
    expect(stalled(fleetOf(3, [runs("x", 1), runs("y", 1)]).plan([next("x", 1), next("y", 1)]))).toEqual([]);
  });

  test.each([
    [7, 3, ["y"]],
    [9, 3, []],
    [8, 4, ["y"]],
  ])("on %i cores must finish in any order, if one grows and the other asks for %i", (cores, cpu, expected) => {
    const batch = [next("x", 3), next("y", cpu)];
    for (const workloads of [batch, batch.toReversed()]) {
      const fleet = fleetOf(cores, [runs("x", 1), runs("y", 3)]);
      const plan = fleet.plan(workloads);
      expect(stalled(plan)).toEqual(expected);
      fleet.apply(plan, workloads);
    }
  });

  test.each([
    [10, ["x", "y"]],
    [11, []],
  ])("may block each other on %i cores, if both are blue-green", (cores, expected) => {
    const batch = ["x", "y"].map((id) => next(id, 1, 3, { strategy: "blue-green" }));
    expect(stalled(fleetOf(cores, [runs("x", 1, 3), runs("y", 1, 3)]).plan(batch))).toEqual(expected);
  });
});

describe.each([{}, { optimize: true }])("the gangs of a group, with %j", (options) => {
  const gang = (id, replicas, min) => ({
    id,
    replicas,
    resources: { cpu: 1 },
    gang: { min: 1, group: { name: "job", min } },
  });

  test.each([
    [undefined, 1],
    [5, 1],
    [4, 4],
  ])("need %s replicas among them, and leave their room to others if they lack those", (min, placed) => {
    const workloads = [
      gang("master", 1, min),
      gang("worker", 4, min),
      { id: "other", resources: { cpu: 4 }, priority: -1 },
    ];
    const fleet = fleetOf(4);
    const plan = fleet.plan(workloads, options);
    expect(plan.summary).toMatchObject({ placed, unplaced: 6 - placed });
    fleet.apply(plan, workloads);
  });
});
