// Nodes that fall silent for long enough to be lost, with real processes.
import { existsSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { isAlive } from "../../../bench/support/service/ledger.js";
import { until } from "../../../bench/support/service/wait.js";
import { hasPostgres } from "../support/postgres.js";
import { fateOf, hold, on, ranOnce, useCluster } from "../support/processes.js";

const LOST_ONCE = { state: "lost", starts: 1 };

describe.skipIf(!hasPostgres)("a node that is lost", { timeout: 600_000 }, () => {
  // A stall of the whole machine is not counted against a node. So a healthy one is lost only if its agent alone is
  // given no processor for this long.
  const current = useCluster("--node-timeout", "20s");

  test("after its agent and tasks died, it starts none of them again, and only a job with retries moves", async () => {
    const cluster = current();
    const { client, ledger } = cluster;
    const retried = await hold(cluster, "retried", { retries: 1 });
    const single = await hold(cluster, "single", on(retried.node));
    await until("it to be noted", async () => (await client.getJob("single")).state === "running");
    await cluster.agent(retried.node).daemon.kill();
    for (const pid of [single.keeper, single.pid, retried.pid]) process.kill(pid, "SIGKILL");
    await cluster.ended("single");
    expect((await ledger.started("retried", 2)).node).not.toBe(retried.node);
    await cluster.heal();
    await client.submitJob(ledger.job("next", "true", on(retried.node)));
    expect(await fateOf(cluster, "next")).toEqual(ranOnce(0));
    expect(await fateOf(cluster, "single")).toMatchObject(LOST_ONCE);
    expect(ledger.startsOf("retried")).toHaveLength(2);
    await client.cancelJob("retried");
  });

  test("after a partition or a sleep, its stale task is gone before the replacement starts beside it", async () => {
    const cluster = current();
    const { client, ledger, folder } = cluster;
    const nodes = ["n1", "n2"];
    for (const node of nodes) {
      // The folder stands for a port, which the original is slow to give up.
      const port = `${folder}/port-${node}`;
      const bind = `mkdir ${port} || exit 99; trap 'sleep 0.5; rmdir ${port}' EXIT; trap exit TERM; echo >${port}-bound`;
      await client.submitJob(ledger.heldJob(`server-${node}`, { retries: 1, ...on(node) }, bind));
      await until("its port", () => existsSync(`${port}-bound`));
      rmSync(`${port}-bound`);
    }
    const bystander = await hold(cluster, "bystander", on("n3"));
    for (const cable of cluster.agent("n1").cables) cable.cut();
    cluster.agent("n2").daemon.pause();
    for (const node of nodes) {
      await until("it to be queued again", async () => (await client.getJob(`server-${node}`)).waiting);
      expect(ledger.startsOf(`server-${node}`).map(isAlive)).toEqual([true]);
    }
    await cluster.heal();
    for (const node of nodes) {
      const id = `server-${node}`;
      await until(
        "the port",
        async () => existsSync(`${folder}/port-${node}-bound`) || (await client.getJob(id)).endedAt,
      );
      await ledger.release(id);
      expect(await fateOf(cluster, id)).toEqual({ state: "exited", exitCode: 7, starts: 2 });
    }
    expect(isAlive(bystander)).toBe(true);
  });
});
