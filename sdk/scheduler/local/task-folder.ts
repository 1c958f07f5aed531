import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { TaskRef } from "../../model/results.js";

const PLAIN = /^[a-z0-9][a-z0-9_-]{0,63}$/;
const DEVICE_ON_WINDOWS = /^(?:con|prn|aux|nul|com\d|lpt\d)$/;

/** Returns a name that every file system takes, and that no other text gets, even where letter case is ignored. */
export function safeName(text: string): string {
  if (PLAIN.test(text) && !DEVICE_ON_WINDOWS.test(text)) return text;
  const hash = createHash("sha256").update(text, "utf16le").digest("hex").slice(0, 10);
  const readable = text
    .slice(0, 48)
    .replace(/^[^A-Za-z0-9]+/, "")
    .replace(/[^\w-]/g, "_");
  return `${readable}+${hash}`;
}

export function taskName({ replica, task }: Pick<TaskRef, "replica" | "task">): string {
  return `${replica}-${safeName(task)}`;
}

/** Returns `ROOT/WORKLOAD/REPLICA-TASK`. Every attempt of a task gets the same folder, to resume from. */
export function taskFolder(root: string, task: TaskRef): string {
  return join(root, safeName(task.workload), taskName(task));
}

export function makeTaskFolder(root: string, task: TaskRef): string {
  const folder = taskFolder(root, task);
  mkdirSync(folder, { recursive: true });
  return folder;
}
