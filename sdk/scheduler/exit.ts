import type { Exit, JobStatus } from "./results.js";

export function isSuccess({ state, exitCode }: Pick<JobStatus, "state" | "exitCode">): boolean {
  return state === "exited" && exitCode === 0;
}

/** Copies the exit's fields to the target, as `Object.assign` would, in a fraction of its time. */
export function withExit<T extends Omit<Exit, "state"> & { state?: string }>(target: T, exit: Exit | undefined): T {
  if (!exit) return target;
  target.state = exit.state;
  if (exit.exitCode !== undefined) target.exitCode = exit.exitCode;
  if (exit.error !== undefined) target.error = exit.error;
  return target;
}
