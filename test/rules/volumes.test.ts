import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { createScheduler } from "../../sdk/scheduler/index.js";
import { simulate } from "../../sdk/simulate/index.js";

const node = (id, cpu = 8, more = {}) => ({ id, resources: { cpu }, labels: { zone: id[0] }, ...more });
const nodes = [node("a1"), node("a2"), node("b1"), node("c1")];
const workload = (volumes, more = {}) => ({ id: "db", resources: { cpu: 1 }, volumes, ...more });
const boundIn = (zones, more = {}) =>
  workload([{ byReplica: [...zones].map((zone, replica) => ({ replica, require: { zone } })) }], {
    replicas: zones.length,
    ...more,
  });
const where = ({ placements }) => placements.map(({ replica, node }) => `${replica}:${node}`);
const reasonsOf = ({ unplaced }) => unplaced.map(({ replica, reasons }) => [replica, reasons[0].reason]);

function fleetRunning(workloads, document = { nodes }) {
  const fleet = createFleet(document);
  expect(fleet.place(workloads).unplaced).toEqual([]);
  return fleet;
}

describe("a bound volume", () => {
  test("binds its own replica, and one that fails does not hold back the next", () => {
    const plan = createFleet({ nodes }).plan(boundIn("bxc", { replicas: 4 }));
    expect(where(plan)).toEqual(["0:b1", "2:c1", "3:b1"]);
    expect(reasonsOf(plan)).toEqual([[1, "volume-unreachable"]]);
  });

  test("is checked for each replica when it is redeclared", () => {
    const plan = fleetRunning(boundIn("ab")).plan(boundIn("ac"));
    expect([plan.evictions.map(({ replica }) => replica), where(plan)]).toEqual([[1], ["1:c1"]]);
  });

  test("keeps its number through a scale-down and a scale-up, whichever zone is crowded", () => {
    const scaled = (replicas) => boundIn("aab", { replicas, spread: [{ topology: "zone", hard: false }] });
    const fleet = fleetRunning(scaled(3));
    expect(fleet.place(scaled(2)).evictions.map(({ replica }) => replica)).toEqual([2]);
    expect(where(fleet.place(scaled(3)))).toEqual(["2:b1"]);
  });

  test("makes a gang go back on a node that a later replica needs", () => {
    const gang = workload([{ byReplica: [{ replica: 1, require: { node: "a1" } }] }], { replicas: 2, gang: true });
    expect(where(createFleet({ nodes: [node("a1", 1), node("a2", 1)] }).plan(gang))).toEqual(["0:a2", "1:a1"]);
  });

  test("is explained for the replica that it strands", () => {
    const { decision, fixes } = createFleet({ nodes: [node("a1"), node("b1", 0.5)] }).explain(boundIn("ab"));
    expect([decision, fixes[0].change]).toEqual(["failure", "ask for 0.5 fewer cores"]);
  });

  test("is not shared with the copies that capacity counts", () => {
    const db = workload([
      { byReplica: [{ replica: 0, name: "data-0", access: "one-replica", require: { zone: "b" } }] },
    ]);
    expect(fleetRunning(db).capacity(db).copies).toBe(7);
  });

  test("excuses a daemon from no node", () => {
    const daemon = workload([{ require: { zone: "a" } }], { replicas: "all", daemon: true });
    expect(createFleet({ nodes }).plan(daemon).summary).toMatchObject({ placed: 2, unplaced: 2 });
  });

  test("limits preemption to its nodes", () => {
    const fleet = fleetRunning({ id: "filler", replicas: 4, resources: { cpu: 8 } });
    expect(where(fleet.plan(boundIn("cb", { priority: 1 }), { preempt: true }))).toEqual(["0:c1", "1:b1"]);
  });

  test("limits a drain, capacity and apply, and no fix gives it up", () => {
    const fleet = fleetRunning(boundIn("ab"));
    expect(fleet.drain({ node: "a1" }).moves.map(({ to }) => to)).toEqual(["a2"]);
    expect(fleet.drain({ zone: "b" }).unplaced.map(({ replica }) => replica)).toEqual([1]);
    expect(fleet.capacity(boundIn("ab", { id: "more" })).copies).toBe(7);
    expect(fleet.explain(boundIn("abx"))).toMatchObject({ decision: "failure", fixes: [] });
    const plan = fleet.plan(boundIn("abc"));
    const astray = { ...plan, placements: [{ ...plan.placements[0], node: "a1" }] };
    expect(() => fleet.apply(astray, boundIn("abc"))).toThrow(/volume-unreachable/);
  });

  test("gets a node in its own zone from optimize", () => {
    const candidateInstanceTypes = [1, 4].map((cpu) => ({
      instanceType: `c${cpu}`,
      costPerHour: 1 + cpu,
      resources: { cpu },
    }));
    const fleet = createFleet({
      pools: [{ name: "p", tiers: [{ name: "t", zones: ["a", "b"], candidateInstanceTypes }] }],
    });
    const { provisions } = fleet.plan(boundIn("abababab"), { optimize: true });
    expect(provisions.map(({ zone, instanceType }) => zone + instanceType).sort()).toEqual(["ac4", "bc4"]);
  });

  test("binds the scheduler, which fails a replica that can never reach it", async () => {
    const ran = [];
    const executor = { run: async ({ node }) => ran.push(node.id ?? node) && 0 };
    const scheduler = createScheduler(createFleet({ nodes }), { executor });
    await scheduler.submit(boundIn("cbx")).done;
    await scheduler.stop();
    expect(ran).toEqual(["c1", "b1"]);
  });
});

