// Runs a task's image through the command of Podman or Docker, which stays as the task's process until it ends.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { own } from "../../model/dictionary.js";
import { sizesOf } from "../../model/sizes.js";
import type { Task } from "../executor.js";

export const CONTAINER_RUNTIMES = ["podman", "docker"] as const;
export type ContainerRuntime = (typeof CONTAINER_RUNTIMES)[number];

/** A task's folders have these paths inside its container. */
export const MOUNTS = { output: "/fleetfit/output", input: "/fleetfit/input" } as const;

/** The runtimes refuse smaller limits. */
const LEAST = { cpu: 10, memory: 6 * 2 ** 20 };

export interface Container {
  runtime: ContainerRuntime;
  name: string;
  env: Record<string, string>;
  devices: readonly string[];
  output: string;
  input: string;
}

/** Returns the first that works. Docker's command may be installed where no engine runs. */
export async function findRuntime(
  among: readonly ContainerRuntime[] = CONTAINER_RUNTIMES,
): Promise<ContainerRuntime | undefined> {
  for (const runtime of among) {
    const answer = await promisify(execFile)(runtime, ["version"], { timeout: 20_000 }).catch(() => undefined);
    if (answer) return runtime;
  }
  return undefined;
}

function limitsOf({ resources }: Task): string[] {
  const sizes = sizesOf(resources);
  const [cpu, memory] = (["cpu", "memory"] as const).map(
    (name) => own(sizes, name) && Math.max(sizes[name], LEAST[name]),
  );
  return [
    ...(cpu ? [`--cpus=${cpu / 1000}`] : []),
    // Shared memory counts against the limit, and its default of 64 MB is too small for data loaders.
    ...(memory ? ["memory", "memory-swap", "shm-size"].map((flag) => `--${flag}=${memory}`) : []),
  ];
}

function cardsOf({ runtime, devices }: Container): string[] {
  if (runtime === "docker" && devices.length > 0) return [`--gpus="device=${devices.join(",")}"`];
  // CUDA's images set this variable to `all`, which NVIDIA's runtime would obey.
  return ["--env=NVIDIA_VISIBLE_DEVICES=void", ...devices.map((device) => `--device=nvidia.com/gpu=${device}`)];
}

export function runCommand(task: Task, image: string, container: Container): string[] {
  const { runtime, name, env, output, input } = container;
  const [program, ...rest] = task.command ?? [];
  return [
    ...[runtime, "run", "--rm", `--name=${name}`, "--network=host", "--log-driver=none", "--stop-timeout=0"],
    ...(runtime === "podman" ? ["--preserve-fds=1"] : []),
    ...limitsOf(task),
    `--volume=${output}:${MOUNTS.output}:z`,
    `--volume=${input}:${MOUNTS.input}:ro,z`,
    ...Object.entries(env).map(([key, value]) => `--env=${key}=${value}`),
    ...cardsOf(container),
    ...(program === undefined ? [] : [`--entrypoint=${program}`]),
    ...["--", image, ...rest],
  ];
}

/** Killing the runtime's command does not end the container, so this must follow. */
export function removeCommand({ runtime, name }: Container): string[] {
  return [runtime, "rm", "--force", name];
}
