import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { listOf, node, object, ownedBy, pod } from "../formats/kubernetes/objects.js";
import { cores, fleetfit } from "./support.js";

const DRAIN = "drain --ignore-daemonsets --delete-emptydir-data";
const run = (args, fleet) => fleetfit(`drain ${args} -f f.json`, { files: { "f.json": fleet } });
const podOf = (app, nodeName) => pod(`${app}-${nodeName}`, { nodeName }, ownedBy("ReplicaSet", app, { app }));
const cluster = listOf([
  node("a"),
  node("b", {}, { spec: { unschedulable: true } }),
  node("c"),
  podOf("web", "a"),
  podOf("db", "c"),
  object("PodDisruptionBudget", "db", { spec: { selector: { matchLabels: { app: "db" } }, minAvailable: 1 } }),
]);

/** Runs a script in a shell whose `kubectl` only prints its arguments, and whose `pause` does not wait. */
function callsOf(script) {
  const standIns = `kubectl() { printf '%s\\0' "$@"; echo; }; pause() { echo pause; }\n`;
  const { status, stdout } = spawnSync("sh", ["-c", standIns + script.replace(/^pause\(\).*$/m, "")], {
    encoding: "utf8",
  });
  expect(status).toBe(0);
  return stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("\0").filter(Boolean));
}
const linesOf = ({ stdout }) => callsOf(stdout).map((words) => words.join(" "));

test("a node that keeps a pod is cordoned, but not drained", () => {
  const result = run("--nodes b,c --kubectl", cluster);
  expect([result.status, linesOf(result)]).toEqual([1, ["cordon b c", `${DRAIN} b`]]);
  expect(result.stdout).toContain(
    "# c is not drained, because of default/db-c: no disruption is allowed by the budget default/db.",
  );
});

test("a rolling drain names what is blocked, and does not reopen a node that was cordoned", () => {
  expect(run("--rolling", cluster).stdout).toMatch(
    /^Draining 2 of 3 nodes takes 2 waves and 1 move; 1 blocked\.[\s\S]*c +default\/db-c +no disruption/,
  );
  expect(linesOf(run("--rolling --kubectl", cluster))).toEqual([
    "cordon a",
    `${DRAIN} a`,
    "pause",
    "uncordon a",
    "cordon b",
    `${DRAIN} b`,
    "pause",
  ]);
});

test("a surge node is added, found by a label, and deleted", () => {
  const tiers = [
    { name: "own" },
    { name: "cloud", candidateInstanceTypes: [{ instanceType: "m", resources: { cpu: 4 } }] },
  ];
  const fleet = {
    pools: [{ name: "default", tiers }],
    nodes: [cores("a", 4)],
    running: [cores("web", 4, { at: [{ node: "a" }] })],
  };
  const surge = "--selector fleetfit/node=surge-0";
  expect(linesOf(run("--rolling --surge 1 --kubectl", fleet))).toEqual([
    ...["pause", "cordon a", `${DRAIN} a`, "pause"],
    ...["uncordon a", `cordon ${surge}`, `${DRAIN} ${surge}`, `delete node ${surge}`],
  ]);
  expect(run("--rolling --surge 1 --json", fleet).json()).toEqual({
    ...createFleet(fleet).rollingDrain({}, { surge: 1 }),
    warnings: [],
  });
});

test("any name stays one word", () => {
  const ids = ["two words", "it's", "$HOME", "`id`", "a;b", "*", "~", "--all", "back\\slash", 'say "x"', "#", "a=b"];
  const nodes = [...ids, "line\nbreak"].map((id) => ({ id, labels: { odd: true } }));
  const [cordon] = callsOf(run("--where odd=true --kubectl", { nodes }).stdout);
  expect(cordon).toEqual(["cordon", "--", ...ids, "line\\u000abreak"]);
});

test("under --strict, what was not checked leaves no command", () => {
  const { status, stdout } = run("--nodes a --kubectl --strict", { nodes: [{ id: "a" }], unchecked: ["two\nlines"] });
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^set -e\n# Not checked: .*\nexit 1\n$/)]);
});

test.each(["--nodes a --surge 1", "--rolling --max-unavailable 0", "--nodes a --kubectl --json"])(
  "%s is refused",
  (args) => {
    expect(run(args, cluster).status).toBe(2);
  },
);
