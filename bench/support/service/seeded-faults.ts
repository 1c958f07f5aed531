// One fault in the midst of a burst of jobs. The seed picks the fault, its victim and its timing.
import { seededRandom } from "../../../sdk/model/hash.js";
import { ServiceError } from "../../../service/protocol/errors.js";
import { type Cluster, type ClusterAgent, type Roles, SLOTS_PER_NODE } from "./cluster.js";
import { sleep, until } from "./wait.js";

/** This is more than the cluster can run at once, so a fault finds jobs unacknowledged, waiting, running and ending. */
const JOBS_PER_FAULT = 5 * SLOTS_PER_NODE;
const BURST = 300;
/** A short fault is mostly over before anyone gives up on its victim. A long one outlasts the lease and a connection. */
const [SHORT, LONG] = [500, 4200];

type Victims = Roles & { agent: ClusterAgent };

export const FAULTS: Record<string, (victims: Victims) => unknown> = {
  "kill the primary": ({ primary }) => primary.daemon.kill(),
  "pause the primary": ({ primary }) => primary.daemon.pause(),
  "cut the primary off from the database": ({ primary }) => primary.database.cut(),
  "kill an agent": ({ agent }) => agent.daemon.kill(),
  "cut an agent off": ({ agent }) => agent.cables.map((cable) => cable.cut()),
  "kill both controllers and an agent": ({ primary, standby, agent }) =>
    Promise.all([primary, standby, agent].map(({ daemon }) => daemon.kill())),
  "cut the primary off from all": ({ primary }) => [primary.front, primary.database].map((cable) => cable.cut()),
  "pause an agent": ({ agent }) => agent.daemon.pause(),
  "cut the primary off from all but the database": ({ primary }) => primary.front.cut(),
  "cut the database off": ({ primary, standby }) => [primary, standby].map(({ database }) => database.cut()),
};

export interface Outcome {
  fault: string;
  acknowledged: number;
  /** A job is lost if it is forgotten, never ran, never ends, or does not end with its own exit code. */
  lost: string[];
  hasNewTerm: boolean;
  /** This looks at the ledger when it is called, so that a second start that comes late is counted too. */
  ranTwice(): string[];
}

export async function runFault(cluster: Cluster, seed: number): Promise<Outcome> {
  const { client, ledger, agents } = cluster;
  const random = seededRandom(seed);
  const [fault, strike] = Object.entries(FAULTS)[seed % Object.keys(FAULTS).length];
  const jobs = Array.from({ length: JOBS_PER_FAULT }, (_, index) => {
    const [id, exitCode] = [`seed${seed}-${index}`, index % 3];
    const workload = ledger.job(id, `sleep ${(random() * 0.4).toFixed(2)}; exit ${exitCode}`);
    return { id, exitCode, workload, delay: random() * BURST, number: 0 };
  });
  const roles = await cluster.roles();
  const agent = agents[Math.floor(random() * agents.length)];
  const [onset, length] = [random() * BURST, random() < 0.5 ? random() * SHORT : LONG];

  const submit = async (job: (typeof jobs)[number]): Promise<void> => {
    await sleep(job.delay);
    job.number = (await client.submitJob(job.workload)).number;
  };
  const disturb = async (): Promise<void> => {
    await sleep(onset);
    await strike({ ...roles, agent });
    await sleep(length);
    await cluster.heal();
  };
  await Promise.all([...jobs.map(submit), disturb()]);

  // Jobs that never end are counted below.
  const isDrained = async (): Promise<boolean> => (await client.listJobs({ only: "live", limit: 1 })).length === 0;
  await until("the jobs to end", isDrained, 50).catch(() => {});
  const lost: string[] = [];
  for (const { id, exitCode, number } of jobs) {
    const job = await client.getJob(id).catch((error) => {
      if (!(error instanceof ServiceError && error.status === 404)) throw error;
    });
    const starts = ledger.startsOf(id).length;
    if (job?.number !== number || job.exitCode !== exitCode || starts === 0)
      lost.push(`${id}: ${job?.state ?? "forgotten"} after ${starts} starts`);
  }
  return {
    fault,
    acknowledged: jobs.length,
    lost,
    hasNewTerm: (await cluster.roles()).epoch !== roles.epoch,
    ranTwice: () => jobs.map(({ id }) => id).filter((id) => ledger.startsOf(id).length > 1),
  };
}
