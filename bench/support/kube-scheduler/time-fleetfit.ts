import { readFleet, readWorkloads } from "../../../sdk/formats/index.js";
import { createFleet, type Fleet, type Warning } from "../../../sdk/index.js";
import { medianOnFresh } from "../measure.js";
import type { PerfWorkload } from "./workloads.js";

const WARM_MS = 1000;
const MOST_RUNS = 15;

/** Each is in microseconds a measured pod. */
export interface FleetfitTime {
  /** This is the first `place` of the process. */
  cold: number;
  /** This is the median of later ones, each on a new fleet. */
  warm: number;
  /** This is the first `readWorkloads` of the pods, which is in neither of the others. */
  reading: number;
}

const listOf = (items: readonly object[]): string => JSON.stringify({ apiVersion: "v1", kind: "List", items });

/** A rule that fleetfit left out would make the comparison unfair. */
function onWarning({ message }: Warning): never {
  throw new Error(message);
}

/** Call this once in a process, or `cold` is not. */
export function timeFleetfit({ cluster, pods, evictions }: PerfWorkload): FleetfitTime {
  const document = readFleet(listOf(cluster.flat()), { onWarning });
  const text = listOf([...cluster[0], ...pods]);
  const start = performance.now();
  const workloads = readWorkloads(text, { onWarning });
  const readingMs = performance.now() - start;

  function place(fleet: Fleet): void {
    // `spread` scores as kube-scheduler's default, LeastAllocated, does.
    const plan = fleet.place(workloads, { policy: "spread", preempt: evictions > 0 });
    if (plan.placements.length !== pods.length || plan.evictions.length !== evictions) {
      throw new Error(`fleetfit placed ${plan.placements.length} pods and evicted ${plan.evictions.length}`);
    }
    // The next call brings the basis up to date, which belongs to the cost of this one.
    fleet.plan([]);
  }

  const time = (runs: number): number => medianOnFresh(() => createFleet(document), place, runs);
  const coldMs = time(1);
  const warmMs = time(Math.max(3, Math.min(MOST_RUNS, Math.floor(WARM_MS / time(1)))));
  const aPod = (ms: number): number => (1000 * ms) / pods.length;
  return { cold: aPod(coldMs), warm: aPod(warmMs), reading: aPod(readingMs) };
}
