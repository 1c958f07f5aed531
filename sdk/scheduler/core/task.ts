// Describes a task to whoever runs it.

import type { FleetHandle, FleetView } from "../../handle/index.js";
import { copyDeviceFields } from "../../model/device-fields.js";
import { processOf } from "../../model/process-fields.js";
import type { Environment } from "../../model/types.js";
import type { Peer, Task } from "../executor.js";
import type { Attempt, Job } from "./job.js";
import type { TaskRecord } from "./records.js";

/** All the tasks of a job share its workload with the scheduler. Freezing it once costs less than a copy for each. */
function frozen<T>(data: T): T {
  if (typeof data !== "object" || data === null || Object.isFrozen(data)) return data;
  for (const key in data) frozen(data[key]);
  return Object.freeze(data);
}

/** Linux refuses to start a program with a variable longer than 128 KiB. */
const MAX_PEERS_LENGTH = 100_000;

interface Gang {
  readonly peers: readonly Peer[];
  readonly env: Environment;
}

function rankOf({ job, record }: Attempt, { placement }: TaskRecord): number {
  const { tasks } = job.definition;
  return record.replica * tasks.length + tasks.findIndex(({ name }) => name === placement.task);
}

function gangOf(fleet: FleetView, job: Job): Gang {
  const peers = job.attempts().flatMap((attempt) =>
    attempt.record.tasks.map((record) => {
      const { replica, task, node } = record.placement;
      return { rank: rankOf(attempt, record), replica, task, node, address: fleet.nodeLabel(node, "address") ?? node };
    }),
  );
  peers.sort((a, b) => a.rank - b.rank);
  const addresses = peers.map(({ address }) => address).join(",");
  const env = {
    FLEETFIT_SIZE: String(peers.length),
    FLEETFIT_LEADER: peers[0].address,
    ...(addresses.length <= MAX_PEERS_LENGTH && { FLEETFIT_PEERS: addresses }),
  };
  return { peers: frozen(peers), env };
}

function cardIdsOf(fleet: FleetView, { node, gpus, mig }: Task): string[] | undefined {
  const cards = fleet.nodeShape(node)?.cards;
  const ids = gpus.flatMap((number) => {
    const card = cards?.at(number);
    return (mig && card?.mig?.isFixed ? card.mig.placeOf(mig.profile, mig.start) : card)?.id ?? [];
  });
  return ids.length === gpus.length ? ids : undefined;
}

/** One of these serves one step of the core, so that the tasks of a gang share one list of peers. */
export class TaskDescriber {
  private readonly handle: FleetHandle;
  private gangs: Map<Job, Gang> | undefined = undefined;

  constructor(handle: FleetHandle) {
    this.handle = handle;
  }

  describe(attempt: Attempt, index: number): Task {
    const { job, record } = attempt;
    const { placement } = record.tasks[index];
    const { replica, task: name, node } = placement;
    const spec = frozen(attempt.definition.spec);
    const own = spec.tasks?.find((each) => each.name === name) ?? spec;
    const { resources = {} } = own;
    const devices = copyDeviceFields(placement);
    const task: Task = { workload: job.id, replica, task: name, attempt: record.id, node, ...devices, resources, spec };
    const { command, image, env } = processOf(spec, own);
    if (command) task.command = command.slice();
    if (image) task.image = image;
    if (env) task.env = env;
    const gpuIds = task.gpus.length > 0 && this.handle.read((fleet) => cardIdsOf(fleet, task));
    if (gpuIds) task.gpuIds = gpuIds;
    if (job.definition.gangSize === 0) return task;

    this.gangs ??= new Map();
    const gang = this.gangs.get(job) ?? this.handle.read((fleet) => gangOf(fleet, job));
    this.gangs.set(job, gang);
    const rank = rankOf(attempt, record.tasks[index]);
    task.gang = { rank, peers: gang.peers };
    task.env = { ...env, ...gang.env, FLEETFIT_RANK: String(rank) };
    return task;
  }
}
