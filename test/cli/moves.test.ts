import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { cores, fleetfit } from "./support.js";

const node = (id, zone, rack) => cores(id, 8, { labels: { zone, rack } });
const fleet = {
  nodes: [node("a1", "a", "r1"), node("a2", "a", "r2"), node("b1", "b", "r1"), node("c1", "c", "r1")],
  running: [cores("web", 2, { replicas: 3, at: [{ node: "a1" }, { node: "a2" }, { node: "b1" }] })],
};
const run = (args, document = fleet) => fleetfit(`${args} -f f.json`, { files: { "f.json": document } });

describe("drain", () => {
  test.each([
    ["--nodes a1,b1", { node: ["a1", "b1"] }],
    ["--where zone=a", { zone: "a" }],
    ["--where zone=a,b --where rack!=r2", { node: ["a1", "b1"] }],
    ["--where zone=a --nodes a2,b1", { node: "a2" }],
  ])("%s is the SDK's plan", (flags, selector) => {
    const { status, json } = run(`drain ${flags} --json`);
    expect([status, json()]).toEqual([0, { ...createFleet(fleet).drain(selector), warnings: [] }]);
  });

  test("--save cordons the nodes, and leaves nothing on them", () => {
    const { cwd, stdout } = run("drain --where zone=a --save f.json");
    expect(stdout).toMatch(/^Draining 2 nodes takes 2 moves\.\n[\s\S]*web +0 +a1 +b1\n/);
    const { nodes, running } = fleetfit("convert f.json --json", { cwd }).json();
    expect(nodes.map(({ state }) => state)).toEqual(["cordoned", "cordoned", undefined, undefined]);
    expect(running[0].at.map((at) => at.node)).toEqual(["b1", "b1", "b1"]);
  });

  test("what cannot move is status 1", () => {
    const { status, stdout } = run("drain --nodes a1", {
      ...fleet,
      running: [{ ...fleet.running[0], migrate: "never" }],
    });
    expect(status).toBe(1);
    expect(stdout).toMatch(/1 replica cannot move\.[\s\S]*pinned/);
  });

  test.each([
    ["drain", "say which nodes"],
    ["drain --nodes a11", 'did you mean "a1"?'],
    ["drain --where zone=z", 'no node matches "zone=z"'],
    ["drain --where zone", "is not LABEL=VALUE"],
  ])("refuses %s", (args, message) => {
    expect(run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  });
});

describe("rebalance", () => {
  test("--json is the SDK's plan", () => {
    expect(run("rebalance --max-moves 1 --json").json()).toEqual({
      ...createFleet(fleet).rebalance({ maxMoves: 1 }),
      warnings: [],
    });
  });

  test("says what it frees, and after --save finds nothing more", () => {
    const { cwd, stdout } = run("rebalance --save f.json");
    expect(stdout).toMatch(/^Rebalancing takes 2 moves, and frees 2 nodes\./);
    expect(fleetfit("rebalance -f f.json", { cwd }).stdout).toMatch(/^No move is worth making/);
  });
});
