// Calls the executor, and turns what its promises settle to into inputs for the core.
import { show } from "../../model/errors.js";
import type { Provision } from "../../model/results.js";
import type { Input } from "../core/messages.js";
import type { TaskId } from "../core/records.js";
import type { Executor, Task } from "../executor.js";
import type { CallbackQueue } from "./callbacks.js";
import { type CoreAccess, RunContext, type TaskRun } from "./task-context.js";

function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message;
  return typeof error === "string" ? error : show(error);
}

export class ExecutorRuns {
  private readonly executor: Executor;
  private readonly core: CoreAccess;
  private readonly callbacks: CallbackQueue;
  /** The unsettled runs are here by the id of their attempt. */
  private readonly unsettled = new Map<number, TaskRun[]>();
  private readonly nodeCalls = new Set<Promise<void>>();
  private readonly onAllSettled: (() => void)[] = [];

  constructor(executor: Executor, core: CoreAccess, callbacks: CallbackQueue) {
    this.executor = executor;
    this.core = core;
    this.callbacks = callbacks;
  }

  find({ attempt, index }: TaskId): TaskRun | undefined {
    return this.unsettled.get(attempt)?.find(({ id }) => id.index === index);
  }

  /** Resolves when every `run` has settled. */
  allSettled(): Promise<void> {
    return this.unsettled.size === 0 ? Promise.resolve() : new Promise((resolve) => this.onAllSettled.push(resolve));
  }

  run(id: TaskId, task: Task, method: "run" | "adopt"): void {
    const { node } = task;
    const run: TaskRun = { id, controller: new AbortController(), commandHandlers: undefined };
    const siblings = this.unsettled.get(id.attempt);
    if (siblings) siblings.push(run);
    else this.unsettled.set(id.attempt, [run]);
    this.core.send({ type: "task-created", task: id });
    let result: Promise<unknown>;
    try {
      if (!this.executor[method]) throw new Error("the scheduler was restored, and its executor cannot adopt a task");
      result = Promise.resolve(this.executor[method](task, new RunContext(run, this.core)));
    } catch (error) {
      result = Promise.reject(error);
    }
    result.then(
      (exitCode = 0) => {
        if (typeof exitCode === "number") this.settle(run, node, { exitCode });
        else this.settle(run, node, { error: `run resolved to ${show(exitCode)}, which is no exit code` });
      },
      (error) => this.settle(run, node, { error: messageOf(error) }),
    );
  }

  provision(request: number, provision: Provision): void {
    const { node } = provision;
    this.callForNode("provision", provision, (error) => ({ type: "provision-ended", request, node, error }));
  }

  deprovision(provision: Provision): void {
    this.callForNode("deprovision", provision, (error) => ({ type: "deprovision-ended", node: provision.node, error }));
  }

  /** Waits for the nodes that are coming up or going, if any can be given back. Returns false if there were none. */
  async nodeCallsSettled(): Promise<boolean> {
    if (!this.executor.deprovision || this.nodeCalls.size === 0) return false;
    await Promise.all(this.nodeCalls);
    return true;
  }

  private callForNode(method: "provision" | "deprovision", node: Provision, inputOf: (error?: string) => Input): void {
    const perform = async (): Promise<void> => {
      let error: string | undefined;
      try {
        await this.executor[method]?.({ ...node });
      } catch (cause) {
        error = messageOf(cause);
        this.callbacks.warn(`${method}ing ${show(node.node)} failed`, cause);
      }
      this.core.send(inputOf(error));
    };
    const call = perform().finally(() => this.nodeCalls.delete(call));
    this.nodeCalls.add(call);
  }

  private settle(run: TaskRun, node: string, result: { exitCode: number } | { error: string }): void {
    const siblings = this.unsettled.get(run.id.attempt) as TaskRun[];
    if (siblings.length === 1) this.unsettled.delete(run.id.attempt);
    else siblings.splice(siblings.indexOf(run), 1);
    this.core.send({ type: "task-ended", task: run.id, node, result });
    if (this.unsettled.size > 0 || this.onAllSettled.length === 0) return;
    for (const resolve of this.onAllSettled.splice(0)) resolve();
  }
}
