// Runs each task's command as a child process of this one. Resources are accounted for, never enforced.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { resolve } from "node:path";
import type { Duplex } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as v from "valibot";
import { type Duration, toMilliseconds } from "../../model/duration.js";
import { show } from "../../model/errors.js";
import { fields, list, name } from "../../model/schema-parts.js";
import { durationSchema } from "../../model/schemas.js";
import { parse } from "../../model/validate.js";
import type { Executor, Task, TaskContext } from "../executor.js";
import { CHANNEL_FD, connect } from "./channel.js";
import { devicesOf, givenDevices } from "./devices.js";
import { HAS_GROUPS, ProcessGroup } from "./process-group.js";
import { taskFolder } from "./task-folder.js";

export interface LocalExecutorOptions {
  /** Each task gets a folder of its own under this one. */
  output: string;
  /** A task has this long between SIGTERM and SIGKILL. The default is 5 s. */
  grace?: Duration;
  /** Only these cards, by UUID or number, are handed out. Default: those that this process was given itself. */
  devices?: readonly string[];
}

const optionsSchema = fields({ output: name, grace: v.optional(durationSchema), devices: v.optional(list(name)) });

const SPAWN_PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such program; no shell splits or expands a command",
  EACCES: "it is not a program that this user may run",
};

interface Settings {
  root: string;
  graceMs: number;
  devices: readonly string[] | undefined;
}

function environmentOf(given: Task, output: string, devices: Settings["devices"]): NodeJS.ProcessEnv {
  const { workload, replica, task, node, numa, mig } = given;
  return {
    // This is the order of nvidia-smi. CUDA's own order puts the fastest card first.
    ...(process.env.CUDA_VISIBLE_DEVICES === undefined && { CUDA_DEVICE_ORDER: "PCI_BUS_ID" }),
    ...process.env,
    ...given.env,
    CUDA_VISIBLE_DEVICES: devicesOf(given, devices).join(","),
    FLEETFIT_MIG: mig ? `${mig.profile}:${mig.start}` : "",
    FLEETFIT_WORKLOAD: workload,
    FLEETFIT_REPLICA: String(replica),
    FLEETFIT_TASK: task,
    FLEETFIT_NODE: node,
    FLEETFIT_NUMA: String(numa ?? ""),
    FLEETFIT_OUTPUT: output,
  };
}

function spawnLogged(task: Task, output: string, log: string, { devices }: Settings): ChildProcess {
  const [program, ...rest] = task.command ?? [];
  if (!program) throw new Error("it has no command");
  const file = openSync(log, "a");
  try {
    const env = environmentOf(task, output, devices);
    return spawn(program, rest, { env, stdio: ["ignore", file, file, "pipe"], detached: HAS_GROUPS });
  } finally {
    closeSync(file);
  }
}

function note(log: string, message: string): void {
  try {
    appendFileSync(log, `fleetfit: ${message}\n`);
  } catch {
    // The task may have removed its own folder, and a note is not worth failing it for.
  }
}

async function run(task: Task, context: TaskContext, settings: Settings): Promise<number> {
  const { root, graceMs } = settings;
  const output = taskFolder(root, task);
  const log = `${output}.log`;
  context.report({ output, log });
  const child = spawnLogged(task, output, log, settings);
  const group = new ProcessGroup(child, graceMs);
  try {
    if (child.pid === undefined) {
      const [{ code = "", message }]: NodeJS.ErrnoException[] = await once(child, "error");
      const problem = `cannot run ${show(child.spawnfile)}: ${SPAWN_PROBLEMS[code] ?? message}`;
      note(log, problem);
      throw new Error(problem);
    }
    connect(child.stdio[CHANNEL_FD] as Duplex, context, (problem) => note(log, problem));
    context.signal.addEventListener("abort", () => group.end());
    context.started();
    const [code, signal] = await once(child, "exit");
    return code ?? 128 + constants.signals[signal as NodeJS.Signals];
  } finally {
    // What it left running would go on using resources that are now another task's.
    await group.end();
    // Its last lines may have arrived after its exit did.
    await nextTurn();
    await nextTurn();
    child.stdio?.[CHANNEL_FD]?.destroy();
  }
}

/** This executor needs Node. It runs every task on this machine, whatever its node. */
export function createLocalExecutor(options: LocalExecutorOptions): Executor {
  const { output, grace = "5s", devices = givenDevices() } = parse(optionsSchema, options, ["options"]);
  const settings = { root: resolve(output), graceMs: toMilliseconds(grace), devices };
  return { run: (task, context) => run(task, context, settings) };
}
