// A child leads a session of its own, so that whatever it starts can be ended with it. On Linux, descendants that leave
// its process group are found by their session, by their parent, or by a variable that they inherit.
import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "../../model/group-by.js";
import { allProcesses, HAS_TABLE, type ProcessEntry, processesSince, readProcessFile } from "./process-table.js";

export const HAS_GROUPS = process.platform !== "win32";
export const MARK_VARIABLE = "FLEETFIT_MARK";
const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 250;
/** No machine uses up all its pids in this time. */
const YOUNG_MS = 500;
/** A killed process may stay for as long as a driver or a disk holds it, and is then no longer waited for. */
const KILL_WAIT_MS = 5000;

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

const unended = new Set<ProcessTree>();

/** Kills every tree at once, with no grace. */
export function killAllTrees(): void {
  for (const tree of unended) tree.signal("SIGKILL");
}

export class ProcessTree {
  private readonly leader: number | undefined;
  private readonly mark: string;
  private readonly graceMs: number;
  private readonly startedAt: number;
  /** This says of each process that has been seen, by pid and birth, whether it is a member. */
  private verdicts = new Map<string, boolean>();
  private ending: Promise<void> | undefined;

  /** A tree that another process started has no `isNew`, and no `leader` unless that still runs. */
  constructor({ leader, mark, graceMs, isNew }: { leader?: number; mark: string; graceMs: number; isNew?: boolean }) {
    this.leader = leader;
    this.mark = `${MARK_VARIABLE}=${mark}\0`;
    this.graceMs = graceMs;
    this.startedAt = isNew ? performance.now() : Number.NEGATIVE_INFINITY;
    // In sessions of their own, children would outlive a parent that exits on an error.
    if (unended.size === 0) process.on("exit", killAllTrees);
    unended.add(this);
  }

  /** Returns the live members. Dead orphans stay until init collects them, which in a container may be never. */
  members(table: readonly ProcessEntry[] = this.candidates()): ProcessEntry[] {
    const keyOf = ({ pid, birth }: ProcessEntry): string => `${pid} ${birth}`;
    const isMember = (entry: ProcessEntry): boolean =>
      entry.session === this.leader ||
      (this.verdicts.get(keyOf(entry)) ?? readProcessFile(entry.pid, "environ").includes(this.mark));
    const members = new Set(table.filter(isMember));
    const children = groupBy(table, ({ parent }) => parent);
    for (const { pid } of members) for (const child of children.get(pid) ?? []) members.add(child);
    this.verdicts = new Map(table.map((entry) => [keyOf(entry), members.has(entry)]));
    return [...members].filter(({ isZombie }) => !isZombie);
  }

  /** Returns false if no process is left. */
  signal(signal: NodeJS.Signals | 0): boolean {
    const { leader } = this;
    if (!HAS_TABLE) {
      if (leader === undefined) return false;
      if (HAS_GROUPS) return send(-leader, signal);
      if (signal !== 0 && send(leader, 0)) spawnSync("taskkill", ["/pid", String(leader), "/t", "/f"]);
      return send(leader, 0);
    }
    // They are listed first, since one whose parent has died may no longer be found.
    const members = this.members();
    if (members.length === 0) return false;
    // The signal to the group also reaches a process that is being started just now.
    if (leader !== undefined) send(-leader, signal);
    for (const { pid, group } of members) if (group !== leader) send(pid, signal);
    return true;
  }

  /** Asks every process to end, and kills those that have not when the grace is over. */
  end(): Promise<void> {
    this.ending ??= this.terminate();
    return this.ending;
  }

  private candidates(): ProcessEntry[] {
    const isYoung = performance.now() - this.startedAt < YOUNG_MS;
    return isYoung && this.leader !== undefined ? processesSince(this.leader) : allProcesses();
  }

  private async terminate(): Promise<void> {
    if (this.signal("SIGTERM") && (await this.outlasts(this.graceMs, 0))) {
      this.signal("SIGKILL");
      await this.outlasts(KILL_WAIT_MS, "SIGKILL");
    }
    unended.delete(this);
    if (unended.size === 0) process.off("exit", killAllTrees);
  }

  /** Polls with the signal, since no event tells of a grandchild's end. */
  private async outlasts(ms: number, signal: NodeJS.Signals | 0): Promise<boolean> {
    const deadline = performance.now() + ms;
    for (let pause = FIRST_POLL_MS; performance.now() < deadline; pause *= 2) {
      await sleep(Math.min(pause, LONGEST_POLL_MS, Math.max(0, deadline - performance.now())));
      if (!this.signal(signal)) return false;
    }
    return true;
  }
}
