// What the queue asks the planner about one job.
import type { FleetState } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { QueuedJob } from "./queued-job.js";
import type { QueueOptions, Wait } from "./types.js";
import { recallVolumeDomains } from "./volume-domains.js";

const DEFAULT_RACK_DELAY_MS = 1000;
const DEFAULT_CLUSTER_DELAY_MS = 2000;

/** This is delay scheduling: a job holds out for its data's host, then for its rack, and then takes any node. */
export function localityWidensAt(
  { locality, submittedAt }: QueuedJob,
  { localityDelay }: Pick<QueueOptions<unknown>, "localityDelay">,
): number {
  if (locality === "cluster") return Number.POSITIVE_INFINITY;
  const { rack = DEFAULT_RACK_DELAY_MS, cluster = Math.max(DEFAULT_CLUSTER_DELAY_MS, rack) } = localityDelay ?? {};
  return submittedAt + (locality === "host" ? Math.min(rack, cluster) : cluster);
}

export function waitsForData({ constraints, perNode }: Definition): boolean {
  return !perNode && (constraints.fields.locality ?? []).some(({ hard }) => !hard);
}

/** Returns the job's next replica or, for a gang that is below its minimum, up to `limit` of its replicas. */
export function nextReplicas({ definition, waiting, held }: QueuedJob, limit: number): number[] {
  const count = definition.gangSize > held ? Math.min(limit, waiting.length) : 1;
  return waiting.slice(-count).reverse();
}

/**
 * A per-node job must wait while one of its replicas has lost its node but is still stopping, because the planner
 * would give that replica's number to a new one.
 */
export function awaitsStoppingReplica(state: FleetState, job: QueuedJob): boolean {
  if (!job.definition.perNode) return false;
  return job.held + (job.outgoingNodes?.size ?? 0) > state.perNodeReplicaCount(job.id);
}

/** Returns the vacated nodes that a per-node service should be on again. One that is cordoned or gone is left out. */
export function nodesToRegain(state: FleetState, { definition, vacatedNodes }: QueuedJob): string[] {
  return vacatedNodes ? state.admitting(definition, vacatedNodes) : [];
}

/** Says why the nodes refuse the job's next replicas, or returns undefined if they fit. */
export function whyNoPlace(
  state: FleetState,
  job: QueuedJob,
  { provisions = false, exclude }: { provisions?: boolean; exclude?: string[] },
): Wait | undefined {
  if (awaitsStoppingReplica(state, job)) return { reason: "no-capacity", reasons: [] };
  const placer = state.placer({ options: { policy: "binpack", exclude }, provisions });
  const needed = job.outgoingNodes ? nodesToRegain(state, job) : [];
  if (needed.length > 0) {
    const reasons = placer.refusalsOn(job.definition, needed);
    const isRefused = reasons.reduce((sum, { nodes }) => sum + nodes, 0) === needed.length;
    return isRefused ? { reason: "no-capacity", reasons, node: needed[0] } : undefined;
  }
  const replicas = nextReplicas(job, job.batchSize);
  recallVolumeDomains(state, job, job.definition, replicas);
  const refusal = placer.whyNot(job.definition, replicas);
  return refusal && { reason: refusal.code, reasons: refusal.reasons };
}
