// Makes the events of a job's life. Each goes into the job's own list of steps, and out to the driver.
import { copyDeviceFields } from "../../model/device-fields.js";
import { withExit } from "../exit.js";
import type { Exit, JobEvent } from "../results.js";
import type { Job } from "./job.js";
import type { Output } from "./output.js";
import type { TaskRecord } from "./records.js";

/** A job keeps at least this many steps. The list is cut when it is twice as long, so that cutting is rare. */
const MIN_KEPT_STEPS = 1000;

function publish(output: Output, { record }: Job, event: JobEvent): void {
  record.steps.push(event);
  if (record.steps.length > 2 * MIN_KEPT_STEPS) record.steps = record.steps.slice(-MIN_KEPT_STEPS);
  output.changes?.put("jobs", record.number, record);
  output.emit(event);
}

/** Announces, for each task of a replica that has no node, that it is queued or, given an exit, that it has exited. */
export function announceReplica(output: Output, job: Job, replica: number, time: number, exit?: Exit): void {
  for (const { name: task } of job.definition.tasks) {
    const event: JobEvent = { type: exit ? "exited" : "queued", job: job.id, replica, task, time };
    publish(output, job, withExit(event, exit));
  }
}

export function announceTask(output: Output, job: Job, record: TaskRecord, type: JobEvent["type"], time: number): void {
  const { replica, task, node } = record.placement;
  const event: JobEvent = { type, job: job.id, replica, task, time, node, ...copyDeviceFields(record.placement) };
  publish(output, job, withExit(event, record.exit));
}
