// A child leads a process group of its own, so that whatever it starts can be ended with it.
import { type ChildProcess, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export const HAS_GROUPS = process.platform !== "win32";
const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 250;

function hasExited({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode !== null || signalCode !== null;
}

/** Returns false if no process of the group is left. */
function signalGroup(child: ChildProcess, signal: NodeJS.Signals | 0): boolean {
  if (child.pid === undefined) return false;
  if (!HAS_GROUPS) {
    const isAlive = !hasExited(child);
    if (isAlive && signal !== 0) spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"]);
    return isAlive;
  }
  try {
    return process.kill(-child.pid, signal);
  } catch {
    return false;
  }
}

/** Dead orphans stay in their group until init collects them, which in a container may be late or never. */
function holdsOnlyZombies({ pid: group }: ChildProcess): boolean {
  if (process.platform !== "linux" || !existsSync("/proc")) return false;
  const states = readdirSync("/proc").flatMap((entry) => {
    try {
      const stat = readFileSync(`/proc/${entry}/stat`, "latin1");
      const [state, , itsGroup] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return Number(itsGroup) === group ? state : [];
    } catch {
      // It is no process, or has just gone.
      return [];
    }
  });
  return states.length > 0 && states.every((state) => state === "Z");
}

const unended = new Set<ChildProcess>();

/** Kills every group at once, with no grace. */
export function killAllGroups(): void {
  for (const child of unended) signalGroup(child, "SIGKILL");
}

export class ProcessGroup {
  private readonly child: ChildProcess;
  private readonly graceMs: number;
  private ending: Promise<void> | undefined;

  constructor(child: ChildProcess, graceMs: number) {
    this.child = child;
    this.graceMs = graceMs;
    // In groups of their own, children would outlive a parent that exits on an error.
    if (unended.size === 0) process.on("exit", killAllGroups);
    unended.add(child);
  }

  /** Asks every process of the group to end, and kills those that have not when the grace is over. */
  end(): Promise<void> {
    this.ending ??= this.terminate();
    return this.ending;
  }

  private async terminate(): Promise<void> {
    const { child } = this;
    const deadline = performance.now() + this.graceMs;
    let isAlive = signalGroup(child, "SIGTERM");
    // No event tells of a grandchild's end.
    for (let pause = FIRST_POLL_MS; isAlive && performance.now() < deadline; pause *= 2) {
      await sleep(Math.min(pause, LONGEST_POLL_MS, Math.max(0, deadline - performance.now())));
      isAlive = signalGroup(child, 0);
      if (isAlive && hasExited(child) && holdsOnlyZombies(child)) break;
    }
    if (isAlive) signalGroup(child, "SIGKILL");
    unended.delete(child);
    if (unended.size === 0) process.off("exit", killAllGroups);
  }
}
