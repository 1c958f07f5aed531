import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive } from "../../scheduler/children.js";
import { eventually, startController } from "../support/cluster.js";
import { fetchLine, helpersFor, realAgent, shell, untilExists } from "./support.js";

async function cluster(options) {
  const controller = await startController();
  const agent = realAgent("box", controller.url, options);
  return { ...controller, ...helpersFor(controller.admin), agent };
}

test("a task starts in its folder, with one ordered log and without the agent's token", async () => {
  const { run, logOf, admin, agent } = await cluster();
  const script =
    'echo 1; echo 2 >/dev/stderr; echo 3 >/dev/stdout; echo "[$FLEETFIT_TOKEN] $A"; [ . -ef $FLEETFIT_OUTPUT ]';
  expect(await run(shell("a", script, { env: { A: "b" } }))).toMatchObject({ exitCode: 0 });
  expect(await logOf("a")).toBe("1\n2\n3\n[] b\n");
  expect(await run({ id: "b", command: ["no-such-program"] })).toMatchObject({
    state: "schedule-failed",
    error: expect.stringMatching(/no such program/),
  });

  const many = await run(shell("many", "echo $FLEETFIT_REPLICA", { replicas: 100, resources: { cpu: 8 } }));
  expect([many.exitCode, await logOf("many", { replica: 99 })]).toEqual([0, "99\n"]);
  expect(readdirSync(join(agent.data, "pipes")).length, "pipes are used again").toBe(32);
  expect(await eventually(async () => (await admin.getNode("box")).usage.memory)).toBeGreaterThan(0);
});

test("tasks outlive the agent, with their exit codes, keys and commands", async () => {
  const { admin, url, agent, firstWords, logOf } = await cluster();
  const gate = join(agent.folder, "gate");
  const unseen = `echo $$; ${untilExists(gate)}; echo '{"key": "seen", "value": 1}' >&3`;
  await admin.submitJob(shell("ends", `${unseen}; echo bye; exit 7`));
  await admin.submitJob(shell("stays", `${unseen}; head -n 1 <&3`));
  const [[pid]] = await Promise.all(["ends", "stays"].map(firstWords));
  await agent.kill();
  writeFileSync(gate, "");
  await eventually(() => expect(isAlive(Number(pid))).toBe(false));

  realAgent("box", url, { folder: agent.folder, env: { FLEETFIT_TOKEN: "" } });
  expect(await admin.waitForJob("ends")).toMatchObject({ state: "exited", exitCode: 7 });
  expect(await logOf("ends")).toBe(`${pid}\nbye\n`);
  await eventually(async () => expect((await admin.watchKey("stays", "seen")).value).toBe(1));
  await admin.sendCommand("stays", "go", true);
  await admin.waitForJob("stays");
  expect(await logOf("stays")).toContain('{"key":"go","payload":true}');
});

test("a keeper with nothing left to do exits, and its notes keep the exit codes", async () => {
  const { admin, url, agent, firstWords } = await cluster();
  const gate = join(agent.folder, "gate");
  await admin.submitJob(shell("a", `echo up; ${untilExists(gate)}; exit 5`));
  await firstWords("a");
  await agent.kill();
  writeFileSync(gate, "");
  await agent.keeperHasLeft();
  // A loss of power may leave part of a line.
  writeFileSync(join(agent.data, "tasks.jsonl"), '{"task":{"id\0\0', { flag: "a" });
  realAgent("box", url, { folder: agent.folder });
  expect((await admin.waitForJob("a")).exitCode).toBe(5);
});

test.runIf(process.platform === "linux").each(["SIGKILL", "SIGTERM"])(
  "after %s to the keeper, its tasks are ended and lost, and none runs again",
  async (signal) => {
    const { admin, agent, firstWords, run } = await cluster();
    const starts = join(agent.folder, "starts");
    await admin.submitJob(shell("a", `echo >>${starts}; setsid sleep 60 & echo $PPID $$ $!; exec env -i sleep 60`));
    const [keeper, ...pids] = (await firstWords("a")).map(Number);
    process.kill(keeper, signal);
    expect((await admin.waitForJob("a")).state).toBe("lost");
    expect(pids.filter(isAlive)).toEqual([]);
    expect((await run(shell("b", "true"))).exitCode).toBe(0);
    expect(readFileSync(starts, "utf8")).toBe("\n");
  },
);

test("a second agent cannot share a data folder", async () => {
  const { url, agent, run } = await cluster();
  await run(shell("a", "true"));
  const second = realAgent("box", url, { folder: agent.folder });
  expect([await second.exit, second.stderr]).toEqual([[2, null], expect.stringMatching(/another agent uses/)]);
});

test("a log is followed across its rotations, and goes when its history ends", async () => {
  const { admin, logOf, url, agent } = await cluster({ flags: ["--max-log", "64Ki"] });
  await admin.submitJob(shell("a", "for i in 1 2 3 4 5; do seq 5000; read -r line <&3; done"));
  const batch = Array.from({ length: 5000 }, (_, index) => `${index + 1}\n`).join("");
  let followed = "";
  for await (const bytes of await admin.getLog("a", { follow: true })) {
    followed += Buffer.from(bytes);
    if (followed.length % batch.length === 0) await admin.sendCommand("a", "next");
  }
  expect(followed).toBe(batch.repeat(5));
  const [, dropped, kept] = /^fleetfit: (\d+) bytes were dropped here\n(.*)$/s.exec(await logOf("a"));
  expect(kept).toBe(followed.slice(dropped));
  expect(Math.ceil(kept.length / 2 ** 14)).toBe(4);

  await agent.kill();
  realAgent("box", url, { folder: agent.folder, flags: ["--history", "0"] });
  await eventually(() =>
    expect(logOf("a")).rejects.toMatchObject({ status: 404, message: expect.stringMatching(/no longer has/) }),
  );
});

test("a task fetches the output of its own account's jobs, by a local path where it can", async () => {
  const { url, agent, run, logOf, addUser } = await cluster();
  realAgent("other", url);
  const on = (node) => ({ require: { node } });
  await run(shell("first", "mkdir -p 'a b/c'; echo 42 >'a b/c/answer'; ln -s /etc/passwd 'a b/out'", on("box")));
  const folder = `${fetchLine({ job: "first", path: "a b" })}; cat "$path/c/answer"; echo "$path"; ls "$path"`;
  const file = `${fetchLine({ job: "first", path: "a b/c/answer" })}; cat "$path"`;
  const whole = `${fetchLine({ job: "first" })}; ls "$path"`;
  const outside = `${fetchLine({ job: "first", path: "a b/out" })}; echo "$answer"`;
  for (const node of ["box", "other"]) await run(shell(node, [folder, file, whole, outside].join(";"), on(node)));
  const refusal = expect.stringMatching(/"error":"there is no/);
  const linesOf = async (id) => (await logOf(id)).trim().split("\n");
  expect(await linesOf("box")).toEqual(["42", expect.stringContaining(agent.data), "c", "out", "42", "a b", refusal]);
  expect(await linesOf("other")).toEqual(["42", expect.stringMatching(/input\/fetch-/), "c", "42", "a b", refusal]);

  const ann = helpersFor(await addUser("ann"));
  await ann.run(shell("spy", `${fetchLine({ job: "first" })}; echo "$answer"`, on("box")));
  expect(await ann.logOf("spy")).toMatch(/this account has no job/);
});
