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
import { fields, name } from "../../model/schema-parts.js";
import { durationSchema } from "../../model/schemas.js";
import { parse } from "../../model/validate.js";
import type { Executor, Task, TaskContext } from "../executor.js";
import { CHANNEL_FD, connect } from "./channel.js";
import { HAS_GROUPS, ProcessGroup } from "./process-group.js";
import { taskFolder } from "./task-folder.js";

export interface LocalExecutorOptions {
  /** Each task gets a folder of its own under this one. */
  output: string;
  /** A task has this long between SIGTERM and SIGKILL. The default is 5 s. */
  grace?: Duration;
}

const optionsSchema = fields({ output: name, grace: v.optional(durationSchema) });

const SPAWN_PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such program; no shell splits or expands a command",
  EACCES: "it is not a program that this user may run",
};

/** The fleet's card N is the Nth of those that this process was itself given, if it was given only some. */
export function visibleDevices(): string[] | undefined {
  return process.env.CUDA_VISIBLE_DEVICES?.split(",")
    .map((device) => device.trim())
    .filter(Boolean);
}

function environmentOf({ workload, replica, task, node, gpus, numa }: Task, output: string): NodeJS.ProcessEnv {
  const devices = visibleDevices();
  const clash = gpus.find((card) => devices && card >= devices.length && devices.includes(String(card)));
  if (clash !== undefined) {
    throw new Error(
      `card ${clash} is past the end of CUDA_VISIBLE_DEVICES, and would share a device; list fewer cards`,
    );
  }
  return {
    // This is the order of nvidia-smi. CUDA's own order puts the fastest card first.
    ...(!devices && { CUDA_DEVICE_ORDER: "PCI_BUS_ID" }),
    ...process.env,
    CUDA_VISIBLE_DEVICES: gpus.map((card) => devices?.at(card) ?? card).join(","),
    FLEETFIT_WORKLOAD: workload,
    FLEETFIT_REPLICA: String(replica),
    FLEETFIT_TASK: task,
    FLEETFIT_NODE: node,
    FLEETFIT_NUMA: String(numa ?? ""),
    FLEETFIT_OUTPUT: output,
  };
}

function spawnLogged(task: Task, output: string, log: string): ChildProcess {
  const [program, ...rest] = task.command ?? [];
  if (!program) throw new Error("it has no command");
  const file = openSync(log, "a");
  try {
    const env = environmentOf(task, output);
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

async function run(task: Task, context: TaskContext, root: string, graceMs: number): Promise<number> {
  const output = taskFolder(root, task);
  const log = `${output}.log`;
  context.report({ output, log });
  const child = spawnLogged(task, output, log);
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
  const { output, grace = "5s" } = parse(optionsSchema, options, ["options"]);
  const root = resolve(output);
  return { run: (task, context) => run(task, context, root, toMilliseconds(grace)) };
}
