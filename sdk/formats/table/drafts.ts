// A draft is what the cells of one row say. It differs from a node or a workload in its cards and its times.
import { FleetfitError, show } from "../../model/errors.js";
import type { GpuGroup, GpuRequest, NodeSpec, Workload } from "../../model/types.js";

export type NodeDraft = NodeSpec & { gpu?: GpuGroup };
export type JobDraft = Workload & { end?: number | string };

/** These fields are read into a separate object. Deleting them from the entry would slow every later use of it. */
export const UNFINISHED = ["gpu", "end"];

function missingCount(what: unknown): FleetfitError {
  return new FleetfitError("missing-key", `the row describes cards (${show(what)}) but not how many; fill in "gpus"`);
}

export function finishNode(node: NodeSpec, { gpu }: Pick<NodeDraft, "gpu">): NodeSpec {
  if (!gpu) return node;
  if (gpu.count === undefined) throw missingCount(gpu.model ?? gpu.resources?.memory);
  if (gpu.count > 0) node.gpus = [gpu];
  return node;
}

export function draftOfNode({ gpus = [], ...node }: NodeSpec): NodeDraft {
  return gpus.length === 0 ? node : { ...node, gpu: { count: 1, ...gpus[0] } };
}

export function finishJob(job: Workload, { gpu, end }: Pick<JobDraft, "gpu" | "end">): Workload {
  const { start = 0 } = job;
  if (end !== undefined) {
    if (typeof end !== "number" || typeof start !== "number" || end < start) {
      throw new FleetfitError("contradiction", "deletion_time must be in seconds, and no less than creation_time");
    }
    job.duration = end - start;
  }
  if (gpu?.count === 0 && Number(gpu.share) % 1 > 0) {
    throw new FleetfitError(
      "contradiction",
      `the row asks for ${gpu.share} of a card, but for 0 cards; set "gpus" to 1`,
    );
  }
  if (gpu && gpu.count !== 0) job.gpu = finishCards(gpu);
  return job;
}

function finishCards(gpu: GpuRequest): GpuRequest {
  const { count, share, resources } = gpu;
  if (count === undefined && share === undefined && resources === undefined) throw missingCount(gpu.models?.[0]);
  if (count === undefined || Number.isInteger(count)) return gpu;
  if (share === undefined) return { ...gpu, count: 1, share: count };
  throw new FleetfitError("contradiction", `${count} cards is already a share; give a whole number, or no share`);
}

export function draftOfJob(workload: Workload): JobDraft {
  return workload.gpu ? { ...workload, gpu: { count: 1, ...workload.gpu } } : workload;
}
