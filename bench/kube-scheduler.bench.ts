// Runs the workloads of kube-scheduler's own benchmark on a real kube-scheduler, and on fleetfit from the same objects.
// kube-scheduler has its default plugins and scores a sample of the nodes, while fleetfit takes the best of all.
//
//   KUBE_SCALE      multiplies the numbers of nodes and pods (default 1)
//   KUBE_WORKLOADS  picks workloads by name, with commas between them (default all)
//   KUBE_SECONDS    limits kube-scheduler's time for each workload (default 20). Its first pods meet the emptiest
//                   cluster, so a mean that is cut short does not count against it.
import { execFileSync } from "node:child_process";
import { findProgram } from "../test/support/programs.js";
import { type FleetfitTime, timeFleetfit } from "./support/kube-scheduler/time-fleetfit.js";
import { PROGRAMS, timeKubeScheduler } from "./support/kube-scheduler/time-kube-scheduler.js";
import { perfWorkload, WORKLOAD_NAMES } from "./support/kube-scheduler/workloads.js";
import { round, verdict } from "./support/measure.js";

function positiveSetting(name: string, fallback: number): number {
  const value = Number(process.env[name] ?? fallback);
  if (value > 0) return value;
  throw new Error(`${name} must be a number above 0`);
}

const scale = positiveSetting("KUBE_SCALE", 1);
const limitMs = 1000 * positiveSetting("KUBE_SECONDS", 20);
const [script, ownWorkload] = process.argv.slice(1);

/** Each workload gets a process of its own, so that none warms the code for another. */
function timeFleetfitInNewProcess(name: string): FleetfitTime {
  return JSON.parse(execFileSync(process.execPath, [...process.execArgv, script, name], { encoding: "utf8" }));
}

async function compare(names: readonly string[]): Promise<void> {
  console.log(`\n${execFileSync("kube-scheduler", ["--version"], { encoding: "utf8" }).trim()}, at scale ${scale}`);
  const table: Record<string, object> = {};
  for (const name of names) {
    const workload = perfWorkload(name, scale);
    const { microsecondsAPod: theirs, pods } = await timeKubeScheduler(workload, limitMs);
    const { warm, cold, reading } = timeFleetfitInNewProcess(name);
    table[name] = {
      "kube-scheduler": round(theirs),
      "over pods": `${pods} of ${workload.pods.length}`,
      warm: round(warm),
      "× warm": round(theirs / warm),
      cold: round(cold),
      "× cold": round(theirs / cold),
      reading: round(reading),
    };
    verdict(`${name}, kube-scheduler against warm fleetfit`, theirs / warm, "at least", 1000);
  }
  console.log(`Times are in µs a pod. kube-scheduler's is the mean of its algorithm time, without binding.
fleetfit's is one \`place\` of all the pods on a new fleet: "cold" is a process's first, and "warm" the median of later ones.
Neither side's includes reading the objects. "reading" is what that takes fleetfit for the pods, cold.`);
  console.table(table);
}

if (ownWorkload) console.log(JSON.stringify(timeFleetfit(perfWorkload(ownWorkload, scale))));
else if (PROGRAMS.every((program) => findProgram(program)))
  await compare(process.env.KUBE_WORKLOADS?.split(",") ?? WORKLOAD_NAMES);
else console.log(`The suite kube-scheduler is skipped: it needs ${PROGRAMS.join(", ")} on PATH.`);
