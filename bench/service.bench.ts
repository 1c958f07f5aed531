// Measures the service with real processes: its speed beside Slurm's and Nomad's, its takeover, and what it loses.
//
//   SERVICE_PARTS    some of speed, slurm, nomad, takeover, scale, memory and faults, with commas (default: all)
//   SERVICE_FAULTS   how many seeded faults (200); SERVICE_SEED is the first seed (0)
//   SERVICE_LANES    how many clusters share those faults (4)
//   SERVICE_JOBS     how many jobs are timed (500), wait (100,000), or pass while the memory is watched (100,000)
import type { Workload } from "../sdk/index.js";
import { round, verdict } from "./support/measure.js";
import { Cluster } from "./support/service/cluster.js";
import { isIsolated, rerunIsolated } from "./support/service/network.js";
import { startNomad, startSlurm } from "./support/service/peers.js";
import { NOBODY, onPath, type Postgres, startPostgres } from "./support/service/postgres.js";
import { AGENTS, measureChurn, measureRestart } from "./support/service/scale.js";
import { type Outcome, runFault } from "./support/service/seeded-faults.js";
import { CLIENTS, type Contender, measureSpeed, SLOTS, type Speed, startFleetfit } from "./support/service/speed.js";
import { inLanes, sleep, until } from "./support/service/wait.js";

const PARTS = ["speed", "slurm", "nomad", "takeover", "scale", "memory", "faults"];
const TAKEOVERS = 3;

const parts = process.env.SERVICE_PARTS?.split(",") ?? PARTS;
const megabytes = (bytes: number): number => round(bytes / 1e6);

function setting(name: string, fallback: number, least = 1): number {
  const value = Number(process.env[name] ?? fallback);
  if (!Number.isInteger(value) || value < least) throw new Error(`${name} must be a whole number from ${least} up`);
  return value;
}

async function speedOf(name: string, starting: Promise<Contender>, jobs: number): Promise<Speed> {
  const contender = await starting;
  const speed = await measureSpeed(contender, jobs).finally(contender.stop);
  const [rate, latency] = [round(speed.jobsPerSecond), speed.submitToStart];
  console.log(`${name}: ${rate} jobs a second over ${jobs} jobs; submit to start in ${latency} ms`);
  return speed;
}

async function speed(postgres: Postgres | undefined): Promise<void> {
  console.log(`One worker of ${SLOTS} slots, and jobs of /bin/true that ${CLIENTS} clients submit one by one`);
  const jobs = setting("SERVICE_JOBS", 500);
  const peers: Speed[] = [];
  for (const [part, program, start] of [
    ["slurm", "slurmctld", startSlurm],
    ["nomad", "nomad", startNomad],
  ] as const) {
    if (!parts.includes(part)) continue;
    if (onPath(program) && isIsolated && NOBODY) peers.push(await speedOf(`${part}, tuned`, start(), jobs));
    else console.log(`${part} is left out: it needs ${program} on PATH, root, and a network namespace`);
  }
  if (!parts.includes("speed")) return;
  const own = await speedOf("fleetfit on SQLite", startFleetfit(), jobs);
  await speedOf("fleetfit on SQLite", startFleetfit(), 6 * jobs);
  if (postgres) await speedOf("fleetfit on PostgreSQL", startFleetfit(await postgres.newDatabase()), jobs);
  if (peers.length === 0) return;
  const bestRate = Math.max(...peers.map(({ jobsPerSecond }) => jobsPerSecond));
  const bestLatency = Math.min(...peers.map(({ submitToStart }) => submitToStart));
  verdict("jobs a second, against the best peer of this run", own.jobsPerSecond / bestRate, "at least", 4);
  verdict("submit to start, against the best peer of this run", own.submitToStart / bestLatency, "at most", 0.25);
}

async function withCluster(postgres: Postgres, work: (cluster: Cluster) => Promise<void>): Promise<void> {
  const cluster = new Cluster();
  try {
    await cluster.start(await postgres.newDatabase());
    await work(cluster);
  } catch (error) {
    console.error(cluster.describe());
    throw error;
  } finally {
    await cluster.stop();
  }
}

async function takeover(cluster: Cluster): Promise<void> {
  for (const fault of ["kill", "pause"] as const) {
    const [acknowledged, started]: number[][] = [[], []];
    for (let turn = 0; turn < TAKEOVERS; turn++) {
      // The turns meet the primary at different points between two renewals.
      await sleep(170 * turn);
      const { primary, standby } = await cluster.roles();
      const [job, ...others] = cluster.agents.map(({ daemon: { name } }) =>
        cluster.ledger.job(`${fault}-${turn}-${name}`, "true", { require: { name } }),
      );
      const submit = (workload: Workload): Promise<unknown> =>
        until("an acknowledgement", () => standby.client.submitJob(workload, { idempotencyKey: workload.id }));
      const since = performance.now();
      await primary.daemon[fault]();
      await submit(job);
      acknowledged.push((performance.now() - since) / 1000);
      await Promise.all(others.map(submit));
      for (const { id } of [job, ...others]) await cluster.ledger.started(id);
      started.push((performance.now() - since) / 1000);
      await cluster.heal();
    }
    const measure = `from a ${fault} of the primary, worst of ${TAKEOVERS}, until`;
    verdict(`${measure} a new job is acknowledged`, Math.max(...acknowledged), "at most", 5, " s");
    verdict(`${measure} every node runs a new job`, Math.max(...started), "at most", 5, " s");
  }
}

