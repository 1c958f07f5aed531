import fc from "fast-check";
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { anyWorkload, batchOf, checkProperty, fleetDocument, plainWorkload } from "../support/generators.js";
import { Trial } from "../support/trial.js";

/** Copies get ids of their own here, so the set's rules must name other labels than `workload`. */
const copyable = plainWorkload
  .filter((workload) => !JSON.stringify(workload).includes('"workload":'))
  .map((workload) => ({ ...workload, id: `new-${workload.id}`, resources: { ...workload.resources, cpu: 1.5 } }));

function placeCopies(fleet, set) {
  for (let copies = 0; ; copies++) {
    const { unplaced } = fleet.place(set.map((workload) => ({ ...workload, id: `${workload.id}-${copies}` })));
    if (unplaced.length > 0) return { copies, limitedBy: unplaced[0].reasons };
  }
}

test("capacity counts what placing copy after copy would fit, and says what stops the next", () => {
  const fixed = fleetDocument().map(({ nodes }) => ({ nodes: nodes.map(({ pool, ...node }) => node) }));
  checkProperty(100, fixed, batchOf(anyWorkload), batchOf(copyable, 2), (document, running, set) => {
    const trial = Trial.of(document);
    trial.place(running);
    const capacity = trial.ask((fleet) => fleet.capacity(set));
    expect(capacity).toEqual(placeCopies(trial.fleets[0], set));
  });
});

const often = (usual, ...rare) => fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, fc.constantFrom(...rare));

const roomyNode = fc.record({
  resources: fc.record({ cpu: fc.integer({ min: 3, max: 40 }), memory: fc.constantFrom("16Gi", "64Gi") }),
  labels: fc.record({ zone: fc.constantFrom("a", "b", "c"), disk: fc.constantFrom("ssd", "hdd") }),
  taints: often([], [{ key: "team" }]),
});

const spreadTerm = fc.record({
  topology: fc.constantFrom("zone", "node"),
  workloads: fc.constantFrom(undefined, { app: "web" }, { app: "other" }),
  maxSkew: often(1, 2),
  minDomains: often(1, 4),
  hard: often(true, false),
  nodeTaintsPolicy: fc.constantFrom("Honor", "Ignore"),
});

const spreading = fc.record({
  replicas: fc.integer({ min: 1, max: 6 }),
  spread: fc.oneof({ arbitrary: fc.tuple(spreadTerm), weight: 4 }, fc.tuple(spreadTerm, spreadTerm)),
  apart: often([], [{ workloads: { app: "other" } }], [{ workloads: { app: "web" }, hard: false }]),
  prefer: often([], [{ where: { disk: "ssd" } }]),
  policy: often("binpack", "spread"),
});

test("capacity under a spread is the same where it skips copies, on nodes that hold many", () => {
  const nodes = fc.array(roomyNode, { minLength: 2, maxLength: 9 });
  const placed = fc.array(fc.tuple(fc.constantFrom("web", "other"), fc.integer({ min: 1, max: 5 })), { maxLength: 2 });
  checkProperty(500, nodes, placed, spreading, (specs, running, rules) => {
    const fleet = createFleet({ nodes: specs.map((spec, index) => ({ ...spec, id: `n${index}` })) });
    fleet.place(
      running.map(([app, replicas], index) => ({
        id: `old${index}`,
        labels: { app },
        replicas,
        resources: { cpu: 2 },
      })),
    );
    const set = [{ id: "web", labels: { app: "web" }, resources: { cpu: 0.5, memory: "512Mi" }, ...rules }];
    expect(fleet.capacity(set)).toEqual(placeCopies(fleet, set));
  });
});

test("capacity under a spread counts more replicas than one call may place", () => {
  const nodes = ["a", "b", "c"].map((zone, index) => ({
    id: zone,
    labels: { zone },
    resources: { cpu: 3000 + index },
  }));
  const web = { id: "web", replicas: 3, resources: { cpu: "1m" }, spread: [{ topology: "zone" }] };
  expect(createFleet({ nodes }).capacity(web).copies).toBe(3_000_000);
});

test("the reasons of a replica count every node once, most nodes first", () => {
  checkProperty(100, fleetDocument(), batchOf(anyWorkload, 5), fc.boolean(), (document, workloads, preempt) => {
    const { unplaced, provisions } = Trial.of(document).place(workloads, { preempt });
    for (const { reasons } of provisions.length > 0 ? [] : unplaced) {
      const counts = reasons.map(({ nodes }) => nodes).filter((nodes) => nodes > 0);
      expect(counts).toEqual(counts.toSorted((a, b) => b - a));
      // The replicas of a gang that had a place have no count of their own.
      if (reasons.some(({ reason }) => reason === "gang-incomplete") && counts.length === 0) continue;
      expect(counts.reduce((sum, nodes) => sum + nodes, 0)).toBe(document.nodes.length);
    }
  });
});
