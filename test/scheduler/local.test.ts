// Real child processes.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { createScheduler } from "../../sdk/scheduler/index.js";
import { createLocalExecutor } from "../../sdk/scheduler/local/index.js";
import { safeName } from "../../sdk/scheduler/local/task-folder.js";
import { scratchFolder } from "../cli/support.js";
import { FOREVER, isAlive, node, STUBBORN_FAMILY } from "./children.js";

vi.setConfig({ testTimeout: 30_000 });

function here(grace = 300) {
  const output = scratchFolder();
  const fleet = createFleet({ nodes: [{ id: "here", resources: { cpu: 4 }, gpus: [{ count: 2 }] }] });
  const scheduler = createScheduler(fleet, { executor: createLocalExecutor({ output, grace }) });
  onTestFinished(() => scheduler.stop());
  return { scheduler, output, run: (command, more = {}) => scheduler.submit({ id: "job", command, ...more }).done };
}

const logOf = ({ tasks }) => readFileSync(tasks[0].log, "utf8");

test.each([
  ["an error", "throw new Error('boom')", 1, /boom/],
  ["a signal", "console.log('bye'); process.kill(process.pid, 'SIGKILL')", 137, /bye/],
])("a crash by %s gives its exit code and its log", async (_, script, exitCode, logged) => {
  const status = await here().run(node(script));
  expect(status).toMatchObject({ state: "exited", exitCode });
  expect(logOf(status)).toMatch(logged);
});

test.each([
  [["fleetfit-no-such-program"], /cannot run "fleetfit-no-such-program": there is no such program/],
  [["echo hello"], /no shell splits/],
  [[scratchFolder()], /not a program/],
  [["node", "nul\0"], /null bytes/],
  [undefined, /no command/],
])("the command %j never starts", async (command, error) => {
  const status = await here().run(command);
  expect(status).toMatchObject({ state: "schedule-failed", error: expect.stringMatching(error) });
  expect(status.steps.map(({ type }) => type)).not.toContain("started");
});

test("a time limit ends a child", async () => {
  expect(await here().run(node(FOREVER), { duration: 200 })).toMatchObject({ state: "timed-out", exitCode: 143 });
});

test("cancelling asks first, then kills the child and its own", async () => {
  const { scheduler, run } = here();
  const done = run(node(STUBBORN_FAMILY));
  const { value: pids } = await scheduler.watch("job", "pids");
  scheduler.cancel("job");
  expect(await done).toMatchObject({ state: "canceled", exitCode: 137 });
  expect(logOf(await done)).toContain("asked");
  await vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), 5000);
});

test("what a child leaves running is ended with it", async () => {
  const script = `const c = child_process.spawn(process.execPath, ["-e", "${FOREVER}"], { stdio: "ignore" }); c.unref(); console.log(c.pid)`;
  const status = await here().run(node(script));
  await vi.waitFor(() => expect([status.exitCode, isAlive(Number(logOf(status)))]).toEqual([0, false]), 5000);
});

test.runIf(process.platform === "linux")("a dead process that nobody collects does not use up the grace", async () => {
  // The inner shell leaves the group, and never waits for the child that it left there.
  const script = `sh -c 'sleep 60 & exec setsid sh -c "echo \\$\\$; exec sleep 60"' & sleep 60`;
  const { run, scheduler } = here(3_600_000);
  const done = run(["sh", "-c", script]);
  const pid = await vi.waitUntil(() => {
    const status = scheduler.job("job");
    return status.state === "running" && Number(logOf(status));
  }, 10_000);
  scheduler.cancel("job");
  expect([(await done).state, isAlive(pid)]).toEqual(["canceled", false]);
});

test("shell characters in an argument or an id are only text", async () => {
  const { run, output } = here();
  const text = `$(touch ${output}/a) \`touch ${output}/b\`; * | > ${output}/c && "it's" ~ \\\n$HOME`;
  const script =
    "const { env } = process; console.log(JSON.stringify([process.argv[1], env.FLEETFIT_WORKLOAD, env.FLEETFIT_OUTPUT]))";
  const id = `../../${text}`;
  const status = await run([...node(script), text], { id });
  expect(JSON.parse(logOf(status))).toEqual([text, id, status.tasks[0].output]);
  expect(dirname(dirname(status.tasks[0].output))).toBe(output);
  expect(["a", "b", "c"].filter((name) => existsSync(join(output, name)))).toEqual([]);
});

