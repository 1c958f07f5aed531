// Makes the workloads that `job submit` sends.
import { randomBytes } from "node:crypto";
import { basename } from "node:path";
import { FleetfitError } from "../../sdk/model/errors.js";
import type { Workload } from "../../sdk/model/types.js";

/** These describe the job that the command line gives. */
export interface JobFlags
  extends Pick<Workload, "account" | "duration" | "env" | "image" | "priority" | "replicas" | "retries"> {
  id?: string;
  cpu?: string;
  memory?: string;
  gpus?: number;
  pools?: string[];
  require?: Record<string, string>;
}

function workloadOf(command: string[], { id, cpu, memory, gpus, ...rest }: JobFlags): Workload {
  const stem = basename(command[0] ?? "")
    .replace(/[^\w.-]/g, "")
    .replace(/^[.-]+/, "")
    .slice(0, 40);
  return {
    id: id ?? `${stem || "job"}-${randomBytes(4).toString("hex")}`,
    command: command.length > 0 ? command : undefined,
    resources: { ...(cpu !== undefined && { cpu }), ...(memory !== undefined && { memory }) },
    gpu: gpus ? { count: gpus } : undefined,
    ...rest,
  };
}

export async function workloadsToSubmit(
  command: string[],
  files: string[] | undefined,
  flags: JobFlags,
): Promise<Workload[]> {
  const [flag] = Object.keys(flags);
  if (!files) {
    if (command.length > 0 || "image" in flags) return [workloadOf(command, flags)];
    throw new FleetfitError("missing-key", "there is nothing to submit; give a command after --, or --workloads FILE");
  }
  if (command.length > 0 || flag)
    throw new FleetfitError(
      "contradiction",
      `--workloads says all of its jobs; leave out ${flag ? `--${flag}` : "the command"}`,
    );
  // The readers of files take longer to load than a submission takes.
  const { readWorkloads } = await import("./workload-files.js");
  return readWorkloads(files);
}
