import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { cores, fleetfit } from "./support.js";

const fleet = { nodes: [cores("a", 8), cores("b", 4), cores("spare", 6, { hotSpare: true })] };
const place = (workloads, flags = "", document = fleet) =>
  fleetfit(`place -f fleet.json -w jobs.json ${flags}`.trim(), {
    files: { "fleet.json": document, "jobs.json": { workloads } },
  });

describe("--json", () => {
  test("is the SDK's plan, and the status tells whether all was placed", () => {
    for (const [replicas, status] of [
      [2, 0],
      [9, 1],
    ]) {
      const workloads = [cores("w", 4, { replicas })];
      const run = place(workloads, "--json");
      expect(run.json()).toEqual({ ...createFleet(fleet).plan(workloads), warnings: [] });
      expect([run.status, run.stderr]).toEqual([status, ""]);
    }
  });

  test.each([
    ["", "b"],
    ["--engine js", "b"],
    ["--policy spread", "a"],
    ["--exclude b", "a"],
    ["--exclude a --exclude b", "spare"],
    ["--exclude a,b", "spare"],
    ["--prefer-hot-spares", "spare"],
    ["--mix jobs.json --seed -3", "b"],
  ])("with '%s' takes the node %s", (flags, node) => {
    expect(place([cores("w", 2)], `--json ${flags}`).json().placements[0].node).toBe(node);
  });
});

test("work that finds its cards taken is told so, though their nodes' cores are taken too", () => {
  const input = "{ id: training, replicas: 30, resources: { cpu: 40 }, gpu: { count: 4, models: [A100] } }";
  const { stdout } = fleetfit("place -f examples/simulation/fleet.yaml -w -", { input });
  expect(stdout).toContain("6 replicas: no A100 GPU; elsewhere GPUs in use\n");
  expect(stdout).toContain("lower cpu to 32, and allow the model T4: it would run on 29 nodes\n");
  expect(stdout).not.toContain("not enough cpu");
});

test("a slip in --exclude is warned of", () => {
  const { status, stderr } = place([cores("w", 2)], "--exclude spar");
  expect([status, stderr]).toEqual([0, 'warning: --exclude: there is no node "spar"; did you mean "spare"?\n']);
});

describe("the report", () => {
  test("gives the verdict, the bars, and the unplaced by reason", () => {
    const workloads = [
      cores("fits", 4.5),
      cores("huge", 9, { replicas: 2 }),
      cores("vast", 10),
      cores("lost", 1, { pools: ["moon"] }),
    ];
    expect(place(workloads).stdout).toBe(`Placed 1 of 5 replicas on 1 node; 4 unplaced.

Workloads
  WORKLOAD  REPLICAS  CHANGE  ON
  huge        0 of 2  none
  vast        0 of 1  none
  lost        0 of 1  none
  fits        1 of 1  new     a

Utilization: before → after
  cpu  ████████░░░░░░░░░░░░░░░░░░░░░░  0.0% →  25.0%

Unplaced
  3 replicas: not enough cpu
    huge ×2, vast
      not enough cpu (3 nodes)
  1 replica: no such pool
    lost
      it asks for moon

What would fit: each change was tried on the whole workload
  huge
    lower cpu to 4: it would run on 2 nodes
  vast
    lower cpu to 6: 1 node could take a replica
  lost
    add the pool default: 3 nodes could take a replica

Placements
  WORKLOAD  REPLICA  NODE
  fits            0  a

For what each node lacks, run \`fleetfit explain\` with the same input.
`);
  });

  test.each([
    [{ rollout: { maxSurge: 1 } }, "; 1 rollout.", "rollout of 2"],
    [{}, "; 2 replaced.", "2 replaced"],
  ])("does not call an update %o an eviction", (strategy, verdict, change) => {
    const running = [cores("web", 1, { ...strategy, at: [{ node: "n" }, { node: "n" }] })];
    const state = { nodes: [cores("n", 8)], running, workloads: [cores("web", 2, { ...strategy, replicas: 2 })] };
    const { stdout } = fleetfit("place -f s.json -w s.json", { files: { "s.json": state } });
    expect(stdout).toContain(`none unplaced${verdict}`);
    expect(stdout).toMatch(new RegExp(`web +2 of 2 +${change} +n\n`));
    expect(stdout).toContain("25.0% →  50.0%");
  });

  test("cuts long lists, unless --all is given", () => {
    const workloads = [cores("w", 0.01, { replicas: 1200 })];
    const rows = (text) => text.match(/^ {2}w +\d+ {2}/gm).length;
    const cut = place(workloads).stdout;
    expect(rows(cut)).toBe(10);
    expect(cut).toContain("… and 1,190 more (--all lists them)");
    expect(rows(place(workloads, "--all").stdout)).toBe(1200);
  });

  test("names what is preempted, and for whom", () => {
    const busy = { nodes: [cores("a", 4)], running: [cores("old", 4, { at: [{ node: "a" }] })] };
    const { stdout } = place([cores("new", 4, { priority: 1 })], "--preempt", busy);
    expect(stdout).toMatch(/1 evicted\.\n[\s\S]*old +0 +a +preempted for new\n/);
  });

  test("says so when there is nothing to do", () => {
    const busy = { nodes: [cores("a", 4)], running: [cores("w", 1, { at: [{ node: "a" }] })] };
    expect(place([cores("w", 1)], "", busy).stdout).toMatch(/^Nothing to change/);
  });

  test("lines up wide characters", () => {
    const { stdout } = place([cores("日本語のジョブ", 1), cores("job", 1)]);
    expect(stdout).toContain("  日本語のジョブ        0  b\n  job                   0  b\n");
  });
});
