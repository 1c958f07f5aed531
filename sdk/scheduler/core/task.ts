// Describes a task to whoever runs it.
import { copyDeviceFields } from "../../model/device-fields.js";
import type { Task } from "../executor.js";
import type { Attempt } from "./job.js";

/** All the tasks of a job share its workload with the scheduler. Freezing it once costs less than a copy for each. */
function frozen<T>(data: T): T {
  if (typeof data !== "object" || data === null || Object.isFrozen(data)) return data;
  for (const key in data) frozen(data[key]);
  return Object.freeze(data);
}

export function taskOf({ job, record }: Attempt, index: number): Task {
  const { placement } = record.tasks[index];
  const { replica, task: name, node } = placement;
  const spec = frozen(job.definition.spec);
  const { resources = {} } = spec.tasks?.find((each) => each.name === name) ?? spec;
  const devices = copyDeviceFields(placement);
  const task: Task = { workload: job.id, replica, task: name, attempt: record.id, node, ...devices, resources, spec };
  if (spec.command) task.command = spec.command.slice();
  return task;
}
