// Runs one launch as a child of this process, until it and all that it started have ended.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { show } from "../../model/errors.js";
import type { TaskContext } from "../executor.js";
import { CHANNEL_FD, type ChannelContext, connect } from "./channel.js";
import type { Launch } from "./launch.js";
import { HAS_GROUPS, ProcessTree } from "./process-tree.js";

export interface ChildContext extends ChannelContext, Pick<TaskContext, "signal"> {
  /** Standard output and error go to this descriptor. It may be closed as soon as `runChild` has been called. */
  log: number;
  started(pid: number, tree: ProcessTree): void;
}

const SPAWN_PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such program; no shell splits or expands a command",
  EACCES: "it is not a program that this user may run",
};

/** From this exit code on, a container's runtime may have failed or been killed. */
const FIRST_RUNTIME_CODE = 125;

/** Does nothing for a plain process, or for a container that has gone already. */
export async function cleanUp({ cleanUp: [program, ...rest] = [] }: Pick<Launch, "cleanUp">): Promise<void> {
  if (program) await promisify(execFile)(program, rest, { timeout: 60_000 }).catch(() => {});
}

/** Resolves to the exit code, and rejects only if the child could not be started. */
export async function runChild(launch: Launch, context: ChildContext): Promise<number> {
  const { command, env, cwd, mark, graceMs } = launch;
  const { log, signal } = context;
  const child = spawn(command[0], command.slice(1), {
    env,
    cwd,
    stdio: ["ignore", log, log, "pipe"],
    detached: HAS_GROUPS,
  });
  if (child.pid === undefined) {
    const [{ code = "", message }]: NodeJS.ErrnoException[] = await once(child, "error");
    child.stdio?.[CHANNEL_FD]?.destroy();
    const problem = `cannot run ${show(child.spawnfile)}: ${SPAWN_PROBLEMS[code] ?? message}`;
    context.note(problem);
    throw new Error(problem);
  }
  const tree = new ProcessTree({ leader: child.pid, mark, graceMs, isNew: true });
  const channel = child.stdio[CHANNEL_FD] as Duplex;
  connect(channel, context);
  signal.addEventListener("abort", () => tree.end());
  context.started(child.pid, tree);
  const [code, cause] = await once(child, "exit");
  const exitCode = code ?? 128 + constants.signals[cause as NodeJS.Signals];
  // What it left running would go on using resources that are now another task's.
  await tree.end();
  if (signal.aborted || exitCode >= FIRST_RUNTIME_CODE) await cleanUp(launch);
  // Its last lines may have arrived after its exit did.
  await nextTurn();
  await nextTurn();
  channel.destroy();
  return exitCode;
}
