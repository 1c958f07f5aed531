// Faults of controllers and of their database, with real processes. No node is ever silent for long enough to be lost.
import { describe, expect, test } from "vitest";
import { roleOf } from "../../../bench/support/service/cluster.js";
import { TOKEN } from "../../../bench/support/service/daemon.js";
import { isAlive } from "../../../bench/support/service/ledger.js";
import { sleep, until } from "../../../bench/support/service/wait.js";
import { createClient } from "../../../service/client/index.js";
import { hasPostgres } from "../support/postgres.js";
import { fateOf, hold, on, ranOnce, useCluster } from "../support/processes.js";

const HOUR = 3_600_000;
const patient = ({ front }) => createClient({ server: front.url, token: TOKEN, patience: 60_000 });

describe.skipIf(!hasPostgres)("two controllers and four agents", () => {
  const current = useCluster("--node-timeout", "1h");

  test("each of three takeovers records a job that ended while nobody led, and goes on scheduling", async () => {
    const cluster = current();
    const { client, ledger } = cluster;
    await hold(cluster, "throughout");
    for (const round of [1, 2, 3]) {
      await hold(cluster, `between${round}`);
      const roles = await cluster.roles();
      roles.standby.daemon.pause();
      await roles.primary.daemon.kill();
      await ledger.release(`between${round}`);
      roles.standby.daemon.run();
      await client.submitJob(ledger.job(`after${round}`));
      expect(await fateOf(cluster, `between${round}`)).toEqual(ranOnce(7));
      expect(await fateOf(cluster, `after${round}`)).toEqual(ranOnce(0));
      expect((await cluster.roles()).epoch).toBeGreaterThan(roles.epoch);
      await cluster.heal();
    }
    await ledger.release("throughout");
    expect(await fateOf(cluster, "throughout")).toEqual(ranOnce(7));
  });

  test("a kill right behind 50 acknowledgements loses no job, and gives no number away again", async () => {
    const cluster = current();
    const { client, ledger } = cluster;
    const ids = Array.from({ length: 50 }, (_, index) => `burst${index}`);
    const submit = (id) => client.submitJob(ledger.job(id), { idempotencyKey: id });
    const acknowledged = await Promise.all(ids.map(submit));
    await Promise.all(cluster.controllers.map(({ daemon }) => daemon.kill()));
    await cluster.heal();
    const numbers = acknowledged.map(({ number }) => number);
    expect((await submit("fresh")).number).toBeGreaterThan(Math.max(...numbers));
    expect((await Promise.all(ids.map(submit))).map(({ number }) => number)).toEqual(numbers);
    for (const id of ids) expect(await fateOf(cluster, id)).toEqual(ranOnce(0));
  });

  test.for([
    ["is paused", "paused", ({ daemon }) => daemon.pause()],
    ["hangs in a renewal", "hung", ({ database }) => database.cut()],
  ])("a primary that %s is replaced, restarts no task, and comes back as a standby", async ([, name, strike]) => {
    const cluster = current();
    const { client, ledger } = cluster;
    await client.putService(ledger.heldJob(`${name}-service`, { replicas: 4 }));
    await ledger.started(`${name}-service`, 4);
    const roles = await cluster.roles();
    strike(roles.primary);
    // Both controllers get the same submission, and the old one acts on it with what it remembers.
    const job = ledger.job(`${name}-job`);
    const submitTo = (controller) => patient(controller).submitJob(job, { idempotencyKey: job.id });
    const toOld = submitTo(roles.primary);
    await cluster.takeover(roles);
    const { number } = await submitTo(roles.standby);
    await cluster.ended(job.id, patient(roles.standby));
    await cluster.heal();
    expect((await toOld).number).toBe(number);
    await until("one primary", async () => {
      const both = await Promise.all(cluster.controllers.map(roleOf));
      return both.sort().join() === "primary,standby";
    });
    expect(await fateOf(cluster, job.id)).toEqual(ranOnce(0));
    expect(ledger.startsOf(`${name}-service`).map(isAlive)).toEqual([true, true, true, true]);
    await client.deleteService(`${name}-service`);
  });

  test("without the database, new work is refused and running work goes on", async () => {
    const cluster = current();
    const { controllers, ledger } = cluster;
    const [survivor] = await Promise.all([hold(cluster, "survivor"), hold(cluster, "ends-meanwhile")]);
    for (const { database } of controllers) database.cut();
    for (const controller of controllers) {
      await until("it to step down", async () => (await roleOf(controller)) === "standby");
    }
    await expect(controllers[0].client.submitJob(ledger.job("refused"))).rejects.toMatchObject({ status: 503 });
    await ledger.release("ends-meanwhile");
    expect(ledger.startsOf("refused")).toEqual([]);
    await cluster.heal();
    expect(await fateOf(cluster, "ends-meanwhile")).toEqual(ranOnce(7));
    expect(isAlive(survivor)).toBe(true);
    await ledger.release("survivor");
    expect(await fateOf(cluster, "survivor")).toEqual(ranOnce(7));
  });

  test("dates that are hours apart, and step both ways, depose nobody and void no token", async () => {
    const cluster = current();
    const { client, ledger, agents } = cluster;
    await hold(cluster, "timeless");
    // A starved primary is rightly replaced, so one quiet trial is enough. A lease that went by the date would have none.
    let offset = 0;
    await until("a step that deposes nobody", async () => {
      const { epoch, primary, standby } = await cluster.roles();
      offset += HOUR;
      await Promise.all([standby.daemon.stepClock(offset), primary.daemon.stepClock(-offset)]);
      await sleep(1000);
      return (await cluster.roles()).epoch === epoch;
    });
    await agents[0].daemon.stepClock(-24 * HOUR);
    // The lease goes to the controller whose date is ahead, and then back to one whose date is right.
    for (const round of [1, 2]) {
      const { primary, epoch } = await cluster.roles();
      await primary.daemon.kill("SIGTERM");
      for (const { daemon } of agents) {
        const id = `stepped${round}-${daemon.name}`;
        await client.submitJob(ledger.job(id, "true", on(daemon.name)));
        expect(await fateOf(cluster, id)).toEqual(ranOnce(0));
      }
      expect((await cluster.roles()).epoch).toBeGreaterThan(epoch);
      await cluster.heal();
    }
    await ledger.release("timeless");
    expect(await fateOf(cluster, "timeless")).toEqual(ranOnce(7));
  });

  test("an agent that is killed keeps its running task and its exit codes, and repeats nothing", async () => {
    const cluster = current();
    const { client, ledger } = cluster;
    const { daemon } = cluster.agent("n2");
    await client.submitJob(ledger.job("before", "true", on("n2")));
    await cluster.ended("before");
    await Promise.all([hold(cluster, "during", on("n2")), hold(cluster, "beyond", on("n2"))]);
    await daemon.kill();
    await ledger.release("during");
    await cluster.heal();
    await cluster.ended("during");
    await daemon.kill();
    await cluster.heal();
    await ledger.release("beyond");
    expect(await fateOf(cluster, "beyond")).toEqual(ranOnce(7));
    expect([await fateOf(cluster, "before"), await fateOf(cluster, "during")]).toEqual([ranOnce(0), ranOnce(7)]);
  });

  test("a followed log that a takeover cuts off does not look whole, and can be read again", async () => {
    const cluster = current();
    const { client, ledger } = cluster;
    await client.submitJob(ledger.heldJob("talker", {}, "echo first; trap 'echo last' EXIT"));
    await ledger.started("talker");
    const { primary, standby } = await cluster.roles();
    const reader = await until("the log", async () => {
      const opened = (await standby.client.getLog("talker", { follow: true })).getReader();
      return (await opened.read()).value && opened;
    });
    await primary.daemon.kill("SIGTERM");
    await expect(reader.read()).rejects.toThrow();
    await ledger.release("talker");
    await cluster.ended("talker");
    expect(await new Response(await client.getLog("talker")).text()).toBe("first\nlast\n");
  });
});