test("every text gets a folder name of its own that is safe", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary", maxLength: 300 }),
    fc.constantFrom(".", "..", "a", "A", "con", "-rf"),
  );
  const property = fc.property(text, text, (a, b) => {
    expect(safeName(a)).toMatch(/^(?!con$)[A-Za-z0-9+][\w+-]{0,63}$/);
    expect(safeName(a).toLowerCase() === safeName(b).toLowerCase()).toBe(a === b);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a child sees only its cards, among those that the parent was given", async () => {
  vi.stubEnv("CUDA_VISIBLE_DEVICES", "4,GPU-abc");
  onTestFinished(() => vi.unstubAllEnvs());
  const { run } = here();
  const show = node(
    "const { env } = process; console.log(env.FLEETFIT_NODE, env.FLEETFIT_REPLICA, '[' + env.CUDA_VISIBLE_DEVICES + ']')",
  );
  const [pair, plain] = await Promise.all([run(show, { replicas: 2, gpu: {} }), run(show, { id: "plain" })]);
  const logs = [...pair.tasks, ...plain.tasks].map(({ log }) => readFileSync(log, "utf8").trim());
  expect(logs).toEqual(["here 0 [4]", "here 1 [GPU-abc]", "here 0 []"]);
});

test("two cards of the fleet never become one device", async () => {
  vi.stubEnv("CUDA_VISIBLE_DEVICES", "1");
  onTestFinished(() => vi.unstubAllEnvs());
  const { tasks } = await here().run(node("0"), { replicas: 2, gpu: {} });
  expect(tasks.map(({ state }) => state)).toEqual(["exited", "schedule-failed"]);
});

test("keys, reports and commands cross the channel, and a bad line is only noted", async () => {
  const { scheduler, run } = here();
  const script = `
    const channel = new net.Socket({ fd: 3 });
    channel.write('not json\\n' + 'x'.repeat(3e6) + '\\n{"key":"ready","value":true}\\n');
    readline.createInterface({ input: channel }).on("line", (line) => {
      channel.end(JSON.stringify({ key: "echo", value: JSON.parse(line), latency: 7 }), () => process.exit(0));
    });`;
  const done = run(node(script));
  await scheduler.watch("job", "ready");
  expect(scheduler.send("job", "say", { text: "é\n" })).toBe(1);
  expect((await done).tasks[0]).toMatchObject({ exitCode: 0, latency: 7 });
  expect((await scheduler.watch("job", "echo")).value).toEqual({ key: "say", payload: { text: "é\n" } });
  expect(logOf(await done)).toMatch(/^fleetfit: ignored a line.*JSON.*\nfleetfit: ignored a line.*limit.*\n$/);
});

const ESCAPES = [
  ["a group of its own", "set -m; sleep 60 &"],
  ["a group of its own and no environment", "set -m; env -i sleep 60 &"],
  [
    "a session of its own",
    "setsid sleep 60 & until grep -q sleep /proc/$!/comm && grep -q MARK /proc/$!/environ; do :; done;",
  ],
];

test.runIf(process.platform === "linux").each(
  ESCAPES.flatMap((row) => [
    [...row, "sleep 60"],
    [...row, "true"],
  ]),
)("a descendant with %s ends with its task (%#)", async (_, start, rest) => {
  const { scheduler, run } = here();
  const script = `${start} echo $!; echo '{"key": "ready"}' >&3; ${rest}`;
  const done = run(["bash", "-c", script]);
  if (rest !== "true") await scheduler.watch("job", "ready").then(() => scheduler.cancel("job"));
  const pid = Number.parseInt(logOf(await done), 10);
  expect([pid > 0, isAlive(pid)]).toEqual([true, false]);
});

test("a child is told where another task's output is", async () => {
  const { run, output } = here();
  await run(["sh", "-c", 'echo 42 >"$FLEETFIT_OUTPUT/answer"'], { id: "first" });
  const requests = ["answer", "other", "../0-main.log"].map((path) =>
    JSON.stringify({ fetch: { job: "first", path } }),
  );
  const status = await run(["sh", "-c", 'printf "%s\\n" "$@" >&3; head -n 3 <&3', "sh", ...requests]);
  expect(
    logOf(status)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).payload),
  ).toEqual([
    { path: join(output, "first/0-main/answer") },
    { error: '"first" has no output "other"' },
    { error: expect.stringMatching(/fetch.path.*without "\.\."/) },
  ]);
});
