// This machine as the link sees it. It turns assignments into launches for the keeper, and serves what tasks leave.
import { existsSync, mkdirSync, utimesSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import type { NodeSpec, Resources } from "../../sdk/model/types.js";
import type { FetchRequest } from "../../sdk/scheduler/local/channel.js";
import { type LaunchSettings, launchOf } from "../../sdk/scheduler/local/launch.js";
import { ServiceError } from "../protocol/errors.js";
import { type Assignment, type ReadRequest, type TaskId, type TaskNews, taskKey } from "../protocol/messages.js";
import { homeOf, inputOf, outputOf } from "./data-folder.js";
import { readInside } from "./files.js";
import type { FromKeeper, KeptTask, ToKeeper } from "./keeper/messages.js";
import type { Host } from "./link/host.js";
import { readLog } from "./logs.js";
import { MachineUsage } from "./machine-usage.js";

export interface HostSettings extends LaunchSettings {
  node: NodeSpec;
  /** This path has no links in it. */
  data: string;
  maxLogBytes: number;
}

export interface HostParts {
  /** Returns false if the keeper cannot be reached now. */
  toKeeper(message: ToKeeper): boolean;
  adopt(id: TaskId): void;
  tell(news: TaskNews): void;
  fetch(asker: KeptTask, request: FetchRequest, signal: AbortSignal): Promise<string>;
}

interface RunningTask {
  task: KeptTask;
  /** This is kept until the task has started. */
  order?: ToKeeper | undefined;
  isStopping?: boolean;
  fetching?: AbortController;
}

export class LocalHost implements Host {
  readonly node: NodeSpec;
  private readonly settings: HostSettings;
  private readonly parts: HostParts;
  private readonly machine: MachineUsage;
  private readonly running = new Map<string, RunningTask>();
  /** These wait for the keeper to be back. */
  private readonly unsent: ToKeeper[] = [];

  constructor(settings: HostSettings, parts: HostParts) {
    this.node = settings.node;
    this.settings = settings;
    this.parts = parts;
    this.machine = new MachineUsage(Boolean(settings.node.gpus?.length));
  }

  run({ id, jobKey, task }: Assignment): void {
    const { data, maxLogBytes } = this.settings;
    const home = homeOf(data, { jobKey, replica: task.replica, task: task.task });
    const folders = { output: outputOf(home), input: inputOf(home) };
    const kept = { id, home, account: task.spec.account, isInContainer: task.image !== undefined };
    try {
      mkdirSync(folders.output, { recursive: true });
      if (kept.isInContainer) mkdirSync(folders.input, { recursive: true });
      const launch = { ...launchOf(task, folders, this.settings), cwd: folders.output };
      const order = { type: "run", task: kept, launch, maxLogBytes } as const;
      this.running.set(taskKey(id), { task: kept, order });
      this.parts.toKeeper(order);
    } catch (error) {
      this.parts.tell({ type: "ended", id, result: { error: (error as Error).message } });
    }
  }

  stop(id: TaskId): void {
    const running = this.running.get(taskKey(id));
    if (running) running.isStopping = true;
    this.send({ type: "stop", id });
  }

  command(id: TaskId, key: string, payload: unknown): void {
    this.send({ type: "command", id, key, payload });
  }

  forget(id: TaskId): void {
    this.send({ type: "forget", id });
  }

  async read(request: ReadRequest, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const home = homeOf(this.settings.data, request);
    if (!existsSync(home))
      throw new ServiceError("not-found", `${this.node.id} no longer has the task's log and files`);
    if (request.kind === "file") return readInside(outputOf(home), request.path);
    return readLog(home, { expectsMore: () => request.follow && this.hasTaskIn(home), signal });
  }

  usage(): Resources {
    return this.machine.read();
  }

  /** Tells whether a running task has this folder as its home, or as its job's folder. */
  hasTaskIn(folder: string): boolean {
    for (const { task } of this.running.values())
      if (task.home === folder || dirname(task.home) === folder) return true;
    return false;
  }

  /** The keeper asks again for what is not answered. */
  abortFetches(): void {
    for (const { fetching } of this.running.values()) fetching?.abort();
  }

  receive(message: FromKeeper): void {
    if (message.type === "hello") this.reconcile(message.tasks, message.news);
    else if (message.type === "news") this.pass(message.news);
    else if (message.type === "fetch") this.fetch(message);
  }

  private send(message: ToKeeper): void {
    if (!this.parts.toKeeper(message)) this.unsent.push(message);
  }

  /** Squares what the agent believes with what the keeper holds, after a restart of either. */
  private reconcile(kept: readonly KeptTask[], news: readonly TaskNews[]): void {
    const unsent = this.unsent.splice(0);
    const known = new Set(kept.map(({ id }) => taskKey(id)));
    for (const [key, { task, order, isStopping }] of this.running) {
      // A keeper notes a task before it starts it, so one without a note has not run.
      if (!known.has(key) && order) this.parts.toKeeper(order);
      else if (!known.has(key)) this.pass({ type: "ended", id: task.id, result: { error: "its note has gone" } });
      if (isStopping) unsent.push({ type: "stop", id: task.id });
    }
    for (const task of kept) {
      this.parts.adopt(task.id);
      if (!this.running.has(taskKey(task.id))) this.running.set(taskKey(task.id), { task });
    }
    for (const each of news) this.pass(each);
    for (const message of unsent) this.send(message);
  }

  private pass(news: TaskNews): void {
    this.parts.tell(news);
    const running = this.running.get(taskKey(news.id));
    if (running) running.order = undefined;
    if (!running || news.type !== "ended") return;
    this.running.delete(taskKey(news.id));
    running.fetching?.abort();
    this.tidy(running.task.home).catch(() => {
      // The task may have removed its own folder. What is left over goes with the job's.
    });
  }

  private async tidy(home: string): Promise<void> {
    const now = new Date();
    utimesSync(dirname(home), now, now);
    if (existsSync(inputOf(home)) && !this.hasTaskIn(home)) await rm(inputOf(home), { recursive: true, force: true });
  }

  private async fetch({ fetch, id, request }: Extract<FromKeeper, { type: "fetch" }>): Promise<void> {
    const running = this.running.get(taskKey(id));
    if (!running) return;
    running.fetching = new AbortController();
    const { signal } = running.fetching;
    const result = await this.parts.fetch(running.task, request, signal).then(
      (path) => ({ path }),
      ({ message }) => ({ error: message }),
    );
    if (!signal.aborted) this.parts.toKeeper({ type: "fetched", fetch, result });
  }
}
