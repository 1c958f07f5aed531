// Times a real kube-scheduler by its own metrics, on a control plane that serves one workload.
import { setTimeout as sleep } from "node:timers/promises";
import { type Api, type ApiObject, pathOf } from "../../../test/conformance/control-plane/api.js";
import { Programs } from "../../../test/conformance/control-plane/programs.js";
import { times } from "../fleets.js";
import type { PerfWorkload } from "./workloads.js";

export const PROGRAMS = ["etcd", "kube-apiserver", "kube-scheduler"];

const ALGORITHM = "scheduler_scheduling_algorithm_duration_seconds";
const CONNECTIONS = 16;
const POLL_MS = 500;

export interface KubeSchedulerTime {
  microsecondsAPod: number;
  /** The mean is over this many pods, which are fewer than all if the time ran out. */
  pods: number;
}

async function create(api: Api, objects: readonly ApiObject[]): Promise<void> {
  const remaining = objects.values();
  const sendRemaining = async (): Promise<void> => {
    for (const one of remaining) await api.send("POST", pathOf(one.kind, { namespace: one.metadata.namespace }), one);
  };
  await Promise.all(times(CONNECTIONS, sendRemaining));
}

/** Adds up the series whose name and labels start with `prefix`. */
function total(metrics: string, prefix: string): number {
  const lines = metrics.split("\n").filter((line) => line.startsWith(prefix));
  return lines.reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(" "))), 0);
}

/** A pod that preempts runs the algorithm again once its victims have gone, so the preemptions count those pods. */
function countPods(metrics: string, preempts: boolean): number {
  const attempts = (result: string): number =>
    total(metrics, `scheduler_schedule_attempts_total{profile="default-scheduler",result="${result}"}`);
  if (preempts) return total(metrics, "scheduler_preemption_victims_count");
  if (attempts("unschedulable") > 0) throw new Error("kube-scheduler refused a pod that was meant to fit");
  return total(metrics, `${ALGORITHM}_count`);
}

/** The scheduler starts when all pods exist, so that making them takes no processor from it. */
export async function timeKubeScheduler(workload: PerfWorkload, limitMs: number): Promise<KubeSchedulerTime> {
  // The scheduler keeps Go's defaults. The other programs collect garbage less often, to leave it the processors.
  const programs = new Programs((program) => (program === "kube-scheduler" ? {} : { GOGC: "400" }));
  try {
    const { api, kubeconfig } = await programs.startApiServer(await programs.startEtcd());
    for (const objects of [...workload.cluster, workload.pods]) await create(api, objects);
    const preempts = workload.evictions > 0;
    // Its default limit on requests holds back binding, which is not timed and would compete for the processors.
    // Victims, though, must go promptly.
    const scheduler = await programs.startScheduler(kubeconfig, preempts ? {} : { clientConnection: { kubeconfig } });
    const deadline = Date.now() + limitMs;
    for (;;) {
      await sleep(POLL_MS);
      const metrics: string = await scheduler.send("GET", "/metrics");
      const pods = countPods(metrics, preempts);
      if (pods >= workload.pods.length || Date.now() > deadline) {
        if (pods === 0) throw new Error("kube-scheduler scheduled no pod in its time");
        const counted = Math.min(pods, workload.pods.length);
        return { microsecondsAPod: (1e6 * total(metrics, `${ALGORITHM}_sum`)) / counted, pods: counted };
      }
    }
  } finally {
    programs.stop();
  }
}
