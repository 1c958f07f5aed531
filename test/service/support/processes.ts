// One cluster of real processes for a test file. Each test finds it healed and idle.
import { afterAll, beforeAll, beforeEach } from "vitest";
import { Cluster } from "../../../bench/support/service/cluster.js";
import { newPostgresDatabase } from "./postgres.js";

export function useCluster(...flags) {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = new Cluster();
    await cluster.start(await newPostgresDatabase(), ...flags);
  });
  beforeEach(async ({ onTestFailed }) => {
    onTestFailed(() => console.error(cluster.describe()));
    cluster.ledger.releaseAll();
    await cluster.heal();
  });
  afterAll(() => cluster?.stop());
  return () => cluster;
}

/** Returns how the job ended, and how often it really started. */
export async function fateOf(cluster, id, client?) {
  const { state, exitCode } = await cluster.ended(id, client);
  return { state, exitCode, starts: cluster.ledger.startsOf(id).length };
}

export const ranOnce = (exitCode) => ({ state: "exited", exitCode, starts: 1 });
export const on = (name) => ({ require: { name } });

/** Starts a job that runs until it is released. */
export async function hold({ client, ledger }, id, more?) {
  await client.submitJob(ledger.heldJob(id, more));
  return ledger.started(id);
}
