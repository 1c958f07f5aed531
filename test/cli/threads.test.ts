import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { busyFleet, freshRequests, times } from "../../bench/support/fleets.js";
import { cores, fleetfit, scratchFolder, startFleetfit } from "./support.js";

const cwd = scratchFolder({
  "small.json": { nodes: [cores("n", 16, { count: 20 })] },
  "large.json": { nodes: [cores("n", 64, { count: 20_000 })] },
  "jobs.json": { workloads: [cores("a", 3), cores("b", 5)] },
  // Its warning tells a test that the runs have begun.
  "warned.json": { workloads: [cores("a", 1, { optionalResources: { network: 1 } })] },
  "busy.json": busyFleet(3000, true),
  "many.json": { workloads: times(300, freshRequests()) },
  "crowded.json": {
    workloads: [cores("first", 10, { replicas: 20 }), cores("left", 8), cores("last", 5, { replicas: 20 })],
  },
  "bad.yaml": "workloads:\n  - id: a\n  - id: b\n    resources: { cpu: lots }\n",
});

test("simulate prints the same on any number of threads", () => {
  const run = (threads) =>
    fleetfit(
      `simulate fill -f small.json -w jobs.json --policy spread,random --seeds 1-3 --json --threads ${threads}`,
      { cwd },
    );
  expect(run(1).json().runs).toHaveLength(6);
  expect(run(3)).toMatchObject({ status: 0, stdout: run(1).stdout });
});

test("place prints and saves the same on threads", () => {
  const [one, two] = [1, 2].map((threads) => {
    const line = `place -f busy.json -w many.json --json --threads ${threads} --save ${threads}.json`;
    return { plan: fleetfit(line, { cwd }).json(), saved: readFileSync(join(cwd, `${threads}.json`), "utf8") };
  });
  expect(one.plan.summary.placed).toBeGreaterThan(0);
  expect(two).toEqual(one);
});

test("place reports the same use and the same fixes on threads", () => {
  const [one, two] = [1, 2].map((threads) =>
    fleetfit(`place -f small.json -w crowded.json --threads ${threads}`, { cwd }),
  );
  expect(one.stdout).toContain("0.0% →");
  expect(one.stdout).toContain("lower cpu to 6: 20 nodes could take a replica");
  expect(two.stdout).toBe(one.stdout);
});

test.each(["place", "simulate fill --seeds 1-2"])("on threads, an error of %s names file and line", (command) => {
  const { status, stderr } = fleetfit(`${command} -f small.json -w bad.yaml --threads 2`, { cwd });
  expect([status, stderr]).toEqual([2, expect.stringContaining("bad.yaml, line 4")]);
});

test.each(["0", "257", "two"])("--threads %s is refused", (threads) => {
  const { status, stderr } = fleetfit(`place -f small.json -w jobs.json --threads ${threads}`, { cwd });
  expect([status, stderr]).toEqual([2, expect.stringContaining("--threads")]);
});

test.each([1, 2])("Ctrl-C ends a simulation on %i threads with status 130", async (threads) => {
  const command = startFleetfit(
    `simulate fill -f large.json -w warned.json --policy random --seeds 1-99 --threads ${threads}`,
    { cwd },
  );
  await vi.waitFor(() => expect(command.stderr).toContain("warning"), 30_000);
  command.kill("SIGINT");
  expect([await command.ended, command.stdout]).toEqual([130, ""]);
});
