// A policy may read what a fleet is, but not how it came to be. Loading a saved fleet gives the same state with no past.
import { describe, expect, test } from "vitest";
import { createFleet, type Fleet, type FleetDocument, type NodeSpec, type Workload } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { POLICY_NAMES } from "../../sdk/model/types.js";

const SEEDS = [1, 2, 3, 4, 5, 6];

function scenario(seed: number) {
  const random = seededRandom(seed);
  const pick = <T>(...choices: T[]) => choices[Math.floor(random() * choices.length)];
  const hardware = () => ({
    resources: { cpu: pick(8, 9, 11, 16), memory: `${pick(6, 9, 16)}Gi` },
    gpus: seed % 2 === 0 ? [{ model: pick("T4", "A10"), count: pick(1, 2, 4) }] : [],
  });
  const batch = (prefix: string): Workload[] =>
    [0, 1, 2].map((index) => ({
      id: `${prefix}${index}`,
      replicas: pick(1, 2, 4),
      resources: { cpu: pick(0.5, 1, 1.5), memory: `${pick(0, 1, 3)}Gi` },
      gpu: seed % 2 === 0 ? pick(undefined, { share: 0.25 }, { share: 0.4, models: ["T4"] }, { count: 1 }) : undefined,
    }));
  const candidateInstanceTypes = [1, 2].map((cost) => ({ instanceType: `t${cost}`, costPerHour: cost, ...hardware() }));
  const document: FleetDocument = {
    nodes: [0, 1, 2, 3].map((index) => ({ id: `n${index}`, ...hardware() })),
    pools: [{ name: "cloud", tiers: [{ name: "elastic", zones: ["x", "y"], candidateInstanceTypes }] }],
  };
  return { document, first: batch("first"), next: batch("next") };
}

/** This node is the largest by far, and brings a model and resources that no other has. */
const giant: NodeSpec = {
  id: "giant",
  resources: { cpu: 512, memory: "1Ti", disk: "1Ti" },
  gpus: [{ model: "H100", count: 16, resources: { memory: "80Gi" } }],
};
const inCloud: Workload = { id: "cloudy", replicas: 3, resources: { cpu: 5 }, pools: ["cloud"] };

/** Each history first asks for a plan, so that every cache holds the state before the change. */
const HISTORIES: Record<string, (fleet: Fleet, first: Workload[]) => void> = {
  "nodes were provisioned": (fleet) => fleet.place(inCloud),
  "a provisioned node was emptied, cordoned and made ready again": (fleet) => {
    const [{ node }] = fleet.place(inCloud).placements;
    fleet.release(inCloud.id);
    fleet.updateNode(node, { state: "cordoned" });
    fleet.updateNode(node, { state: "ready" });
  },
  "equal nodes were added one at a time": (fleet) => {
    for (const id of ["a", "b", "c"]) fleet.addNodes({ id, resources: { memory: "9Gi", cpu: 9 } });
  },
  "the largest node came and went": (fleet, first) => {
    fleet.addNodes(giant);
    fleet.plan(first.map((workload) => ({ ...workload, replicas: 5 })));
    fleet.removeNode(giant.id);
  },
  "a listed node was removed and another resized": (fleet) => {
    fleet.removeNode("n0");
    fleet.updateNode("n1", { resources: { cpu: 32, memory: "32Gi" } });
  },
  "workloads stopped and started again in another order": (fleet, first) => {
    for (const { id } of first) fleet.release(id);
    for (const workload of first.toReversed()) fleet.place(workload);
  },
  "a fork took other nodes and other work": (fleet) => {
    const fork = fleet.fork();
    fork.addNodes(giant);
    fork.place([inCloud, { id: "large", gpu: { count: 8, models: ["H100"] } }]);
  },
};

describe.each(POLICY_NAMES)("under %s, a fleet plans and scores as its saved copy does", (policy) => {
  test.each(Object.keys(HISTORIES))("after %s", (history) => {
    for (const seed of SEEDS) {
      const { document, first, next } = scenario(seed);
      const options = { policy, mix: seed % 3 === 0 ? next : undefined };
      const live = createFleet(document, options);
      live.place(first);
      live.plan(next);
      HISTORIES[history](live, first);

      const loaded = createFleet(JSON.parse(JSON.stringify(live)), options);
      const plan = loaded.plan(next);
      expect(plan.summary.placed).toBeGreaterThan(0);
      expect(live.plan(next)).toEqual(plan);
      // Scores differ long before placements do. This request also names what only the largest node had.
      const probe = { ...next[0], resources: { cpu: 0.5, disk: 0 }, optionalResources: { memory: "1Gi" } };
      for (const workload of [next[1], probe]) expect(live.explain(workload)).toEqual(loaded.explain(workload));
    }
  });
});
