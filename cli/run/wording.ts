// Words events and statuses for people.
import type { DeviceFields } from "../../sdk/model/results.js";
import type { Wait } from "../../sdk/scheduler/queue/types.js";
import type { Exit, JobEvent } from "../../sdk/scheduler/results.js";
import { describeDevices } from "../output/devices.js";
import { mainReason } from "../output/reason-words.js";
import { duration } from "../output/words.js";

/** Gives names such as `train`, `train 2`, `pipeline 1/encode`. */
export function nameTask(job: string, { replica, task }: Pick<JobEvent, "replica" | "task">): string {
  const name = task === "main" ? "" : `/${task}`;
  return replica === 0 && name === "" ? job : `${job} ${replica}${name}`;
}

export function describePlace(place: Pick<JobEvent, "node" | keyof DeviceFields>): string {
  return describeDevices(place.node ?? "", place);
}

const ENDINGS = {
  "schedule-failed": "did not start",
  "timed-out": "timed out",
  canceled: "was cancelled",
  preempted: "was preempted",
  lost: "was lost",
};

export function describeExit({ state = "exited", exitCode, error }: Partial<Exit>): string {
  if (state === "exited") return exitCode === 0 ? "succeeded" : `failed with exit code ${exitCode}`;
  return ENDINGS[state] + (error === undefined ? "" : `: ${error}`);
}

export function describeWait(wait: Wait, now: number): string {
  switch (wait.reason) {
    case "start":
    case "back-off":
      return `is not due for ${duration(wait.until - now)}`;
    case "locality":
      return "waits for a node near its data";
    case "quota":
      return "is at its quota";
    case "behind":
      return wait.job === undefined ? "waits its turn" : `waits behind ${wait.job}`;
    default:
      return `waits: ${mainReason(wait.reasons)}`;
  }
}
