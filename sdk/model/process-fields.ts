// The fields that say what a task runs. A workload has them, and each of its tasks may have its own.
import * as v from "valibot";
import { dictionary, text } from "./schema-parts.js";
import type { Environment, TaskSpec, Workload } from "./types.js";

const isVariable = ([name, value]: [string, string]): boolean => /^[^=\0]+$/.test(name) && !value.includes("\0");

export const processEntries = {
  command: v.optional(v.array(text, "a list of arguments, such as [python, train.py]; no shell splits a line")),
  image: v.optional(v.pipe(text, v.regex(/^\w\S*$/, "the name of an image, such as docker.io/library/python:3.13"))),
  env: v.optional(
    v.pipe(
      dictionary(text),
      v.check(
        (env) => Object.entries(env).every(isVariable),
        'an environment; a name cannot be empty or contain "=", and nothing can contain NUL',
      ),
    ),
  ),
};

export interface Process {
  readonly command: readonly string[] | undefined;
  readonly image: string | undefined;
  readonly env: Environment | undefined;
}

/** Returns what one task runs. A workload without `tasks` is its own only task. */
export function processOf(workload: Workload, task: Pick<TaskSpec, "command" | "image" | "env"> = workload): Process {
  const env = (workload.env || task.env) && { ...workload.env, ...task.env };
  return { command: task.command ?? workload.command, image: task.image ?? workload.image, env };
}

/** Tells whether each of a workload's tasks has a program or an image. */
export function isRunnable(workload: Workload): boolean {
  const processes = (workload.tasks ?? [workload]).map((task) => processOf(workload, task));
  return processes.every(({ command, image }) => image ?? command?.[0]);
}