describe("a volume with a topology", () => {
  const zonal = workload([{ topology: "zone" }], {
    replicas: 2,
    spread: [{ topology: "zone", maxSkew: 1, hard: false }],
  });

  test("holds its replica in the zone where it started, in moves and replacements", () => {
    const fleet = fleetRunning(zonal);
    const drain = fleet.drain({ node: "a1" });
    expect(drain.moves.map(({ to }) => to)).toEqual(["a2"]);
    expect(() => fleet.apply({ ...drain, moves: [{ ...drain.moves[0], to: "c1" }] })).toThrow(/volume-unreachable/);
    expect(fleet.drain({ zone: "b" }).unplaced).toHaveLength(1);
    const replaced = fleet.plan({ ...zonal, resources: { cpu: 2 }, prefer: [{ where: { zone: "c" }, weight: 100 }] });
    expect(where(replaced)).toEqual(["0:a1", "1:b1"]);
  });

  test("is lost with its zone, though it was placed in the same simulation", async () => {
    const { runs } = await simulate({ fleet: { nodes }, kind: "failures", by: "zone", workloads: [zonal] });
    expect(runs[0].summary.survived).toBe(1);
  });

  test("that is shared draws all its users to the first one's zone", () => {
    const shared = workload([{ name: "files", topology: "zone" }], { replicas: 3, resources: { cpu: 8 } });
    const plan = createFleet({ nodes }).plan(shared);
    expect([where(plan), reasonsOf(plan)]).toEqual([["0:a1", "1:a2"], [[2, "insufficient-resource"]]]);
  });
});

test.each([
  ["many-nodes", ["0:a1", "1:a1", "2:a2"]],
  ["one-node", ["0:a1", "1:a1"]],
  ["one-replica", ["0:a1"]],
])("access %s lets these replicas mount one volume", (access, expected) => {
  const users = workload([{ name: "files", access }], { replicas: 3, resources: { cpu: 4 } });
  expect(where(createFleet({ nodes }).plan(users))).toEqual(expected);
});

test("a volume for one replica is freed by preempting its user", () => {
  const volumes = [{ name: "files", access: "one-replica" }];
  const plan = fleetRunning(workload(volumes)).plan(workload(volumes, { id: "restore", priority: 1 }), {
    preempt: true,
  });
  expect([plan.evictions.map(({ workload }) => workload), where(plan)]).toEqual([["db"], ["0:a1"]]);
});

test("the limits follow the nodes as they come and go", () => {
  const limited = (id, ebs) => node(id, 8, { volumeLimits: { ebs } });
  const fleet = createFleet({ nodes: [limited("a1", 0)] });
  const nodesTaking = () =>
    fleet.plan({ id: "db", replicas: 3, volumes: [{ driver: "ebs" }] }).placements.map((each) => each.node);
  expect(nodesTaking()).toEqual([]);
  fleet.addNodes([limited("a2", 0), limited("a3", 1)]);
  expect(nodesTaking()).toEqual(["a3"]);
  for (const id of ["a1", "a2", "a3"]) fleet.removeNode(id);
  fleet.addNodes([limited("a1", 2), limited("a2", 0), limited("a3", 0)]);
  expect(nodesTaking()).toEqual(["a1", "a1"]);
});

test("a node's limit counts a shared volume once, and is saved with the fleet", () => {
  const saved = JSON.stringify(createFleet({ nodes: [node("a1", 8, { volumeLimits: { ebs: 3 } })] }));
  const volumes = [{ driver: "ebs" }, { name: "files", driver: "ebs" }, { driver: "nfs" }];
  const plan = createFleet(JSON.parse(saved)).plan(workload(volumes, { replicas: 3 }));
  expect(reasonsOf(plan)).toEqual([[2, "volume-limit"]]);
});

test.each([
  [workload([{ byReplica: [{ replica: 1 }, { replica: 1 }] }]), /volumes\[0\]\.byReplica\[1\]\.replica/],
  [boundIn("a", { replicas: "all" }), /state a count of replicas/],
  [workload([{}], { resources: undefined, tasks: [{ name: "a" }, { name: "b" }], together: "zone" }), /on one node/],
])("a contradiction is refused with its cause", (wrong, message) => {
  expect(() => createFleet({ nodes }).plan(wrong)).toThrow(message);
});
