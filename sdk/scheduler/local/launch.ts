// Turns a task into the process that runs it.
import { randomUUID } from "node:crypto";
import type { Task } from "../executor.js";
import { type ContainerRuntime, MOUNTS, removeCommand, runCommand } from "./container.js";
import { devicesOf } from "./devices.js";
import { MARK_VARIABLE } from "./process-tree.js";

/** This is plain data, so that another process can carry it out. */
export interface Launch {
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
  /** Its descendants inherit this value, by which they can be found. */
  mark: string;
  graceMs: number;
  /** This command removes its container. */
  cleanUp?: readonly string[];
}

/** This is what all the tasks of a machine share. */
export interface LaunchSettings {
  /** A process inherits this, but a container does not. */
  env: NodeJS.ProcessEnv;
  graceMs: number;
  devices: readonly string[] | undefined;
  runtime: ContainerRuntime | undefined;
}

/** A container sees these two folders of the machine. */
export interface TaskFolders {
  output: string;
  input: string;
}

function variablesOf({ workload, replica, task, node, numa, mig, env }: Task, output: string): Record<string, string> {
  return {
    ...env,
    FLEETFIT_WORKLOAD: workload,
    FLEETFIT_REPLICA: String(replica),
    FLEETFIT_TASK: task,
    FLEETFIT_NODE: node,
    FLEETFIT_NUMA: String(numa ?? ""),
    FLEETFIT_MIG: mig ? `${mig.profile}:${mig.start}` : "",
    FLEETFIT_OUTPUT: output,
  };
}

export function launchOf(task: Task, folders: TaskFolders, settings: LaunchSettings): Launch {
  const { env, graceMs, runtime } = settings;
  const devices = devicesOf(task, settings.devices);
  const mark = randomUUID();
  if (task.image !== undefined) {
    if (!runtime) throw new Error(`it has an image, but neither Podman nor Docker works on ${task.node}`);
    const container = { runtime, name: `fleetfit-${mark}`, env: variablesOf(task, MOUNTS.output), devices, ...folders };
    // The runtime's own processes get no mark, since they must stay to take the container down.
    return { command: runCommand(task, task.image, container), env, mark, graceMs, cleanUp: removeCommand(container) };
  }
  if (!task.command?.[0]) throw new Error("it has no command");
  const own = {
    // This is the order of nvidia-smi. CUDA's own order puts the fastest card first.
    ...(env.CUDA_VISIBLE_DEVICES === undefined && { CUDA_DEVICE_ORDER: "PCI_BUS_ID" }),
    ...env,
    ...variablesOf(task, folders.output),
    CUDA_VISIBLE_DEVICES: devices.join(","),
    [MARK_VARIABLE]: mark,
  };
  return { command: task.command, env: own, mark, graceMs };
}
