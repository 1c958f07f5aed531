import { expect, test } from "vitest";
import { cores, fleetfit } from "./support.js";

const CLUSTER = "consolidate -f examples/savings/cluster.yaml";
const PRICED = `${CLUSTER} examples/savings/node-pool.yaml --prices examples/savings/prices.csv`;

test("a fleet from Kubernetes is planned for its own scheduler, and any other as the plan says", () => {
  const nodes = [
    ["p", 4, 1],
    ["q", 4, 1],
    ["big", 16, 4],
  ].map(([id, cpu, costPerHour]) => cores(id, cpu, { costPerHour }));
  const costWith = (labels) => {
    const running = [1, 1, 1, 1, 4].map((cpu, index) => cores(`w${index}`, cpu, { labels, at: [{ node: "big" }] }));
    const files = { "f.json": { nodes, running } };
    return fleetfit("consolidate -f f.json --json", { files }).json().summary.fleetCostPerHour.after;
  };
  expect([costWith({}), costWith({ "k8s:namespace": "shop" })]).toEqual([2, 4]);
});

test("with no prices it claims no saving, and names the nodes", () => {
  const { stdout } = fleetfit(CLUSTER);
  expect(stdout).toContain("No node has a price");
  expect(stdout).toContain("the lack of a price keeps 3 nodes: node-a, node-b, node-c");
});

test("the kubectl steps add the new nodes first, and delete each old one once it is empty", () => {
  const steps = fleetfit(`${PRICED} --kubectl`)
    .stdout.split("\n")
    .map((line) => /^(?:kubectl )?(\w+) /.exec(line)?.[1]);
  expect(steps.filter(Boolean)).toEqual(["set", "pause", "cordon", "drain", "delete", "drain", "delete"]);
});

test("headroom may be a percentage, and a bare 25 is refused", () => {
  expect(fleetfit(`${PRICED} --headroom 25% --json`).json().summary.utilization.cpu).toBeLessThanOrEqual(0.75);
  expect(fleetfit(`${PRICED} --headroom 25`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("such as 0.25"),
  });
});
