// One task under the keeper, from its note to its result.
import { closeSync, readFileSync } from "node:fs";
import type { TaskReport } from "../../../sdk/scheduler/executor.js";
import type { FetchRequest } from "../../../sdk/scheduler/local/channel.js";
import { cleanUp, runChild } from "../../../sdk/scheduler/local/child.js";
import { HAS_TABLE, type ProcessEntry, processEntry } from "../../../sdk/scheduler/local/process-table.js";
import { ProcessTree } from "../../../sdk/scheduler/local/process-tree.js";
import type { TaskId, TaskNews } from "../../protocol/messages.js";
import type { Journal, Note } from "./journal.js";
import type { LogPipes } from "./log-pipes.js";
import type { LogWriter } from "./log-writer.js";
import type { RunOrder } from "./messages.js";
import { UsageMeter } from "./usage-meter.js";

export interface RunParts {
  readonly journal: Journal;
  readonly pipes: LogPipes;
  tell(news: TaskNews): void;
  fetch(id: TaskId, request: FetchRequest): Promise<string>;
}

let bootId: string | undefined;

/** Returns "" where there is no such process, or no table of processes. */
function identityOf(pid: number): string {
  const entry = HAS_TABLE ? processEntry(pid) : undefined;
  if (!entry) return "";
  bootId ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  return `${bootId} ${entry.birth}`;
}

/** Ends what is left of a task whose keeper died. Only a parent learns an exit code, so it cannot be adopted. */
export async function endOrphan(note: Note): Promise<void> {
  const { leader, mark, graceMs } = note;
  const isSame = leader?.identity && leader.identity === identityOf(leader.pid);
  await new ProcessTree({ ...(isSame && { leader: leader.pid }), mark, graceMs }).end();
  await cleanUp(note);
}

export class TaskRun {
  readonly note: Note;
  private readonly log: LogWriter;
  private readonly parts: RunParts;
  private readonly order: RunOrder;
  private readonly controller = new AbortController();
  private onCommand: ((key: string, payload: unknown) => void) | undefined;
  /** A task is measured unless it reports its own use, or is in a container, whose processes are the runtime's. */
  private measured: { tree: ProcessTree; meter: UsageMeter } | undefined;

  constructor(order: RunOrder, log: LogWriter, parts: RunParts) {
    const { mark, graceMs, cleanUp } = order.launch;
    this.note = { task: order.task, mark, graceMs, cleanUp };
    this.log = log;
    this.parts = parts;
    this.order = order;
  }

  /** Resolves to the exit code, and rejects if the task could not be started. */
  async start(): Promise<number> {
    const { log, parts } = this;
    const { id } = this.note.task;
    const { signal } = this.controller;
    if (signal.aborted) throw new Error("it was stopped before it started");
    const pipe = parts.pipes.open((bytes) => log.write(bytes));
    const exit = runChild(this.order.launch, {
      log: pipe.writeEnd,
      signal,
      started: (pid, tree) => this.started(pid, tree),
      setKey: (key, value) => parts.tell({ type: "key", id, key, value }),
      report: (report) => this.report(report),
      onCommand: (handler) => (this.onCommand = handler),
      note: (message) => log.write(Buffer.from(`fleetfit: ${message}\n`)),
      fetch: (request) => parts.fetch(id, request),
    });
    closeSync(pipe.writeEnd);
    return await exit.finally(pipe.finish);
  }

  stop(): void {
    this.controller.abort();
  }

  command(key: string, payload: unknown): void {
    this.onCommand?.(key, payload);
  }

  measure(table: readonly ProcessEntry[]): void {
    const usage = this.measured?.meter.sample(this.measured.tree.members(table));
    if (usage) this.parts.tell({ type: "report", id: this.note.task.id, report: { usage } });
  }

  private started(pid: number, tree: ProcessTree): void {
    const { note, parts } = this;
    note.leader = { pid, identity: identityOf(pid) };
    parts.journal.write(note);
    parts.tell({ type: "started", id: note.task.id });
    if (!note.task.isInContainer) this.measured = { tree, meter: new UsageMeter() };
  }

  private report(report: TaskReport): void {
    if (report.usage) this.measured = undefined;
    this.parts.tell({ type: "report", id: this.note.task.id, report });
  }
}
