// The page gives the command's answers.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cores, fleetfit } from "../cli/support.js";
import { CHROMIUM } from "../support/browser.js";
import {
  choose,
  downloaded,
  eventually,
  expectOnScreen,
  expectUsable,
  figure,
  list,
  open,
  press,
  roleOf,
  SCREENS,
  servePlayground,
  settled,
  verdict,
} from "./support.js";

const listOf = (...items) => ({ apiVersion: "v1", kind: "List", items });
const node = (name) => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: { name },
  status: { allocatable: { cpu: "4", pods: "9" } },
});
const asking = (cpu, more) => ({ containers: [{ name: "c", image: "c", resources: { requests: { cpu } } }], ...more });
const pod = (name, nodeName) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, ownerReferences: [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: "old", controller: true }] },
  spec: asking("3", { nodeName }),
  status: { phase: "Running" },
});
const deployment = (name, spec) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: asking("3", spec) },
  },
});
const URGENT = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "urgent" }, value: 100 };

/** Runs the command that the page shows, and expects the page's plan and verdict of it. */
async function expectCommandsPlan(page, files, flags) {
  await eventually(page.locator(".command")).toBe(`fleetfit place ${flags}`);
  const plan = JSON.parse(await downloaded(page, "Download plan"));
  const { warnings, ...wanted } = fleetfit(`place ${flags} --json`, { files }).json();
  // The page may warn of more, since it can also be asked to move what runs.
  expect(plan).toEqual({ ...wanted, warnings: expect.arrayContaining(warnings) });
  expect(fleetfit(`place ${flags}`, { files }).stdout).toContain(await page.locator(".verdict").innerText());
  return plan;
}

