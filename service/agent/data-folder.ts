// The layout of an agent's data folder. A task's files are in `jobs/JOB-KEY/REPLICA-TASK/`, which is its home.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { safeName, taskName } from "../../sdk/scheduler/local/task-folder.js";

/** The agent and its keeper run in the data folder, and use this relative path, since a socket's must be short. */
export const KEEPER_SOCKET = "keeper.sock";
export const KEEPER_LOG = "keeper.log";
export const JOURNAL = "tasks.jsonl";
export const PIPES = "pipes";
export const JOBS = "jobs";

export interface TaskAddress {
  jobKey: string;
  replica: number;
  task: string;
}

/** Every attempt of a task on this node has the same home, so that it can resume from its files. */
export function homeOf(data: string, address: TaskAddress): string {
  return join(data, JOBS, safeName(address.jobKey), taskName(address));
}

export function outputOf(home: string): string {
  return join(home, "output");
}

/** What the task fetches is copied here. */
export function inputOf(home: string): string {
  return join(home, "input");
}

/** A log is a few segments, each named by the position of its first byte. So a reader knows what it has missed. */
export function segmentPath(home: string, start: number): string {
  return join(home, `log.${start}`);
}

export function segmentStarts(home: string): number[] {
  const names = readdirSync(home).filter((name) => /^log\.\d+$/.test(name));
  return names.map((name) => Number(name.slice(4))).sort((a, b) => a - b);
}
