// Runs each task as a child process of this one. Resources are accounted for, and enforced only in a container.
import { appendFileSync, closeSync, existsSync, openSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import * as v from "valibot";
import { type Duration, toMilliseconds } from "../../model/duration.js";
import { show } from "../../model/errors.js";
import { fields, list, name } from "../../model/schema-parts.js";
import { durationSchema } from "../../model/schemas.js";
import { parse } from "../../model/validate.js";
import type { Executor, Task, TaskContext } from "../executor.js";
import type { FetchRequest } from "./channel.js";
import { runChild } from "./child.js";
import { type ContainerRuntime, findRuntime, MOUNTS } from "./container.js";
import { givenDevices } from "./devices.js";
import { type LaunchSettings, launchOf } from "./launch.js";
import { makeTaskFolder, taskFolder } from "./task-folder.js";

export interface LocalExecutorOptions {
  /** Each task gets a folder of its own under this one. */
  output: string;
  /** A task has this long between SIGTERM and SIGKILL. The default is 5 s. */
  grace?: Duration;
  /** Only these cards, by UUID or number, are handed out. Default: those that this process was given itself. */
  devices?: readonly string[];
}

const optionsSchema = fields({ output: name, grace: v.optional(durationSchema), devices: v.optional(list(name)) });

function note(log: string, message: string): void {
  try {
    appendFileSync(log, `fleetfit: ${message}\n`);
  } catch {
    // The task may have removed its own folder, and a note is not worth failing it for.
  }
}

/** Every task is on this machine, so nothing is copied. A container has the whole output folder as its input. */
function pathOf({ job, replica, task, path }: FetchRequest, root: string, isInContainer: boolean): string {
  const found = join(taskFolder(root, { workload: job, replica, task }), path);
  if (!existsSync(found)) throw new Error(`${show(job)} has no output ${show(path)}`);
  return isInContainer ? join(MOUNTS.input, relative(root, found)) : found;
}

function run(task: Task, context: TaskContext, root: string, settings: LaunchSettings): Promise<number> {
  const output = makeTaskFolder(root, task);
  const log = `${output}.log`;
  context.report({ output, log });
  const file = openSync(log, "a");
  try {
    return runChild(launchOf(task, { output, input: root }, settings), {
      log: file,
      signal: context.signal,
      started: () => context.started(),
      setKey: context.setKey,
      report: context.report,
      onCommand: context.onCommand,
      note: (message) => note(log, message),
      fetch: async (request) => pathOf(request, root, task.image !== undefined),
    });
  } finally {
    closeSync(file);
  }
}

/** This executor needs Node. It runs every task on this machine, whatever its node. */
export function createLocalExecutor(options: LocalExecutorOptions): Executor {
  const { output, grace = "5s", devices = givenDevices() } = parse(optionsSchema, options, ["options"]);
  const root = resolve(output);
  const settings = { env: process.env, graceMs: toMilliseconds(grace), devices, runtime: undefined };
  let finding: Promise<ContainerRuntime | undefined> | undefined;
  return {
    async run(task, context) {
      if (task.image === undefined) return run(task, context, root, settings);
      finding ??= findRuntime();
      const runtime = await finding;
      context.signal.throwIfAborted();
      return run(task, context, root, { ...settings, runtime });
    },
  };
}
