import { name } from "../../model/schema-parts.js";
import { parse } from "../../model/validate.js";
import type { Input } from "../core/messages.js";
import type { TaskId } from "../core/records.js";
import type { TaskContext } from "../executor.js";
import { reportSchema } from "../options.js";

/** A call of the executor's `run` that has not settled. */
export interface TaskRun {
  readonly id: TaskId;
  readonly controller: AbortController;
  commandHandlers: readonly ((key: string, payload: unknown) => void)[] | undefined;
}

export interface CoreAccess {
  /** Gives the core an input, and performs the effects. */
  send(input: Input): void;
  hasExited(task: TaskId): boolean;
}

/** Every member is an own property, so that an executor may take the context apart or spread it. */
export class RunContext implements TaskContext {
  /** Making a signal costs as much as placing the task, and Node makes it only when it is first read. */
  static readonly #lazySignal: PropertyDescriptor = {
    enumerable: true,
    get(this: RunContext): AbortSignal {
      return this.#controller.signal;
    },
  };

  declare readonly signal: AbortSignal;
  readonly started: TaskContext["started"];
  readonly setKey: TaskContext["setKey"];
  readonly onCommand: TaskContext["onCommand"];
  readonly report: TaskContext["report"];
  readonly #controller: AbortController;

  constructor(run: TaskRun, core: CoreAccess) {
    const task = run.id;
    this.#controller = run.controller;
    this.started = () => core.send({ type: "task-started", task });
    this.setKey = (key, value) => {
      if (!core.hasExited(task)) core.send({ type: "task-set-key", task, key: parse(name, key, ["key"]), value });
    };
    this.onCommand = (handler) => {
      run.commandHandlers = [...(run.commandHandlers ?? []), handler];
    };
    this.report = (report) => {
      if (core.hasExited(task)) return;
      core.send({ type: "task-reported", task, report: parse(reportSchema, report, ["report"]) });
    };
    Object.defineProperty(this, "signal", RunContext.#lazySignal);
  }
}
