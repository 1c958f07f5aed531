import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { simulate } from "../../sdk/simulate/index.js";
import { cores, fleetfit } from "../cli/support.js";

const tolerant = { tolerations: [{ operator: "Exists" }] };
const tainted = (key) => cores("dead", 4, { taints: [{ key, effect: "NoSchedule" }] });

function heardFrom(document, ask) {
  const heard = [];
  ask(createFleet(document, { onWarning: (warning) => heard.push(warning) }));
  return heard;
}

describe.each(["unreachable", "not-ready", "out-of-service"])("a node that is %s", (name) => {
  const nodes = [cores("live", 4), tainted(`node.kubernetes.io/${name}`)];
  const warned = [{ code: "node-down", unchecked: true, objects: ["w"], message: expect.stringContaining(name) }];

  test("is opened by no fix", () => {
    const running = [cores("full", 4, { at: [{ node: "live" }] })];
    const fixesOn = (dead) => createFleet({ nodes: [nodes[0], dead], running }).explain(cores("w", 4)).fixes;
    expect(JSON.stringify(fixesOn(tainted("dedicated")))).toContain("tolerate");
    expect(JSON.stringify(fixesOn(nodes[1]))).not.toContain("tolerate");
  });

  test("is named when a replica is placed or moved there", () => {
    expect(heardFrom({ nodes }, (fleet) => fleet.plan(cores("w", 4, { ...tolerant, replicas: 2 })))).toMatchObject(
      warned,
    );
    const running = [cores("w", 4, { ...tolerant, at: [{ node: "live" }] })];
    expect(heardFrom({ nodes, running }, (fleet) => fleet.drain({ node: "live" }))).toMatchObject(warned);
    expect(heardFrom({ nodes, running }, (fleet) => fleet.rollingDrain({ node: "live" }))).toMatchObject(warned);
  });

  test("is named when an outage may be survived by using it", async () => {
    const heardWith = async (more) => {
      const heard = [];
      const fleet = { nodes, running: [cores("w", 4, { ...more, at: [{ node: "live" }] })] };
      await simulate({ kind: "failures", fleet, onWarning: (warning) => heard.push(warning) });
      return heard;
    };
    expect(await heardWith(tolerant)).toMatchObject([{ code: "node-down", unchecked: true, objects: ["w"] }]);
    expect(await heardWith({})).toEqual([]);
  });

  test.each(["fill", "replay"])("is named when a %s may use it", async (kind) => {
    const heardWith = async (more) => {
      const heard = [];
      const fleet = { nodes, running: [cores("stays", 1, { ...tolerant, at: [{ node: "live" }] })] };
      // The workload that tolerates the node is not the first of its size.
      const workloads = [cores("first", 1), cores("w", 1, more)];
      await simulate({ kind, fleet, workloads, onWarning: (warning) => heard.push(warning) });
      return heard;
    };
    expect(await heardWith(tolerant)).toMatchObject([{ code: "node-down", unchecked: true, objects: ["w"] }]);
    expect(await heardWith({})).toEqual([]);
  });

  test.each([
    ["a replica that goes elsewhere", { require: { node: "live" } }],
    ["a per-node workload", { replicas: "all" }],
    ["a daemon", { replicas: "all", daemon: true }],
  ])("is not named for %s", (_, more) => {
    expect(heardFrom({ nodes }, (fleet) => fleet.place(cores("w", 4, { ...tolerant, ...more })))).toEqual([]);
  });
});

test.each([1, 2])("a replica on a node that is down fails --strict with %d threads", (threads) => {
  const all = { nodes: [tainted("node.kubernetes.io/unreachable")], workloads: [cores("w", 1, tolerant)] };
  const { status, json } = fleetfit(`place -f all -w all --strict --json --threads ${threads}`, { files: { all } });
  expect([status, json().warnings]).toMatchObject([1, [{ code: "node-down" }]]);
});
