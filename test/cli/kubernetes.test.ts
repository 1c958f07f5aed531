import { describe, expect, test } from "vitest";
import {
  awayFrom,
  container,
  controller,
  listOf,
  node,
  object,
  ownedBy,
  pod,
  term,
} from "../formats/kubernetes/objects.js";
import { fleetfit } from "./support.js";

describe("the Kubernetes files of one run are one cluster", () => {
  const whole = { containers: [container({ cpu: 8 })] };
  const full = [node("a"), pod("batch", { nodeName: "a", priority: 5, ...whole })];
  const urgent = listOf([controller("Deployment", "web", {}, { priorityClassName: "high" })]);
  const high = object("PriorityClass", "high", { value: 100 });
  const admitted = pod("other", { nodeName: "a", priorityClassName: "high", priority: 100, containers: [] });

  test.each([
    ["in the dump", [high], []],
    ["in another manifest", [], [high]],
    ["only on a running pod", [admitted], []],
  ])("a priority class that is %s counts", (_, inDump, inManifest) => {
    const files = { dump: listOf([...full, ...inDump]), urgent, more: listOf(inManifest) };
    const placed = fleetfit("place -f dump -w urgent more --preempt --json", { files });
    expect(placed.json().evictions).toMatchObject([{ workload: "default/Pod/batch", reason: "preempted" }]);
    expect(fleetfit("validate -f dump -w urgent more", { files })).toMatchObject({ status: 0, stderr: "" });
  });

  test.each(["place", "validate"])("%s leaves out a pod whose node is in no file", (command) => {
    const pods = listOf([pod("here", { nodeName: "a" }), pod("gone", { nodeName: "z" })]);
    const files = { nodes: listOf([node("a")]), pods, web: listOf([pod("web")]) };
    const { status, stderr } = fleetfit(`${command} -f pods nodes -w web`, { files });
    expect(status).toBe(0);
    expect(stderr).toContain('left out; this touches 1 pod ("default/Pod/gone")');
  });
});

describe("what Helm prints", () => {
  const place = (chart) => fleetfit("place -f nodes -w chart", { files: { nodes: listOf([node("a")]), chart } });

  test("may start with where the chart was pulled from, and hold custom kinds with items", () => {
    const documents = [object("Menu", "lunch", { apiVersion: "example.org/v1", items: ["soup"] }), pod("web")];
    const chart = ["Pulled: charts/web:1\nDigest: sha256:ab", ...documents.map((one) => JSON.stringify(one))];
    expect(place(chart.join("\n---\n"))).toMatchObject({ status: 0, stdout: expect.stringContaining("Placed 1 ") });
  });

  test("gets a warning if it has no workload at all", () => {
    expect(place(listOf([object("Service", "web")])).stderr).toContain("there are no workloads in chart");
  });

  test("is asked for in place of a template", () => {
    expect(place("kind: Deployment\nspec:\n  replicas: {{ .Values.n }}\n").stderr).toContain(
      "line 3: this is a template",
    );
  });
});

test("anti-affinity by hostname gets a warning on a fleet that lacks the label", () => {
  const web = listOf([controller("Deployment", "web", {}, awayFrom(term({ app: "web" })))]);
  const warnings = (fleet) => fleetfit("place -f fleet -w web", { files: { fleet, web } }).stderr;
  expect(warnings("id,cpu\na,8\n")).toContain("no node has the label kubernetes.io/hostname");
  expect(warnings(listOf([node("a")]))).toBe("");
});

test("a drain names as unchecked only the pods that it may move", () => {
  const batch = pod("db-0", { nodeName: "b", schedulerName: "other" }, ownedBy("StatefulSet", "db"));
  const files = { dump: listOf([node("a", { pool: "x" }), node("b", { pool: "y" }), batch]) };
  const statusOf = (nodes) => fleetfit(`drain -f dump --strict ${nodes}`, { files }).status;
  expect(["--nodes a", "--where pool=x", "--where pool!=x"].map(statusOf)).toEqual([0, 0, 1]);
});

test("a pod with no controller does not survive its node", () => {
  const files = { dump: listOf([node("a"), node("b"), pod("notebook", { nodeName: "a" })]) };
  const [{ summary }] = fleetfit("simulate failures -f dump --by node --json", { files }).json().runs;
  expect(summary.survived).toBe(1);
});

test.each(["drain --nodes a", "drain --rolling --all", "rebalance"])(
  "%s does not call its moves safe, since the cluster picks the nodes",
  (line) => {
    const web = (name) => pod(`web-${name}`, { nodeName: name }, ownedBy("ReplicaSet", "web"));
    const files = { dump: listOf([node("a"), node("b"), web("a"), web("b")]) };
    const { stdout } = fleetfit(`${line} -f dump`, { files });
    expect(stdout).toContain(": one way that they fit; the cluster picks the nodes\n");
    expect(stdout).not.toContain("safe");
  },
);

test("a simulation gives an autoscaled workload the replicas that --hpa asks for", () => {
  const spec = { scaleTargetRef: { kind: "Deployment", name: "web" }, minReplicas: 1, maxReplicas: 11 };
  const scaler = { apiVersion: "autoscaling/v2", ...object("HorizontalPodAutoscaler", "web", { spec }) };
  const files = { dump: listOf([node("a")]), web: listOf([controller("Deployment", "web"), scaler]) };
  const unplacedAt = (count) =>
    fleetfit(`simulate failures -f dump -w web --hpa ${count} --json`, { files }).json().runs[0].summary.unplacedBefore;
  expect(["min", "max"].map(unplacedAt)).toEqual([0, 3]);
});
