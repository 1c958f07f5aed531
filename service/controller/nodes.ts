// The cluster's nodes: who may join, who is connected, and who has fallen silent.
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { FleetfitError, show } from "../../sdk/model/errors.js";
import type { NodeView } from "../../sdk/model/results.js";
import type { NodeSpec } from "../../sdk/model/types.js";
import type { NodeStatus, NodeUpdate } from "../protocol/api.js";
import { ServiceError } from "../protocol/errors.js";
import {
  type ControllerMessage,
  HEARTBEAT_INTERVAL,
  type JoinRequest,
  type ReadRequest,
} from "../protocol/messages.js";
import type { RecordRow } from "../store/tables.js";
import type { Access, Caller } from "./access.js";
import { type AgentLine, AgentSession, type SessionParts } from "./agent-session.js";
import type { Backlog } from "./backlog.js";
import type { DurableScheduler } from "./durable-scheduler.js";
import type { Journal } from "./journal.js";
import { changeBetween, descriptionOf, type NodeSettings, overridden } from "./node-settings.js";
import { Settings } from "./settings.js";
import { Silences } from "./silences.js";

export interface NodesParts {
  readonly scheduler: DurableScheduler;
  readonly access: Access;
  readonly journal: Journal;
  readonly logger: Logger;
  readonly backlog: Backlog;
  readonly epoch: number;
  /** A node that is silent for this many milliseconds is lost. */
  readonly nodeTimeout: number;
}

export class Nodes {
  private readonly parts: NodesParts;
  private readonly sessionParts: SessionParts;
  private readonly settings: Settings<NodeSettings>;
  private readonly sessions = new Map<string, AgentSession>();
  /** Every term counts from 0. */
  private readonly silences: Silences;
  private isBehind = false;

  constructor(stored: readonly RecordRow[], parts: NodesParts) {
    const { journal } = parts;
    this.parts = parts;
    this.sessionParts = {
      ...parts,
      onHello: (session, node, version) => this.admit(session, node, version),
      onMessage: ({ node }) => this.silences.heard(node),
    };
    this.settings = new Settings("nodes", stored, journal);
    this.silences = new Silences(parts.nodeTimeout, parts.backlog, performance.now());
    for (const node of this.settings.keys()) this.silences.heard(node);
    const timer = setInterval(() => journal.guard(() => this.beat()), HEARTBEAT_INTERVAL);
    journal.signal.addEventListener("abort", () => {
      clearInterval(timer);
      for (const session of this.sessions.values()) session.close();
    });
  }

  /** A join token cannot take the place of a node. An administrator's can, if that node is not connected. */
  join(caller: Caller, { node, token }: JoinRequest): void {
    const { access } = this.parts;
    const known = access.secretOfNode(node, token);
    if (known === "same") return;
    if (this.isConnected(node) || (known === "other" && caller.role !== "administrator")) {
      const advice = "give this node another id, or have an administrator remove that one";
      throw new ServiceError("duplicate-id", `another agent has joined as ${show(node)}; ${advice}`, "node");
    }
    access.setSecretOfNode(node, token);
    // The former agent may have started tasks that it never confirmed, and this one must not start them again.
    if (this.settings.get(node)) this.lose(node);
  }

  connect(line: AgentLine, caller: Caller): void {
    const session = new AgentSession(line, caller, this.sessionParts);
    this.sessions.get(session.node)?.close();
    this.sessions.set(session.node, session);
    session.send({ type: "welcome", epoch: this.parts.epoch });
  }

  isConnected(node: string): boolean {
    return this.sessions.get(node)?.isReady ?? false;
  }

  send(node: string, message: ControllerMessage): void {
    if (this.isConnected(node)) this.sessions.get(node)?.send(message);
  }

  read(node: string, request: ReadRequest, signal: AbortSignal): Promise<AsyncIterable<Buffer>> {
    const session = this.sessions.get(node);
    if (session?.isReady) return session.reads.open(request, signal);
    if (!this.settings.get(node)) throw new ServiceError("not-found", `its node ${show(node)} has been removed`);
    throw new ServiceError("unavailable", `its node ${show(node)} is not connected`);
  }

