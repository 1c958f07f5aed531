// A fleet keeps the sums by domain from one gang to the next. They must save work, and must never change an answer.
import { afterEach, expect, test, vi } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { Supplies } from "../../sdk/planner/groups/supplies.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const nodesOf = (count) =>
  times(count, (index) => ({
    id: `n${index}`,
    resources: { cpu: 8 },
    labels: { host: index >> 1, rack: index >> 2, zone: (index >> 2) % 3 },
  }));

afterEach(() => vi.restoreAllMocks());

test.each([["rack"], [["rack", "zone"]]])("gangs in %j count each node a few times in all", (topology) => {
  const counted = vi.spyOn(Supplies.prototype, "leafOf");
  const gangs = times(100, (index) => ({ id: `g${index}`, replicas: 3, resources: { cpu: 8 }, gang: { topology } }));
  expect(createFleet({ nodes: nodesOf(400) }).plan(gangs).unplaced).toEqual([]);
  expect(counted.mock.calls.length).toBeGreaterThan(300);
  expect(counted.mock.calls.length).toBeLessThan(4 * 400);
});

test.each([1, 2, 3, 4, 5, 6])("a fleet that has placed gangs answers as one that is loaded anew: seed %i", (seed) => {
  const random = seededRandom(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const fleet = createFleet({ nodes: nodesOf(24) });
  for (let step = 0; step < 60; step++) {
    const id = `g${step}`;
    const gang = {
      id,
      replicas: pick([2, 3, 5, 9]),
      resources: { cpu: pick([3, 5]) },
      priority: pick([0, 1]),
      gang: { topology: pick(["rack", ["rack", "zone"], ["rack", "none"]]) },
      ...pick([
        {},
        {},
        { require: { zone: 1 } },
        { apart: [{ workloads: { workload: id }, topology: pick(["node", "host"]) }] },
      ]),
    };
    const options = { preempt: random() < 0.3 };
    const expected = createFleet(fleet.toJSON()).plan(gang, options);
    const { placements, unplaced, evictions } = pick([fleet, fleet, fleet.fork()]).place(gang, options);
    expect([placements, unplaced, evictions]).toEqual([expected.placements, expected.unplaced, expected.evictions]);
    const { running } = fleet.toJSON();
    if (running.length > 6) fleet.release(pick(running).id);
    if (random() < 0.1) fleet.updateNode(`n${step % 24}`, { labels: { rack: pick([0, 9]), zone: 0 } });
  }
});
