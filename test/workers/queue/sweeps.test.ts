import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { ROOT } from "../../cli/support.js";
import { cwd, ENDLESS, install, QUICK, REDIS, soon, start, startRedis, startWorker } from "./support.js";

async function outputOf(command) {
  expect(await command.ended, command.stderr).toBe(0);
  return command.stdout;
}

async function expectSameAsLocal(command, line, options) {
  expect(await outputOf(command)).toBe(await outputOf(start(`${line} --threads 1`, options)));
}

async function expectError(command, message) {
  expect([await command.ended, command.stdout, command.stderr]).toEqual([2, "", expect.stringMatching(message)]);
}

/** A sweep that no worker has touched. */
async function startWaiting(url, line = QUICK) {
  const producer = start(`${line} --queue ${url}`);
  await soon(() => expect(producer.stderr).toContain("Waiting for a worker"));
  return producer;
}

describe.skipIf(!REDIS)("a sweep on a queue", () => {
  test("of each kind gives the local result, beside others, and leaves nothing", async () => {
    const { url, client } = await startRedis({ password: "p@ss/word#1" });
    await Promise.all([startWorker(url), startWorker(url, { threads: 2 })]);
    const options = { cwd: join(ROOT, "examples/simulation") };
    const lines = [
      `fill -f fleet.yaml --variant more-cores.yaml -w mix.yaml --seeds 1-3 --report ${cwd}/report.html`,
      "replay -f elastic.yaml -w day.yaml --policy binpack,spread",
      "failures -f fleet.yaml -w mix.yaml --by zone",
    ].map((line) => `simulate ${line} --json`);
    const producers = lines.map((line) => start(`${line} --queue ${url}`, options));
    for (const [index, line] of lines.entries()) await expectSameAsLocal(producers[index], line, options);
    expect(await client.keys("*")).toEqual([]);
  });

  test("of more runs than are posted at a time crosses to a worker once", async () => {
    const { url, client } = await startRedis();
    await startWorker(`${url}/3`, { threads: 2 });
    const fetches = [];
    const monitor = await client.monitor();
    monitor.on("monitor", (_, [command, key], __, database) => {
      if (command === "get" && key.endsWith(":options")) fetches.push(database);
    });
    const line = "simulate fill -f small.json -w jobs.json --load 0.05 --seeds 1-1100 --json";
    await expectSameAsLocal(start(`${line} --queue ${url}/3`), line);
    monitor.disconnect();
    expect(fetches).toEqual(["3"]);
  });

  test("gives the local result when a worker is killed mid-run", async () => {
    const { url, client, key } = await startRedis();
    const line = "simulate fill -f medium.json -w jobs.json --policy random --seeds 1-2 --json";
    const [doomed, producer] = [await startWorker(url), start(`${line} --queue ${url}`)];
    const lock = await key("*:lock");
    doomed.kill("SIGKILL");
    await doomed.ended;
    expect(await client.exists(lock)).toBe(1);
    await startWorker(url);
    await expectSameAsLocal(producer, line);
  });

  test("is removed on Ctrl-C, and its worker turns to the next", async () => {
    const { url, client, key } = await startRedis();
    await startWorker(url);
    const producer = start(`${ENDLESS} --queue ${url}`);
    await key("*:lock");
    producer.kill("SIGINT");
    expect(await producer.ended).toBe(130);
    expect(await client.keys("*")).toEqual([]);
    await expectSameAsLocal(start(`${QUICK} --queue ${url}`), QUICK);
    expect(await client.keys("*")).toEqual([]);
  });

  test("gets its run back from a worker on Ctrl-C, and has only keys that expire", async () => {
    const { url, client, key } = await startRedis();
    const [worker, producer] = [await startWorker(url), start(`${ENDLESS} --queue ${url}`)];
    await key("*:lock");
    producer.kill("SIGKILL");
    worker.kill("SIGINT");
    expect(await worker.ended).toBe(130);
    expect(await client.llen(await key("*:wait"))).toBe(3);
    for (const each of await client.keys("*")) expect(await client.pttl(each), each).not.toBe(-1);
  });

  test("fails when its server goes, and the worker serves the server that returns", async () => {
    const { url, port, key, kill } = await startRedis();
    const [worker, producer] = [await startWorker(url), start(`${ENDLESS} --queue ${url}`)];
    await key("*:lock");
    kill("SIGKILL");
    await expectError(producer, /cannot use Redis at 127\.0\.0\.1:\d+: the connection was closed/);
    await soon(() => expect(worker.stderr).toContain("Waiting for the server"));
    await startRedis({ port });
    await expectSameAsLocal(start(`${QUICK} --queue ${url}`), QUICK);
  });

  test("fails when its server freezes, which does not hold up Ctrl-C", async () => {
    const { url, key, kill } = await startRedis();
    const worker = await startWorker(url);
    const producer = start(`${ENDLESS} --queue ${url}`);
    await key("*:lock");
    kill("SIGSTOP");
    worker.kill("SIGINT");
    expect(await worker.ended).toBe(130);
    await expectError(producer, /does not answer/);
  });

  test("fails when a run loses its worker again and again", async () => {
    const { url, client } = await startRedis();
    await startWorker(url);
    const producer = start(`${ENDLESS.replace("1-3", "1")} --queue ${url}`);
    await soon(async () => {
      for (const lock of await client.keys("*:lock")) await client.del(lock);
      expect(producer.stderr).toContain("error");
    });
    await expectError(producer, /5 workers fell silent on run-\d/);
  });

  test("of a killed producer does not keep a worker from the next", async () => {
    const { url, key } = await startRedis();
    await startWorker(url);
    const producer = start(`${ENDLESS} --queue ${url}`);
    await key("*:lock");
    producer.kill("SIGKILL");
    await expectSameAsLocal(start(`${QUICK} --queue ${url}`), QUICK);
  });

  test("fails when its keys are removed", async () => {
    const { url, client } = await startRedis();
    const producer = await startWaiting(url);
    await client.flushdb();
    await expectError(producer, /the sweep is gone/);
  });

  test("is left alone by a worker of another version, and says so", async () => {
    const { url, client, key } = await startRedis();
    const other = install("bullmq", "ioredis");
    const path = join(dirname(other.cli), "command/main.cjs");
    writeFileSync(path, readFileSync(path, "utf8").replaceAll(`"${manifest.version}"`, '"0.0.1"'));
    await startWorker(url, other);
    const producer = await startWaiting(url);
    expect(producer.stderr).toMatch(/workers of "0\.0\.1\+\w+" cannot help/);
    expect(await client.llen(await key("*:wait"))).toBe(4);
  });

  const badOptions = { kind: "fill", fleet: { nodes: [{ id: "n", count: -1 }] }, workloads: [], seeds: [1, 2, 3, 4] };
  test.each([
    ["junk", Buffer.from("junk"), /input in Redis is missing or damaged/],
    ["a bad document", gzipSync(JSON.stringify(badOptions)), /^error: nodes\[0\]\.count: -1/m],
  ])("fails when its input has become %s", async (_, bytes, message) => {
    const { url, client, key } = await startRedis();
    const producer = await startWaiting(url);
    await client.set(await key("*:options"), bytes);
    await startWorker(url);
    await expectError(producer, message);
    expect(await client.keys("*")).toEqual([]);
  });
});
