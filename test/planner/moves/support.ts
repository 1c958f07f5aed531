import assert from "node:assert/strict";
import fc from "fast-check";
import { createFleet } from "../../../sdk/index.js";
import { checkPlan } from "../../support/check-plan.js";
import { anyWorkload, batchOf, fields, fleetDocument, listOf, rarely, relations } from "../../support/generators.js";
import { ENGINES, reload } from "../../support/trial.js";

export const cores = (id, cpu, more = {}) => ({ id, resources: { cpu }, ...more });
export const at = (...nodes) => ({ replicas: nodes.length, at: nodes.map((node) => ({ node })) });
export const zone = (name) => ({ labels: { zone: name } });
export const follows = (workload, topology = "node") => ({ with: [{ workloads: { workload }, topology }] });
export const cloud = (more = {}) => ({
  name: "cloud",
  candidateInstanceTypes: [{ instanceType: "m", costPerHour: 1, resources: { cpu: 8 } }],
  ...more,
});

export const routes = ({ moves }) =>
  moves.map(({ workload, replica, from, to }) => `${workload}#${replica} ${from}>${to}`);
export const stranded = ({ unplaced }) =>
  unplaced.map(({ workload, reasons }) => [workload, reasons.map(({ reason }) => reason)]);
export const stateOf = (fleet) => [fleet.toJSON(), fleet.plan([]).basis];

/** Asks for a plan of moves, has the independent checker replay it, and applies it. Returns it. */
export function carryOut(fleet, ask) {
  const before = stateOf(fleet);
  const plan = ask(fleet);
  assert.deepEqual(stateOf(fleet), before);
  for (const engine of ENGINES) assert.deepEqual(ask(reload(fleet, { engine })), plan);
  const world = checkPlan(before[0], plan);
  fleet.apply(JSON.parse(JSON.stringify(plan)));
  assert.deepEqual(
    fleet
      .nodes()
      .flatMap(({ id, replicas }) =>
        replicas.map((each) => `${each.workload} ${each.replica} ${each.task} ${id} ${each.gpus}`),
      )
      .sort(),
    world.bindings
      .map(
        (binding) => `${binding.workload.id} ${binding.replica} ${binding.task.name} ${binding.node} ${binding.gpus}`,
      )
      .sort(),
  );
  return plan;
}

const oneOf = fc.constantFrom;
const topology = oneOf("node", "zone", "rack");
const app = fields({ app: oneOf("x", "y") });

/** Roomy nodes, and workloads that fit them and are tied to each other far more often than by chance. */
const roomyDocument = listOf(
  fields({
    resources: fields({ cpu: oneOf(8, 16, 4) }),
    gpus: rarely(2, oneOf([{ count: 2 }], [{ count: 3 }])),
    labels: fields({ zone: oneOf("a", "b"), rack: oneOf("r1", "r2", "r3", undefined) }),
    costPerHour: rarely(2, oneOf(1, 2, 2.1)),
    hotSpare: rarely(8, oneOf(true)),
    pool: oneOf("live"),
    tier: oneOf("own", "own", "cloud"),
  }),
  8,
  3,
).map((nodes) => ({
  nodes: nodes.map((node, index) => ({ id: `n${index}`, ...node })),
  pools: [{ name: "live", tiers: [{ name: "own" }, cloud({ zones: ["b", "c"], maxNodes: 4, launchMode: "spot" })] }],
}));

const needs = { resources: fields({ cpu: oneOf(1, 2, 3, 0) }), gpu: rarely(4, fields({ share: oneOf(0.25, 0.5) })) };
const ties = {
  ...relations,
  id: oneOf("web", "db", "cache", "job", "encoder"),
  replicas: oneOf(1, 2, 3, 4),
  labels: app,
  with: rarely(3, listOf(fields({ workloads: app, topology, hard: rarely(4, oneOf(false)) }), 2)),
  gang: rarely(5, fields({ min: oneOf(1, undefined), topology: rarely(2, topology) })),
  resilience: rarely(4, oneOf(["node"], ["node", "zone"])),
  prefer: rarely(5, oneOf([{ where: { zone: "a" } }])),
  priority: rarely(2, oneOf(1, 2)),
  migrate: rarely(10, oneOf("never")),
};
const tasks = listOf(fields(needs), 3, 2).map((list) => list.map((task, index) => ({ name: `t${index}`, ...task })));
const tiedWorkload = fc.oneof(
  { weight: 3, arbitrary: fields({ ...ties, ...needs }) },
  { weight: 1, arbitrary: fields({ ...ties, tasks, together: oneOf("node", "zone", "rack", "none") }) },
);

export const SCENES = [
  { name: "varied", document: fleetDocument(), workload: anyWorkload },
  { name: "closely tied", document: roomyDocument, workload: tiedWorkload },
].map(({ name, document, workload }) => ({
  name,
  workload,
  /** Makes a fleet on which a batch has been spread out. */
  busy: fc.record({
    document,
    batch: batchOf(workload, 5),
    exclude: fc.subarray(["n0", "n1", "n2"]),
    engine: oneOf(...ENGINES),
  }),
}));

export function busyFleet({ document, batch, exclude, engine }) {
  const fleet = createFleet(document, { engine });
  fleet.place(batch, { policy: "spread", exclude });
  return fleet;
}

const amount = oneOf(0, 1, 1, 2, "34%", "50%", "100%");
const budget = fc
  .tuple(
    fields({
      workloads: oneOf({ app: "x" }, { app: "y" }, { workload: ["web", "db"] }, { workload: "job" }, {}),
      evictUnready: rarely(3, oneOf("always")),
      expected: rarely(6, oneOf(0, 2, 5)),
    }),
    oneOf("minAvailable", "maxUnavailable"),
    amount,
  )
  .map(([rest, field, value]) => ({ ...rest, [field]: value }));

/** Budgets, and statuses and marks that are dealt to the replicas and the nodes in turn. */
export const guards = fc.record({
  budgets: listOf(budget, 2),
  statuses: listOf(
    fields({
      health: rarely(4, oneOf("unready", "unready", "starting")),
      protection: rarely(8, oneOf("do-not-disrupt", "local-storage")),
    }),
    7,
  ),
  marks: listOf(fields({ doNotDisrupt: rarely(6, oneOf(true)) }), 4),
});

export function guardedFleet(scene, { budgets, statuses, marks }) {
  const { nodes, running, pools } = busyFleet(scene).toJSON();
  const statusOf = (index) => statuses[index % statuses.length];
  const document = {
    pools,
    nodes: nodes.map((node, index) => ({ ...node, ...marks[index % marks.length] })),
    running: running.map(({ at, ...workload }, offset) => ({
      ...workload,
      at: at.map((location, index) => ({ ...location, ...statusOf(offset + (location.replica ?? index)) })),
    })),
    budgets: budgets.map((each, index) => ({ name: `b${index}`, ...each })),
  };
  return createFleet(document, { engine: scene.engine });
}
