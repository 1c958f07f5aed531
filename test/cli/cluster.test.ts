// --cluster is run against a stand-in for kubectl, whose messages are worded as those of version 1.34.
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { controller, listOf, node, object, pod } from "../formats/kubernetes/objects.js";
import { fleetfit, scratchFolder } from "./support.js";

const STAND_IN = `#!${process.execPath}
const fs = require("node:fs");
const args = process.argv.slice(2);
fs.appendFileSync("calls", JSON.stringify(args) + "\\n");
const { stdout = "", stderr = "" } = JSON.parse(fs.readFileSync("replies"))[args.find((arg) => arg[0] !== "-")];
fs.writeSync(1, stdout);
fs.writeSync(2, stderr);
process.exitCode = stderr ? 1 : 0;
`;

const dump = listOf([node("a")]);
const web = listOf([pod("web")]);
const served = "nodes\npods\nsecrets\nlimitranges\njobs.batch.volcano.sh\n";

function onCluster(args, replies = {}, chart = web) {
  const all = { config: { stdout: "prod" }, "api-resources": { stdout: served }, get: { stdout: dump }, ...replies };
  const cwd = scratchFolder({ kubectl: STAND_IN, replies: all, web: chart });
  chmodSync(join(cwd, "kubectl"), 0o755);
  const result = fleetfit(["place", "-w", "web", "--json", "--cluster", ...args], { cwd, env: { PATH: cwd } });
  return {
    ...result,
    calls: readFileSync(join(cwd, "calls"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  };
}

describe.skipIf(process.platform === "win32")("--cluster", () => {
  test("lists, in one call, the kinds that are both used and served", () => {
    const { status, json, calls } = onCluster(["a b;c", "--strict"]);
    expect([status, json().warnings, json().placements[0].workload]).toEqual([0, [], "prod/Pod/web"]);
    expect(calls).toHaveLength(3);
    expect(calls[2].slice(0, 3)).toEqual(["--context=a b;c", "get", "nodes,pods,jobs.batch.volcano.sh,limitranges"]);
  });

  test("lets --namespace override the context's", () => {
    expect(onCluster(["-n", "lab"]).json().placements[0].workload).toBe("lab/Pod/web");
  });

  const claim = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };
  test.each([
    ["runtimeclasses.node.k8s.io", { runtimeClassName: "kata" }, "rejected"],
    ["storageclasses.storage.k8s.io\npersistentvolumeclaims", claim, "volume-unreachable"],
  ])("knows that an object is missing from an empty list of %s", (kinds, spec, reason) => {
    const chart = listOf([pod("web", spec)]);
    const { unplaced } = onCluster([], { "api-resources": { stdout: served + kinds } }, chart).json();
    expect(unplaced).toMatchObject([{ reasons: [{ reason }] }]);
    expect(onCluster([], {}, chart).json()).toMatchObject({ unplaced: [], warnings: [{ unchecked: true }] });
  });

  test("names a forbidden kind as unchecked", () => {
    const stderr = 'Error from server (Forbidden): limitranges is forbidden: User "u" cannot list resource\n';
    const { status, json } = onCluster(["--strict"], { get: { stdout: dump, stderr } });
    expect([status, json().warnings]).toMatchObject([1, [{ unchecked: true, objects: ["limitranges"] }]]);
  });

  test("goes on past a broken API, and names it only if we use it", () => {
    const stderr =
      "error: unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: stale, keda.sh/v1alpha1: stale\n";
    const { status, json } = onCluster([], { "api-resources": { stdout: served, stderr } });
    expect([status, json().warnings]).toMatchObject([0, [{ objects: ["scaledobjects.keda.sh"] }]]);
  });

  test.each(["api-resources", "get"])("gives kubectl's reason when %s fails", (verb) => {
    const stderr = "E0101 00:00:00.0 1 memcache.go:265] noise\nThe connection to the server was refused\n";
    const result = onCluster([], { [verb]: { stdout: verb === "get" ? dump : "", stderr } });
    expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(/cluster: The connection/) });
  });

  test("says when kubectl is missing", () => {
    const { status, stderr } = fleetfit("drain --cluster --nodes a", { env: { PATH: scratchFolder() } });
    expect([status, stderr]).toEqual([2, expect.stringContaining("kubectl is not on the PATH")]);
  });
});

describe("what was not checked", () => {
  const farm = object("Farm", "x", { apiVersion: "example.org/v1", spec: controller("Deployment", "x").spec });
  const files = { dump, chart: listOf([pod("web"), farm]) };

  test.each(["place", "explain", "capacity", "simulate failures"])(
    "leads the answer of %s, and fails --strict",
    (command) => {
      const line = `${command} -f dump -w chart`;
      expect(fleetfit(line, { files })).toMatchObject({
        status: 0,
        stdout: expect.stringMatching(/^Not checked.*\n.*Farm/),
      });
      const { status, json } = fleetfit(`${line} --strict --json`, { files });
      expect([status, json().warnings]).toMatchObject([1, [{ unchecked: true, objects: ["default/Farm/x"] }]]);
    },
  );

  test.each(["place -f dump -w chart", "convert chart"])("keeps %s --strict from saving", (line) => {
    const { status, cwd } = fleetfit(`${line} --strict --save out.yaml`, { files });
    expect([status, existsSync(join(cwd, "out.yaml"))]).toEqual([1, false]);
  });

  test.each([
    ["place -f dump -w chart --save out.json", "rebalance -f out.json --save out.json", "rebalance -f out.json"],
    ["convert chart --save out.yaml", "convert out.yaml --save out.yaml", "place -f dump -w out.yaml"],
  ])("is still unchecked after %s", (save, saveAgain, ask) => {
    const { cwd } = fleetfit(save, { files });
    fleetfit(saveAgain, { cwd });
    const { status, json } = fleetfit(`${ask} --strict --json`, { cwd });
    expect([status, json().warnings]).toMatchObject([1, [{ message: expect.stringMatching(/^chart: the kind Farm/) }]]);
  });
});