describe.skipIf(!CHROMIUM)("the playground's answers", () => {
  servePlayground();

  describe.each(SCREENS)("on %s", (_, screen) => {
    test("a dump in two files is one fleet, whose priority classes order the manifests", async () => {
      const files = {
        "nodes.json": listOf(node("a"), node("b"), URGENT),
        "pods.json": listOf(pod("old-1", "a")),
        "new.json": listOf(deployment("batch"), deployment("checkout", { priorityClassName: "urgent" })),
      };
      const page = await open(screen);
      await choose(page, files);
      await roleOf(page, "pods.json").toBe("fleet");
      await roleOf(page, "fleet.yaml").toBe("unused");
      const plan = await expectCommandsPlan(page, files, "--fleet nodes.json pods.json --workloads new.json");
      expect(plan.unplaced.map(({ workload }) => workload)).toEqual([expect.stringContaining("batch")]);
      await expectUsable(page);
    });

    test("evictions and warnings are shown", async () => {
      const files = {
        "dump.json": listOf(node("a"), pod("old-1", "a"), pod("stray", "gone"), URGENT),
        "new.json": deployment("checkout", { priorityClassName: "urgent" }),
      };
      const page = await open(screen);
      await choose(page, files);
      await page.getByLabel("Preempt").check();
      await expectCommandsPlan(page, files, "--fleet dump.json --workloads new.json --preempt");
      await eventually(list(page, "Evictions")).toMatch(/old-1\s+preempted for \S*checkout/);
      await eventually(list(page, "Not checked")).toContain("pods on nodes that are not listed");
      await expectUsable(page);
    });

    test("a table's role is shown and can be changed, and its columns can be named", async () => {
      const page = await open(screen);
      await choose(page, { "apps.csv": "name,count,cpu\napi,3,4\n" });
      await roleOf(page, "apps.csv").toBe("workloads");
      await verdict(page).toMatch(/^Placed 3 replicas/);
      await eventually(list(page, "Warnings")).toContain("fleet.yaml comes from the preset");

      const files = { "a.csv": "box,cpu_num\nbig,8\n", "b.csv": "name,count,cpu\napi,3,4\n" };
      await press(page, "Close apps.csv");
      await choose(page, files);
      await roleOf(page, "b.csv").toBe("fleet");
      await page.getByLabel("Role of b.csv").selectOption("Workloads");
      await eventually(list(page, "Problems")).toContain("a.csv");
      await eventually(list(page, "Problems")).toContain("type TITLE=id under Columns");
      await page.getByLabel("Columns").fill("box=id, cpu_num=cpu");
      await expectCommandsPlan(page, files, "--fleet a.csv --workloads b.csv --column box=id --column cpu_num=cpu");
      await verdict(page).toMatch(/^Placed 2 of 3/);
      await expectUsable(page);
    });

    test("the hint about a column is shown beside the error that it explains, and names the page's box", async () => {
      const page = await open(screen);
      await choose(page, { "a.csv": "id,cpu_num,gpu_model,gpu_total\nbig,8,T4,2\n" });
      await eventually(list(page, "Problems")).toMatch(/type gpu_total=gpus under Columns[\s\S]*a\.csv, line 2/);
      await press(page, "Show the problems");
      await expectOnScreen(list(page, "Problems"));
      expect(await page.locator("main").innerText()).not.toContain("--column");
      await expectUsable(page);
      await page.getByLabel("Columns").fill("gpu_total=gpus");
      await eventually(list(page, "Not checked")).toContain("type cpu_num=cpu under Columns");
    });

    test("the unplaced are grouped by the command's reasons, and a reason narrows the workloads", async () => {
      const nodes = [
        cores("t4", 8, { count: 2, gpus: [{ model: "T4" }] }),
        cores("a", 8, { gpus: [{ model: "A100" }] }),
      ];
      const training = ["first", "second", "third"].map((id) => cores(id, 8, { gpu: { models: ["A100"] } }));
      const files = { "all.json": { nodes, workloads: [...training, cores("huge", 9)] } };
      const page = await open(screen);
      await choose(page, files);
      const causes = ["no A100 GPU; elsewhere GPUs in use 2", "not enough cpu 1"];
      expect(await list(page, "Unplaced, by reason").getByRole("button").allTextContents()).toEqual(causes);
      const printed = fleetfit("place -f all.json -w all.json", { files }).stdout.matchAll(
        /^ {2}(\d) replicas?: (.*)/gm,
      );
      expect([...printed].map(([, replicas, cause]) => `${cause} ${replicas}`)).toEqual(causes);
      await press(page, causes[0]);
      await eventually(list(page, "Workloads")).toMatch(/^second\s+1 unplaced\s+third\s+1 unplaced$/);
      await expectUsable(page);
      await press(page, causes[0]);
      await eventually(list(page, "Workloads")).toContain("huge");
    });

    test("a replica that is placed less safely than it asks is listed", async () => {
      const page = await open(screen);
      const workloads = [cores("db", 1, { replicas: 2, resilience: ["zone"] })];
      await choose(page, { "all.json": { nodes: [cores("n", 8, { count: 2, labels: { zone: "a" } })], workloads } });
      await eventually(list(page, "Degraded")).toMatch(/db #1\s+shares its zone with another replica/);
    });

    test("on Kubernetes, a drain and the waves say what depends on the cluster's scheduler", async () => {
      const sized = (name, cpu) => ({ ...node(name), status: { allocatable: { cpu, pods: "9" } } });
      const podOf = (name, cpu) => {
        const ownerReferences = [{ apiVersion: "apps/v1", kind: "ReplicaSet", name, controller: true }];
        return { ...pod(name), metadata: { name, ownerReferences }, spec: asking(cpu, { nodeName: "a" }) };
      };
      const nodes = [sized("a", "6"), sized("b", "4"), sized("c", "2")];
      const files = { "dump.json": listOf(...nodes, podOf("large", "4"), podOf("small", "2")) };
      const page = await open(screen);
      await choose(page, files);
      await press(page, "Close workloads.yaml");
      await verdict(page).toContain("as it stands");
      await press(page, "What if", "tab");
      for (const button of ["Drain", "Drain node a"]) await press(page, button);
      const { warnings } = fleetfit("drain -f dump.json --nodes a --json", { files }).json();
      const { message } = warnings.find(({ code }) => code === "depends-on-scheduler");
      const report = page.getByRole("region", { name: "node a drained" });
      await eventually(report).toContain(message);
      await verdict(page).toContain("not all was checked");
      expect(await list(page, "Moves: one way that they fit; the cluster picks the nodes").count()).toBe(1);
      await expectUsable(page);

      await press(page, "Waves", "tab");
      await eventually(page.locator("aside")).toContain("Whether a can be emptied depends on the nodes");
    });

    test("the reason and the fixes are the command's, for the whole workload", async () => {
      const files = { "all.json": { nodes: [cores("n", 8)], workloads: [cores("web", 4, { replicas: 4 })] } };
      const page = await open(screen);
      await choose(page, files);
      await press(page, "web 2 unplaced");
      await eventually(page.locator(".why")).toContain("No place: not enough cpu");
      const [{ fixes }] = fleetfit("explain -f all.json -w all.json --json", { files }).json().explanations;
      expect(fixes.length).toBeGreaterThan(0);
      const shown = await list(page, "What would make all of it fit").locator(".name").allInnerTexts();
      expect(shown).toEqual(fixes.map(({ advice }) => advice));
      expect(shown).toContain("lower cpu to 2: it would run on 1 node");
      await expectUsable(page);
    });

    test("a lost zone sells no more nodes, a replacement has a new name, and the summary follows", async () => {
      const candidateInstanceTypes = [{ instanceType: "m", costPerHour: 1, resources: { cpu: 8 } }];
      const tiers = [{ name: "own" }, { name: "cloud", zones: ["a", "b"], candidateInstanceTypes }];
      const nodes = ["a", "b"].map((zone) => cores(`${zone}1`, 8, { pool: "p", labels: { zone } }));
      const page = await open(screen);
      await choose(page, {
        "all.json": { pools: [{ name: "p", tiers }], nodes, workloads: [cores("web", 8, { replicas: 2 })] },
      });
      await press(page, "What if", "tab");
      const fail = async (group) => {
        await page.getByRole("searchbox").fill(group);
        await press(page, `Fail ${group}`);
        await settled(page);
        return page.getByRole("region", { name: `${group} failed` });
      };
      await eventually(await fail("node b1")).toContain("b1 → p-cloud-0");
      await eventually(await fail("node p-cloud-0")).toContain("p-cloud-0 → p-cloud-1");
      await fail("zone b");
      await eventually(await fail("zone a")).toContain("2 stranded");
      await verdict(page).toBe("After 4 outages: 2 replicas stranded.");
      expect(await figure(page, "Nodes up").innerText()).toBe("0");
      await expectUsable(page);
    });

    test("a drain lists all of the command's moves, in order", async () => {
      const files = {
        "all.json": { nodes: [cores("a", 64), cores("b", 64)], workloads: [cores("web", 1, { replicas: 60 })] },
      };
      const page = await open(screen);
      await choose(page, files);
      await press(page, "What if", "tab");
      for (const button of ["Drain", "Drain node a", "Show 10 more"]) await press(page, button);
      const { cwd } = fleetfit("place -f all.json -w all.json --save saved.json", { files });
      const { moves } = fleetfit("drain -f saved.json --nodes a --json", { cwd }).json();
      const shown = await list(page, "Moves: safe in this order").getByRole("listitem").allTextContents();
      expect(shown).toHaveLength(60);
      expect(shown).toEqual(moves.map(({ replica, from, to }) => `web #${replica}${from} → ${to}`));
      await expectUsable(page);
    });

    test("a drain that moves nothing says so", async () => {
      const nodes = [cores("a", 4), cores("b", 4)];
      const page = await open(screen);
      await choose(page, { "all.json": { nodes, workloads: [cores("web", 4, { replicas: 2 })] } });
      await press(page, "What if", "tab");
      for (const button of ["Drain", "Drain node a"]) await press(page, button);
      await eventually(page.getByRole("region", { name: "node a not drained" })).toContain("0 moves, 1 cannot move");
      await verdict(page).toBe("After 1 outage: 1 replica could not be drained.");
      expect([await figure(page, "Cannot move").innerText(), await figure(page, "Stranded").count()]).toEqual(["1", 0]);
      await expectUsable(page);
    });

    test("a rack fails without its namesake in another zone", async () => {
      const nodes = ["x", "y"].map((zone) => cores(zone, 8, { count: 2, labels: { zone, rack: "r" } }));
      const tasks = ["decode", "encode"].map((name) => ({ name, resources: { cpu: 6 } }));
      const page = await open(screen);
      await choose(page, {
        "all.json": { nodes, workloads: [{ id: "pipe", together: "zone", resilience: ["rack"], tasks }] },
      });
      await press(page, "What if", "tab");
      await press(page, "Fail rack r in zone x");
      const report = page.getByRole("region", { name: "rack r in zone x failed" });
      await eventually(report).toMatch(
        /2 nodes: 2 moves, 0 stranded[\s\S]*decode\s+x-0 → y-0[\s\S]*encode\s+x-1 → y-1/,
      );
      await eventually(list(report, "Not checked")).toContain('several zones have a rack "r"');
      await expectUsable(page);
    });

    test("policies are compared on each kind of node, and the best is named", async () => {
      // Every third node is a sample of this fleet with no card in it.
      const nodes = Array.from({ length: 900 }, (_, index) =>
        cores(`n${index}`, 32, index % 9 === 1 && { gpus: [{ count: 4 }] }),
      );
      const workloads = [
        cores("infer", 3, { replicas: 30, gpu: { share: 0.45 } }),
        cores("train", 16, { replicas: 6, gpu: { count: 2 } }),
      ];
      const page = await open(screen);
      await choose(page, { "all.json": { nodes, workloads } });
      await press(page, "Policies", "tab");
      await eventually(page.locator(".answer")).toMatch(/^Best: .* of the GPUs unused\. Worst: /);
      expect(await page.locator(".answer").innerText()).toContain(
        `Best: ${await page.getByRole("rowheader").first().innerText()}`,
      );
      expect(await page.locator(".stage").innerText()).toContain("a sample of 400 of the 900 nodes");
      await expectUsable(page);
    });

    test("a saving and waves are the command's", async () => {
      const fleet =
        "--fleet examples/savings/cluster.yaml examples/savings/node-pool.yaml --prices examples/savings/prices.csv";
      const verdictOf = (line) => /^(?:Save|Draining) .*/m.exec(fleetfit(`${line} ${fleet}`).stdout)[0];
      const page = await open(screen);
      const names = ["cluster.yaml", "node-pool.yaml", "prices.csv"];
      await choose(
        page,
        Object.fromEntries(names.map((name) => [name, readFileSync(`examples/savings/${name}`, "utf8")])),
      );
      await press(page, "Close workloads.yaml");
      await roleOf(page, "prices.csv").toBe("prices");
      await eventually(page.locator(".answer")).toBe(verdictOf("consolidate"));
      await eventually(list(page, "To remove")).toContain("m5.4xlarge");
      await expectUsable(page);

      await press(page, "Waves", "tab");
      await eventually(page.locator(".answer")).toBe(verdictOf("drain --rolling"));
      await page.getByLabel("Most nodes in a wave").fill("2");
      await page.getByLabel("Surge nodes").fill("1");
      await eventually(page.locator(".answer")).toBe(verdictOf("drain --rolling --max-unavailable 2 --surge 1"));
      await press(page, /^Wave 1:/);
      await eventually(list(page, "Legend")).toContain("out of service in this wave");
      await expectUsable(page);
    });

    test("a node shows its linked cards and its MIG instances", async () => {
      const page = await open(screen);
      await page.getByLabel("Preset").selectOption("Linked cards and MIG");
      await eventually(list(page, "Cards")).toMatch(/Card 0\s+NUMA domain 0 · NV12 to card 1\s+chat #0/);
      await eventually(list(page, "MIG instances of card 5")).toMatch(/3g.40gb at \d\s+free/);
      await eventually(list(page, "MIG instances of card 5")).toMatch(/1g.10gb at \d\s+notebook #0/);
      await expectUsable(page);
    });
  });
});
