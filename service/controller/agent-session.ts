// The primary's end of one agent's connection. Whatever the agent says can bear only on its own node.
import type { Writable } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { WebSocket } from "ws";
import { show } from "../../sdk/model/errors.js";
import { checkLimit } from "../../sdk/model/limits.js";
import type { NodeSpec, Resources } from "../../sdk/model/types.js";
import { corkBriefly } from "../protocol/cork.js";
import { refusalOf, ServiceError } from "../protocol/errors.js";
import type { AgentMessage, ControllerMessage, TaskNews } from "../protocol/messages.js";
import type { Caller } from "./access.js";
import { parseAgentMessage } from "./agent-messages.js";
import type { DurableScheduler } from "./durable-scheduler.js";
import { IncomingReads } from "./incoming-reads.js";
import type { Journal } from "./journal.js";
import { SERVICE_LIMITS } from "./limits.js";

/** An agent that leaves this much unread is cut off. It is told all that it needs again when it returns. */
const MAX_UNSENT_BYTES = 64 * 2 ** 20;

export interface AgentLine {
  readonly socket: WebSocket;
  /** The WebSocket writes to this. */
  readonly stream: Writable;
}

export interface SessionParts {
  readonly scheduler: DurableScheduler;
  readonly journal: Journal;
  readonly logger: Logger;
  /** Throws if the cluster cannot take the node as it is described. */
  onHello(session: AgentSession, node: NodeSpec, version: string): void;
  onMessage(session: AgentSession): void;
}

export class AgentSession {
  readonly caller: Caller;
  readonly reads = new IncomingReads((message) => this.send(message));
  usage: Resources | undefined;
  private state: "welcomed" | "ready" | "closed" = "welcomed";
  private readonly socket: WebSocket;
  private readonly stream: Writable;
  private readonly parts: SessionParts;

  constructor({ socket, stream }: AgentLine, caller: Caller, parts: SessionParts) {
    this.socket = socket;
    this.stream = stream;
    this.caller = caller;
    this.parts = parts;
    socket.on("message", (frame) => parts.journal.guard(() => this.receive(String(frame))));
    socket.on("error", () => this.close()).on("close", () => this.close());
  }

  get node(): string {
    return this.caller.name;
  }

  /** The agent has said what it runs, and is still connected. */
  get isReady(): boolean {
    return this.state === "ready";
  }

  send(message: ControllerMessage): void {
    if (this.socket.bufferedAmount > MAX_UNSENT_BYTES) this.close();
    if (this.state === "closed") return;
    corkBriefly(this.stream);
    this.socket.send(JSON.stringify(message));
  }

  /** The agent gives up after a refusal. Without one, it connects again. */
  close(refusal?: ServiceError): void {
    if (this.state === "closed") return;
    if (refusal) this.send({ type: "refused", code: refusal.code, message: refusal.message });
    this.state = "closed";
    this.reads.failAll(new ServiceError("unavailable", `the node ${show(this.node)} has disconnected`));
    if (refusal) this.socket.close();
    else this.socket.terminate();
  }

  private receive(frame: string): void {
    if (this.state === "closed") return;
    try {
      const message = parseAgentMessage(frame);
      if (message?.type === "hello") this.greet(message);
      else if (message && this.isReady) this.dispatch(message);
    } catch (error) {
      const refusal = refusalOf(error);
      if (!refusal) throw error;
      this.parts.logger.warn({ node: this.node, problem: refusal.message }, "refused an agent's message");
      // A task chooses its own keys and reports, and a bad one must not cut its node off.
      if (!this.isReady) this.close(refusal);
    }
    if (this.isReady) this.parts.onMessage(this);
  }

  private greet({ node, version, tasks }: Extract<AgentMessage, { type: "hello" }>): void {
    if (node.id !== this.node || node.count !== undefined) {
      const advice = "give a node of another id a data folder of its own";
      throw new ServiceError("not-allowed", `this agent's token is for the one node ${show(this.node)}; ${advice}`);
    }
    this.parts.onHello(this, node, version);
    this.state = "ready";
    this.parts.scheduler.send({ type: "node-reported", node: this.node, tasks });
  }

  private dispatch(message: Exclude<AgentMessage, { type: "hello" }>): void {
    if (message.type === "heartbeat") this.usage = message.usage;
    else if ("read" in message) this.reads.receive(message);
    else this.takeNews(message);
  }

  private takeNews(news: TaskNews): void {
    const { scheduler, journal } = this.parts;
    const { id: task } = news;
    const live = scheduler.core.read.liveTask(task);
    if (news.type === "ended") {
      journal.afterCommit(() => this.send({ type: "forget", id: task }));
      scheduler.send({ type: "task-ended", task, node: this.node, result: news.result });
    } else if (live?.node !== this.node) {
      // The task is stale, and has been told to stop.
    } else if (news.type === "started") {
      scheduler.send({ type: "task-started", task });
    } else if (news.type === "report") {
      scheduler.send({ type: "task-reported", task, report: news.report });
    } else {
      const { key, value } = news;
      checkLimit(key.length + JSON.stringify(value).length, SERVICE_LIMITS.keyBytes, "bytes in one status key");
      // An agent repeats its keys when it connects again, which is no change.
      const isKnown = isDeepStrictEqual(scheduler.core.read.key(live.job.record.id, key).value, value);
      if (!isKnown) scheduler.send({ type: "task-set-key", task, key, value });
    }
  }
}