async function scale(): Promise<void> {
  const waiting = setting("SERVICE_JOBS", 100_000);
  const restart = await measureRestart(waiting);
  const [rate, resident] = [round(restart.submissionsPerSecond), megabytes(restart.residentBytes)];
  console.log(`${AGENTS} simulated agents and ${waiting} waiting jobs: ${rate} submissions a second, ${resident} MB`);
  verdict("from a kill until a new job is acknowledged", restart.secondsToAcknowledge, "at most", 10, " s");
  verdict("from a kill until every agent is back", restart.secondsToReconnect, "at most", 10, " s");
  verdict("nodes falsely lost", restart.lostNodes, "at most", 0, "");
  verdict("jobs stopped, started again or forgotten", restart.disturbedJobs, "at most", 0, "");
}

async function memory(): Promise<void> {
  const jobs = setting("SERVICE_JOBS", 100_000, 1000);
  const { jobsPerSecond, heapBytes, residentBytes } = await measureChurn(jobs);
  console.log(`${jobs} jobs on ${AGENTS} simulated agents, at ${round(jobsPerSecond)} a second`);
  console.log(`  heap in each fifth, MB: ${heapBytes.map(megabytes).join(", ")}`);
  console.log(`  resident in each fifth, MB: ${residentBytes.map(megabytes).join(", ")}`);
  const growth = residentBytes[4] / residentBytes[1];
  verdict(`resident memory over ${jobs} jobs, last fifth against second`, growth, "at most", 1.1);
}

async function faults(postgres: Postgres): Promise<void> {
  const [count, firstSeed] = [setting("SERVICE_FAULTS", 200), setting("SERVICE_SEED", 0, 0)];
  const lanes = Math.min(count, setting("SERVICE_LANES", 4));
  const outcomes: Outcome[] = [];
  const ranTwice: string[] = [];
  let next = 0;
  const runLane = async (cluster: Cluster): Promise<void> => {
    const own: Outcome[] = [];
    while (next < count) {
      const outcome = await runFault(cluster, firstSeed + next++);
      own.push(outcome);
      if (outcome.lost.length > 0) console.error(`${outcome.fault}: ${outcome.lost.join("; ")}\n${cluster.describe()}`);
      if (outcomes.push(outcome) % 20 === 0) console.log(`  ${outcomes.length} of ${count} faults`);
    }
    ranTwice.push(...own.flatMap((outcome) => outcome.ranTwice()));
  };
  await inLanes(lanes, lanes, () => withCluster(postgres, runLane));
  const lost = outcomes.flatMap((outcome) => outcome.lost);
  const jobs = outcomes.reduce((sum, { acknowledged }) => sum + acknowledged, 0);
  const terms = outcomes.filter(({ hasNewTerm }) => hasNewTerm).length;
  const partitions = isIsolated ? "the kernel dropped packets" : "a proxy held bytes back";
  console.log(`${outcomes.length} faults, of which ${terms} ended a term; in partitions, ${partitions}`);
  verdict(`of ${jobs} acknowledged jobs, lost`, lost.length, "at most", 0, "");
  verdict(`of ${jobs} acknowledged jobs, run twice`, ranTwice.length, "at most", 0, "");
  if (lost.length + ranTwice.length > 0) throw new Error(`lost: ${lost.join("; ")}\nrun twice: ${ranTwice.join(", ")}`);
}

async function main(): Promise<void> {
  const wants = (...some: string[]): boolean => some.some((part) => parts.includes(part));
  const initdb = onPath("initdb");
  if (!initdb) console.log("PostgreSQL is not installed, so takeovers and faults are left out");
  const postgres = initdb && wants("speed", "takeover", "faults") ? await startPostgres(initdb) : undefined;
  try {
    if (wants("speed", "slurm", "nomad")) await speed(postgres);
    if (wants("takeover") && postgres) await withCluster(postgres, takeover);
    if (wants("scale")) await scale();
    if (wants("memory")) await memory();
    if (wants("faults") && postgres) await faults(postgres);
  } finally {
    await postgres?.stop();
  }
}

const unknown = parts.find((part) => !PARTS.includes(part));
if (unknown !== undefined) throw new Error(`There is no part "${unknown}". Use some of: ${PARTS.join(", ")}`);
const status = isIsolated ? undefined : rerunIsolated();
if (status === undefined) await main();
else process.exitCode = status;
