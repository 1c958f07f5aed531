import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { simulate } from "../../sdk/simulate/index.js";
import { cores, fleetfit } from "./support.js";

const fleetOf = (id, count) => ({ nodes: [{ id, count, resources: { cpu: 8 }, gpus: [{ model: id, count: 2 }] }] });
const jobsOf = (id) => ({
  workloads: [{ id, replicas: 20, resources: { cpu: 1 }, gpu: { share: 0.3 }, duration: "1h" }],
});
const files = { "fleet.json": fleetOf("n", 3), "large.json": fleetOf("n", 6), "jobs.json": jobsOf("job") };
const INPUTS = "-f fleet.json -w jobs.json --threads 1";
const KINDS = ["fill", "replay", "failures"];

test.each(KINDS)("%s --json prints the SDK's object, with a report or without", async (kind) => {
  const printed = fleetfit(`simulate ${kind} ${INPUTS} --policy fgd,spread --seeds 1-2,7 --json --report r.html`, {
    files,
  });
  expect(printed.status).toBe(0);
  const workloadSets = [{ name: "jobs.json", ...files["jobs.json"] }];
  const options = { kind, fleet: files["fleet.json"], workloadSets, policies: ["fgd", "spread"], seeds: [1, 2, 7] };
  expect(printed.json()).toEqual({ ...(await simulate(options)), warnings: [] });
});

test("variants stand side by side, and what is unplaced is no failure", () => {
  const { status, stdout, stderr } = fleetfit(`simulate replay ${INPUTS} --variant large.json --needs cpu=99`, {
    files,
  });
  expect([status, stderr]).toEqual([0, "warning: needs: no workload has a duration, so nothing ever leaves\n"]);
  expect(stdout).toMatch(/fleet\.json +binpack +0s +1h .*\n +large\.json +binpack +0s +0s /);
  expect(stdout).toMatch(/needs\n.*never ran[\s\S]*unplaced/);
});

test.each([
  ["every case is survived", [cores("w", 1)], {}, 0, "Survived 2 of 2 cases."],
  ["a case is not survived", [cores("w", 4, { replicas: 2 })], {}, 1, "Did not survive 2 of 2 cases"],
  ["some work never fitted", [cores("w", 9)], {}, 1, "1 replica did not fit even before any loss."],
  ["a node is in no case", [cores("w", 1)], { labels: {} }, 1, "No case loses the 1 node without the label."],
])("failures --strict, where %s", (_, workloads, second, status, verdict) => {
  const nodes = [cores("a", 4, { labels: { rack: 1 } }), cores("b", 4, { labels: { rack: 2 }, ...second })];
  const printed = fleetfit("simulate failures -f s.json -w s.json --by rack --strict", {
    files: { "s.json": { nodes, workloads } },
  });
  expect(printed.stdout).toContain(verdict);
  expect(printed.status).toBe(status);
});

test("a fleet that drops most of the work does not show short waits", () => {
  const workloads = [
    cores("small", 1, { replicas: 2, duration: "1h" }),
    cores("large", 9, { replicas: 10, duration: "1h" }),
  ];
  const { stdout } = fleetfit("simulate replay -f s.json -w s.json", {
    files: { "s.json": { nodes: [cores("n", 4)], workloads } },
  });
  expect(stdout).toContain("10 of 12 replicas never ran.");
  expect(stdout).toMatch(/binpack +never +never /);
});

test("a fill names the fleet that runs most and costs least, though another gets fuller", () => {
  const priced = {
    "dear.json": { nodes: [cores("n", 3, { count: 2, costPerHour: 9 })] },
    "cheap.json": { nodes: [cores("n", 4, { count: 4, costPerHour: 3 })] },
    "half.json": { nodes: [cores("n", 3, { costPerHour: 1 }), cores("unpriced", 3)] },
    "jobs.json": { workloads: [cores("w", 3)] },
  };
  const compare = (variants) =>
    fleetfit(`simulate fill -f dear.json -w jobs.json --threads 1 --variant ${variants}`, { files: priced }).stdout;
  const stdout = compare("cheap.json");
  expect(stdout).toContain("Runs most: binpack on cheap.json, with 12 cores in use.");
  expect(stdout).toContain("Costs least: binpack on cheap.json, at 1.00 an hour for each core in use.");
  expect(stdout).toMatch(/dear\.json +binpack +2 +6 +6 +18\.00 +3\.00\n/);
  expect(compare("half.json")).toMatch(/^(?![\s\S]*Costs least)[\s\S]*half\.json .* no price\n/);
});

test("the CSV has a row for each run, and no name in it is a formula", () => {
  const { cwd } = fleetfit("simulate fill -f fleet.json -w =1+1.json --seeds 1,2 --load 100% --csv runs.csv", {
    files: { ...files, "=1+1.json": files["jobs.json"] },
  });
  const [titles, ...rows] = readFileSync(join(cwd, "runs.csv"), "utf8").trimEnd().split("\n");
  expect(titles).toBe(
    "workloads,policy,seed,measure,placed,unplaced,utilization.cpu,utilization.gpu,atFullLoad,nodes,capacity",
  );
  expect(rows).toEqual([1, 2].map((seed) => `"'=1+1.json",binpack,${seed},gpu,18,2,0.75,0.9,0.9,3,6`));
});

describe("names stay text", () => {
  const markup = "</script><img src=x onerror=alert(1)><!--\u001b[2J";
  const marked = { "fleet.json": fleetOf(markup, 3), "<b>.json": jobsOf(markup) };

  test.each(KINDS)("in the report of %s, which needs no network, and in the terminal", (kind) => {
    const { cwd, stdout } = fleetfit(`simulate ${kind} -f fleet.json -w <b>.json --report r.html`, { files: marked });
    const html = readFileSync(join(cwd, "r.html"), "utf8");
    expect(html).toContain("&#60;b&#62;.json");
    expect(html).not.toMatch(/<img|<!--|<b>|<link|<script[^>]*src/);
    const charts = [...html.matchAll(/<script type="application\/json">(.*?)<\/script>/g)].map(([, json]) =>
      JSON.parse(json),
    );
    expect(charts.length).toBeGreaterThan(0);
    expect(stdout).not.toContain("\u001b");
  });
});

test.each([
  ["--seeds 9-1", "rising ranges"],
  ["--seeds 1-99999999999", "at most"],
  ["--policy fdg", '"fgd"'],
  ["--load 130", "1.3 or 130%"],
  ["--csv jobs.json", "already uses it"],
  ["--csv .", "it is a folder"],
  ["--report nowhere/r.html", "no such file or folder"],
  ["--variant twice.json", "twice.json, line 1: nodes[1].id"],
])("refuses %s", (flags, message) => {
  const twice = { nodes: [{ id: "a-0" }, { id: "a", count: 1 }] };
  const { status, stdout, stderr } = fleetfit(`simulate fill ${INPUTS} ${flags}`, {
    files: { ...files, "twice.json": twice },
  });
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(message);
});