  list(): NodeStatus[] {
    return this.parts.scheduler.core.fleet.nodes().map((view) => this.statusOf(view));
  }

  get(node: string): NodeStatus {
    this.settingsOf(node);
    return this.statusOf(this.parts.scheduler.core.fleet.nodes().find(({ id }) => id === node) as NodeView);
  }

  update(node: string, { state, ...overrides }: NodeUpdate): void {
    const before = this.settingsOf(node);
    this.change(before, { ...before, overrides: overridden(before.overrides, overrides) });
    if (state) this.parts.scheduler.send({ type: "update-node", node, change: { state } });
  }

  drain(node: string): void {
    this.settingsOf(node);
    this.parts.scheduler.send({ type: "drain", node });
  }

  dropOverrides(node: string): void {
    const before = this.settingsOf(node);
    this.change(before, { ...before, overrides: {} });
  }

  /** Its tasks are lost, and its token is revoked. */
  remove(node: string): void {
    const { access, scheduler } = this.parts;
    // A node that has joined but was never admitted has only its token.
    if (access.secretOfNode(node, "") === "none") this.settingsOf(node);
    const tasks = this.settings.get(node) && scheduler.core.read.tasksOn(node);
    if (tasks) scheduler.send({ type: "remove-node", node });
    for (const id of tasks ?? [])
      this.parts.journal.afterCommit(() => this.send(node, { type: "stop", id, reason: "lost" }));
    this.settings.set(node, undefined);
    access.setSecretOfNode(node, undefined);
    this.dismissRevoked();
  }

  /** Hangs up on the agents whose tokens are gone. */
  dismissRevoked(): void {
    const { access, journal } = this.parts;
    for (const session of this.sessions.values()) {
      if (access.isValid(session.caller)) continue;
      journal.afterCommit(() => {
        session.close(new ServiceError("unauthenticated", "this node's token has been revoked"));
        if (this.sessions.get(session.node) === session) this.sessions.delete(session.node);
      });
    }
  }

  private admit(session: AgentSession, { id: node, state, ...reported }: NodeSpec, version: string): void {
    const { access, scheduler, logger } = this.parts;
    if (!access.isValid(session.caller))
      throw new ServiceError("unauthenticated", "this node's token has been revoked");
    const before = this.settings.get(node);
    const settings = { node, version, reported, overrides: before?.overrides ?? {} };
    if (before) {
      this.change(before, settings);
    } else {
      scheduler.send({ type: "add-nodes", nodes: { id: node, state, ...descriptionOf(settings) } });
      this.settings.set(node, settings);
    }
    logger.info({ node, version }, "a node has connected");
  }

  private change(before: NodeSettings, after: NodeSettings): void {
    if (isDeepStrictEqual(before, after)) return;
    this.parts.scheduler.send({ type: "update-node", node: after.node, change: changeBetween(before, after) });
    this.settings.set(after.node, after);
  }

  private beat(): void {
    for (const session of this.sessions.values()) session.send({ type: "heartbeat" });
    const lost = this.silences.beat(performance.now());
    if (!lost && !this.isBehind) this.parts.logger.warn("this controller is behind, and does not count nodes' silence");
    this.isBehind = !lost;
    for (const node of lost ?? []) this.lose(node);
  }

  private lose(node: string): void {
    this.silences.forget(node);
    if (!this.settings.get(node)) return;
    this.parts.logger.warn({ node }, "a node is lost");
    // It must say what it runs before it is believed again.
    this.sessions.get(node)?.close();
    this.parts.scheduler.send({ type: "node-lost", node });
  }

  private settingsOf(node: string): NodeSettings {
    const settings = this.settings.get(node);
    if (!settings) throw new FleetfitError("unknown-node", `there is no node ${show(node)}`);
    return settings;
  }

  private statusOf(view: NodeView): NodeStatus {
    const { version, overrides } = this.settingsOf(view.id);
    const connected = this.isConnected(view.id);
    return { ...view, connected, version, usage: connected ? this.sessions.get(view.id)?.usage : undefined, overrides };
  }
}
