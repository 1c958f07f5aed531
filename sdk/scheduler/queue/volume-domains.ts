// A volume with a `topology` stays in the domain where its replica first ran. The fleet knows that only while the
// replica runs, so the job remembers it for the replica's later attempts.
import type { FleetState, FleetView } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { Placement } from "../../model/results.js";
import type { QueuedJob } from "./queued-job.js";

/** For each replica that has run, this has the value of each topology that one of its volumes names. */
export type VolumeDomains = Record<number, Record<string, string>>;

export function noteVolumeDomains(fleet: FleetView, job: QueuedJob, { replica, node }: Placement): void {
  const mounts = job.definition.relations?.volumes?.mountsOf(replica) ?? [];
  const domains = mounts.flatMap(({ topology }) => {
    const value = topology && fleet.nodeLabel(node, topology);
    return value ? [[topology, value]] : [];
  });
  if (domains.length === 0) return;
  job.volumeDomains ??= {};
  job.volumeDomains[replica] = Object.fromEntries(domains);
}

/** Keeps these replicas of `definition` near the job's volumes, until the transaction ends. */
export function recallVolumeDomains(
  state: FleetState,
  { volumeDomains }: QueuedJob,
  definition: Definition,
  replicas: readonly number[],
): void {
  if (!volumeDomains) return;
  for (const replica of replicas) state.recallVolumes(definition, replica, volumeDomains[replica] ?? {});
}
