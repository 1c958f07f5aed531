// Makes the events of a job's life. Each gets the next number, and goes into the job's steps and out to the driver.
import { copyDeviceFields } from "../../model/device-fields.js";
import { withExit } from "../exit.js";
import type { Exit, JobEvent } from "../results.js";
import type { Attempt, Job } from "./job.js";
import type { Output } from "./output.js";
import type { TaskRecord } from "./records.js";

function publish(output: Output, job: Job, event: JobEvent): void {
  job.addStep(event);
  output.changes?.put("events", event.sequence, { job: job.record.number, event });
  output.emit(event);
}

/** Announces, for each task of a replica that has no node, that it is queued or, given an exit, that it has exited. */
export function announceReplica(output: Output, job: Job, replica: number, time: number, exit?: Exit): void {
  const type = exit ? "exited" : "queued";
  for (const { name: task } of job.definition.tasks) {
    const event: JobEvent = { sequence: output.nextSequence(), type, job: job.id, replica, task, time };
    publish(output, job, withExit(event, exit));
  }
}

export function announceTask(
  output: Output,
  { job, record: { id: attempt } }: Attempt,
  { placement, exit }: TaskRecord,
  type: JobEvent["type"],
  time: number,
): void {
  const { replica, task, node } = placement;
  const sequence = output.nextSequence();
  const event: JobEvent = {
    sequence,
    type,
    job: job.id,
    replica,
    task,
    time,
    attempt,
    node,
    ...copyDeviceFields(placement),
  };
  publish(output, job, withExit(event, exit));
}
