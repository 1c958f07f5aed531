import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { isAlive, node, STUBBORN_FAMILY } from "../scheduler/children.js";
import { CLI, cores, fleetfit, scratchFolder } from "./support.js";

vi.setConfig({ testTimeout: 30_000 });

const jobs = (...workloads) => ({ "jobs.json": { workloads } });
const fine = { id: "fine", command: node("") };

test("it tells of each start and end, points to the log of a failure, and exits 1", () => {
  const files = {
    ...jobs(fine, { id: "bad\u001b", command: node("process.exit(7)") }),
    "one.json": { nodes: [cores("one", 1)] },
  };
  const { status, stdout, cwd } = fleetfit("run -w jobs.json -f one.json", { files });
  const lines = stdout.trim().split("\n");
  expect([status, ...lines.slice(0, -1)]).toEqual([
    1,
    "fine started on one",
    "fine succeeded",
    "bad\\u001b started on one",
    "bad\\u001b failed with exit code 7",
    "",
    "1 of 2 jobs succeeded. Logs and files are in fleetfit-output.",
  ]);
  expect(existsSync(join(cwd, lines.at(-1).split(" ").at(-1)))).toBe(true);
});

test.each([
  [[fine, { id: "idle" }], "", /jobs.json.*workloads\[1\].command: "idle" has no command/],
  [[fine, { ...fine, id: "odd", intent: { type: "odd" } }], "", /jobs.json.*no profile covers "odd"/],
  [[fine], " --output jobs.json", /jobs.json: cannot write it/],
  [[fine], " --grace soon", /Use a duration/],
])("bad input starts nothing (%#)", (workloads, flags, message) => {
  const { status, stdout, stderr } = fleetfit(`run -w jobs.json${flags}`, { files: jobs(...workloads) });
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(message);
});

test("it gives up on a job that nothing could ever let start", () => {
  const files = jobs(fine, { ...fine, id: "lonely", with: [{ workloads: { workload: "nobody" } }] });
  const { status, stderr } = fleetfit("run -w jobs.json", { files });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/lonely waits: not with its partner, and nothing is left/),
  ]);
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("%s ends the children and theirs, politely and then firmly", async (signal, status) => {
  const cwd = scratchFolder(jobs({ id: "family", command: node(STUBBORN_FAMILY) }));
  const command = spawn(process.execPath, [CLI, "run", "-w", "jobs.json", "--grace", "500ms"], { cwd });
  const log = () => readFileSync(join(cwd, "fleetfit-output/family/0-main.log"), "utf8");
  const { value: pids } = await vi.waitFor(() => JSON.parse(log()), 20_000);
  command.kill(signal);
  expect(await once(command, "exit")).toEqual([status, null]);
  expect(log()).toContain("asked");
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), 5000);
});

function startFamily(...flags) {
  const cwd = scratchFolder(jobs({ id: "family", command: node(STUBBORN_FAMILY) }));
  const command = spawn("nohup", [process.execPath, CLI, "run", "-w", "jobs.json", ...flags], { cwd });
  const log = () => readFileSync(join(cwd, "fleetfit-output/family/0-main.log"), "utf8");
  return vi.waitFor(() => ({ command, pids: JSON.parse(log()).value }), 20_000);
}

test("a run under nohup outlasts a hang-up, and SIGQUIT ends it with no grace", async () => {
  const { command, pids } = await startFamily("--grace", "1h");
  command.kill("SIGHUP");
  command.kill("SIGQUIT");
  // The status is that of the first signal that counts.
  expect(await once(command, "exit")).toEqual([131, null]);
  expect(pids.filter(isAlive)).toEqual([]);
});

test("it says that a fleet of several nodes runs here", () => {
  const files = { ...jobs(fine), "two.json": JSON.stringify({ nodes: [{ id: "n", count: 2 }] }) };
  expect(fleetfit("run -w jobs.json -f two.json", { files }).stderr).toMatch(/2 nodes, but every task runs on this/);
});
