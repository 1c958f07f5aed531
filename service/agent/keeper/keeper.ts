// The keeper is the parent of a node's tasks. It holds their logs, channels and exit codes while the agent is away.
import { resolve } from "node:path";
import type { FetchRequest } from "../../../sdk/scheduler/local/channel.js";
import { allProcesses } from "../../../sdk/scheduler/local/process-table.js";
import { type TaskId, type TaskNews, type TaskResult, taskKey } from "../../protocol/messages.js";
import { JOURNAL, PIPES } from "../data-folder.js";
import { HeldTasks } from "../link/held-tasks.js";
import { Journal, type Note } from "./journal.js";
import { LogPipes } from "./log-pipes.js";
import { LogWriter } from "./log-writer.js";
import type { FetchResult, FromKeeper, RunOrder, ToKeeper } from "./messages.js";
import { endOrphan, type RunParts, TaskRun } from "./task-run.js";

export interface KeeperEvents {
  /** What cannot be sent now may be dropped, since `greeting` makes up for it. */
  send(message: FromKeeper): void;
  onTaskEnded(): void;
}

export class Keeper implements RunParts {
  readonly journal = new Journal(resolve(JOURNAL));
  readonly pipes = new LogPipes(resolve(PIPES));
  private readonly events: KeeperEvents;
  private readonly held = new HeldTasks();
  private readonly runs = new Map<string, TaskRun>();
  /** Two attempts of a service's task share their home while one replaces the other. */
  private readonly logs = new Map<string, { writer: LogWriter; users: number }>();
  private readonly fetches = new Map<
    number,
    { message: FromKeeper & { id: TaskId }; settle(result: FetchResult): void }
  >();
  private fetchCount = 0;
  private unstarted: TaskRun[] = [];
  private unendedCount = 0;
  private isStopping = false;

  constructor(events: KeeperEvents) {
    this.events = events;
    for (const note of this.journal.notes.values()) this.recover(note);
  }

  get isIdle(): boolean {
    return this.unendedCount === 0;
  }

  /** Returns all that an agent must know when it attaches. */
  greeting(): FromKeeper[] {
    const tasks = [...this.journal.notes.values()].map(({ task }) => task);
    return [
      { type: "hello", tasks, news: this.held.news() },
      ...[...this.fetches.values()].map(({ message }) => message),
    ];
  }

  receive(message: ToKeeper): void {
    switch (message.type) {
      case "run":
        if (this.held.add(message.task.id)) this.take(message);
        break;
      case "stop":
        this.runs.get(taskKey(message.id))?.stop();
        break;
      case "command":
        this.runs.get(taskKey(message.id))?.command(message.key, message.payload);
        break;
      case "forget":
        if (!this.held.isRunning(message.id) && this.held.delete(message.id))
          this.journal.write({ forget: message.id });
        break;
      case "fetched":
        this.fetches.get(message.fetch)?.settle(message.result);
        this.fetches.delete(message.fetch);
        break;
    }
  }

  tell(news: TaskNews): void {
    if (this.held.note(news)) this.events.send({ type: "news", news });
  }

  fetch(id: TaskId, request: FetchRequest): Promise<string> {
    const message = { type: "fetch", fetch: this.fetchCount++, id, request } as const;
    return new Promise((succeed, fail) => {
      const settle = (result: FetchResult): void =>
        "path" in result ? succeed(result.path) : fail(new Error(result.error));
      this.fetches.set(message.fetch, { message, settle });
      this.events.send(message);
    });
  }

  measure(): void {
    const table = this.runs.size > 0 ? allProcesses() : [];
    for (const run of this.runs.values()) run.measure(table);
  }

  /** The tasks count as lost, and not as having failed, since the node is the cause. */
  stopAll(): void {
    this.isStopping = true;
    for (const run of this.runs.values()) run.stop();
  }

  private recover(note: Note): void {
    const { task, leader, result } = note;
    this.held.add(task.id);
    // A task that was noted may have started, even if that was never written down.
    if (leader || !result) this.held.note({ type: "started", id: task.id });
    if (result) {
      this.held.note({ type: "ended", id: task.id, result });
      return;
    }
    this.unendedCount++;
    endOrphan(note).then(() => this.end(note, { error: "its machine restarted, or the agent's keeper was killed" }));
  }

  private take(order: RunOrder): void {
    const { id, home } = order.task;
    const log = this.logs.get(home) ?? { writer: new LogWriter(home, order.maxLogBytes), users: 0 };
    log.users++;
    this.logs.set(home, log);
    const run = new TaskRun(order, log.writer, this);
    if (this.isStopping) run.stop();
    this.runs.set(taskKey(id), run);
    this.unendedCount++;
    this.journal.write(run.note);
    if (this.unstarted.push(run) === 1) setImmediate(() => this.startBatch());
  }

  /** No task starts before its note is on the disk, or a loss of power could make it run twice. */
  private startBatch(): void {
    const batch = this.unstarted;
    this.unstarted = [];
    try {
      this.journal.flush();
    } catch (error) {
      for (const run of batch) this.finish(run, { error: `the node cannot note it: ${(error as Error).message}` });
      return;
    }
    for (const run of batch) {
      run.start().then(
        (exitCode) => this.finish(run, this.isStopping ? { error: "the agent's keeper was stopped" } : { exitCode }),
        ({ message }) => this.finish(run, { error: message }),
      );
    }
  }

  private finish({ note }: TaskRun, result: TaskResult): void {
    const { id, home } = note.task;
    const log = this.logs.get(home);
    if (log && --log.users === 0) {
      log.writer.close();
      this.logs.delete(home);
    }
    this.runs.delete(taskKey(id));
    for (const [number, { message }] of this.fetches) if (message.id === id) this.fetches.delete(number);
    this.end(note, result);
  }

  private end(note: Note, result: TaskResult): void {
    this.journal.write({ ...note, result });
    this.tell({ type: "ended", id: note.task.id, result });
    this.unendedCount--;
    this.events.onTaskEnded();
  }
}
