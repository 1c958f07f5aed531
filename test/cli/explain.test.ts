import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { cores, fleetfit } from "./support.js";

const fleet = {
  nodes: [cores("small", 1, { count: 150 }), cores("near", 3.5), cores("off", 9, { state: "cordoned" })],
};
const workloads = [cores("one", 1), cores("four", 4)];
const run = (args) => fleetfit(`${args} -f f.json -w w.json`, { files: { "f.json": fleet, "w.json": { workloads } } });

describe("explain", () => {
  test.each([
    ["--json", 100],
    ["--json --limit 2", 2],
    ["--json --all", undefined],
  ])("%s is the SDK's explanation of each workload", (flags, limit) => {
    const { status, json } = run(`explain ${flags}`);
    const explanations = workloads.map((workload) => createFleet(fleet).explain(workload, { limit, advice: true }));
    expect([status, json()]).toEqual([1, { explanations, warnings: [] }]);
  });

  test("meets each workload whole, at its turn, in JSON too", () => {
    const state = { nodes: [cores("n", 10)], workloads: [cores("first", 4), cores("many", 2, { replicas: 6 })] };
    const ask = (flags) =>
      fleetfit(`explain -f s.json -w s.json --only many ${flags}`.trim(), { files: { "s.json": state } });
    expect(ask("").stdout).toContain("many does not fit (3 replicas unplaced): not enough cpu");
    const { status, json } = ask("--json");
    const changes = json().explanations[0].fixes.map(({ change }) => change);
    expect([status, changes]).toEqual([1, ["ask for 1 fewer core", "lower replicas to 3"]]);
  });

  test("counts every node, puts failures first, and the nearest miss first", () => {
    const { stdout } = run("explain --alone");
    expect(stdout).toContain(`four does not fit: not enough cpu
  default: 152 nodes, none fits
    not enough cpu (151 nodes)
      near     short by 0.5 cores
      small-0  short by 3 cores
      small-1  short by 3 cores
      … and 148 more (--all lists them)
    cordoned (1 node)
      off
`);
    expect(stdout).toMatch(/four does not fit[\s\S]*one goes to small-0\n {2}default: 152 nodes, 151 fit\n/);
  });

  test("only an elastic tier is said to have no more nodes to add", () => {
    const candidateInstanceTypes = [{ instanceType: "big", costPerHour: 1, resources: { cpu: 8 } }];
    const tiers = [{ name: "own" }, { name: "cloud", scaleOut: "elastic", maxNodes: 0, candidateInstanceTypes }];
    const files = {
      f: { nodes: [cores("a", 1, { pool: "p" })], pools: [{ name: "p", tiers }] },
      w: [cores("four", 4)],
    };
    const { stdout } = fleetfit("explain -f f -w w", { files });
    expect(stdout).toContain("p/own: 1 node, none fits\n");
    expect(stdout).toContain("p/cloud: no nodes, and none can be added\n");
  });

  test("--only picks workloads, and a slip gets a suggestion", () => {
    expect(run("explain --only one")).toMatchObject({ status: 0, stdout: expect.stringMatching(/^one goes to/) });
    expect(run("explain --only fuor")).toMatchObject({ status: 2, stderr: expect.stringContaining('"four"?') });
  });
});

describe("capacity", () => {
  test("--json is the SDK's answer, and no room is status 1", () => {
    const { status, json } = run("capacity --json");
    expect([status, json()]).toEqual([1, { ...createFleet(fleet).capacity(workloads), warnings: [] }]);
  });

  test("says how many fit, and what stops the next", () => {
    const files = { "f.json": fleet, "w.json": { workloads: [cores("pair", 1, { replicas: 2 })] } };
    const { status, stdout } = fleetfit("capacity -f f.json -w w.json", { files });
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /^Room for 76 more copies of pair \(2 replicas each\)\.\n[\s\S]*151 nodes {2}not enough cpu/,
    );
  });
});
