// Deletes the logs and files of jobs that ended long ago.
import { opendir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { JOBS } from "./data-folder.js";

export interface SweepOptions {
  data: string;
  keepMs: number;
  /** Tells whether a task that the node holds has its home in this job's folder. */
  isInUse(folder: string): boolean;
  onError(folder: string, error: Error): void;
  signal: AbortSignal;
}

/** A job's folder is touched whenever one of its tasks ends, so its time is that of the last. */
export async function sweep({ data, keepMs, isInUse, onError, signal }: SweepOptions): Promise<void> {
  for await (const { name } of await opendir(join(data, JOBS))) {
    if (signal.aborted) return;
    const folder = join(data, JOBS, name);
    try {
      const isOld = (await stat(folder)).mtimeMs < Date.now() - keepMs;
      if (isOld && !isInUse(folder)) await rm(folder, { recursive: true, force: true });
    } catch (error) {
      onError(folder, error as Error);
    }
  }
}
