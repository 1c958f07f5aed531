// One connection to a controller, from the dial to the hang-up.
import type { Writable } from "node:stream";
import { WebSocket } from "ws";
import manifest from "../../../package.json" with { type: "json" };
import { corkBriefly } from "../../protocol/cork.js";
import { ServiceError } from "../../protocol/errors.js";
import {
  type AgentMessage,
  CONNECT_PATH,
  type ControllerMessage,
  HEARTBEAT_INTERVAL,
} from "../../protocol/messages.js";
import type { HeldTasks } from "./held-tasks.js";
import type { Host } from "./host.js";
import type { Identity } from "./identity.js";
import { OutgoingRead } from "./outgoing-read.js";

/** Heartbeats are counted, and not time, so that a pause of this process is not taken for the controller's silence. */
const MAX_SILENT_HEARTBEATS = 3;

export interface ConnectionParts {
  readonly host: Host;
  readonly identity: Identity;
  readonly tasks: HeldTasks;
  /** The controller must answer the dial within this many milliseconds. */
  readonly dialTimeout: number;
  onWelcome(): void;
}

export class Connection {
  /** This resolves to why the connection has ended. Any code but `unavailable` means that the agent was refused. */
  readonly ended: Promise<ServiceError>;
  /** It has ended because the controller said nothing. */
  hasTimedOut = false;
  private readonly parts: ConnectionParts;
  private readonly socket: WebSocket;
  private readonly reads = new Map<number, OutgoingRead>();
  /** The WebSocket writes to this. */
  private stream: Writable | undefined;
  private isWelcome = false;
  private silentHeartbeats = 0;
  private cause: ServiceError | undefined;

  constructor(server: string, parts: ConnectionParts) {
    const headers = { authorization: `Bearer ${parts.identity.token}` };
    const socket = new WebSocket(server + CONNECT_PATH, { headers, perMessageDeflate: false });
    const dialTimer = setTimeout(() => this.timeOut("it does not answer"), parts.dialTimeout);
    const timer = setInterval(() => this.beat(), HEARTBEAT_INTERVAL);
    this.parts = parts;
    this.socket = socket;
    socket.on("upgrade", (response) => {
      clearTimeout(dialTimer);
      this.stream = response.socket;
    });
    socket.on("message", (data) => this.receive(JSON.parse(String(data))));
    socket.on("error", ({ message }) => this.hangUp(message));
    socket.on("unexpected-response", (_, { statusCode }) => {
      if (statusCode === 401) this.hangUp("the cluster does not know this agent's token", "unauthenticated");
      else this.hangUp(statusCode === 503 ? "there is no primary" : `it answered ${statusCode}`);
    });
    this.ended = new Promise((resolve) => {
      socket.on("close", () => {
        clearTimeout(dialTimer);
        clearInterval(timer);
        for (const read of this.reads.values()) read.cancel();
        resolve(this.cause ?? new ServiceError("unavailable", "it closed the connection"));
      });
    });
  }

  /** What cannot be sent now is dropped. */
  readonly send = (message: AgentMessage): void => {
    if (!this.isWelcome || this.socket.readyState !== WebSocket.OPEN) return;
    if (this.stream) corkBriefly(this.stream);
    this.socket.send(JSON.stringify(message));
  };

  hangUp(message: string, code: ServiceError["code"] = "unavailable"): void {
    this.cause ??= new ServiceError(code, message);
    this.socket.terminate();
  }

  private timeOut(message: string): void {
    this.hasTimedOut = true;
    this.hangUp(message);
  }

  private beat(): void {
    if (!this.stream) return;
    if (++this.silentHeartbeats > MAX_SILENT_HEARTBEATS) this.timeOut("it fell silent");
    else this.send({ type: "heartbeat", usage: this.parts.host.usage?.() });
  }

  private receive(message: ControllerMessage): void {
    const { host, tasks } = this.parts;
    // Frames that had arrived before a hang-up are still delivered, and may be a deposed primary's.
    if (this.cause) return;
    this.silentHeartbeats = 0;
    switch (message.type) {
      case "welcome":
        this.greet(message.epoch);
        break;
      case "refused":
        this.hangUp(message.message, message.code);
        break;
      case "run":
        if (tasks.add(message.id)) host.run(message);
        break;
      case "stop":
        if (tasks.isRunning(message.id)) host.stop(message.id, message.reason);
        break;
      case "command":
        if (tasks.isRunning(message.id)) host.command(message.id, message.key, message.payload);
        break;
      case "forget":
        if (!tasks.isRunning(message.id) && tasks.delete(message.id)) host.forget(message.id);
        break;
      case "read": {
        const read = new OutgoingRead();
        this.reads.set(message.read, read);
        read.pump(message.read, message.request, host, this.send).then(() => this.reads.delete(message.read));
        break;
      }
      case "read-more":
        this.reads.get(message.read)?.allowOneMore();
        break;
      case "read-cancel":
        this.reads.get(message.read)?.cancel();
        break;
    }
  }

  private greet(epoch: number): void {
    const { host, identity, tasks, onWelcome } = this.parts;
    if (epoch < identity.epoch) {
      this.hangUp(`it leads in epoch ${epoch}, but epoch ${identity.epoch} has begun`);
      return;
    }
    identity.setEpoch(epoch);
    this.isWelcome = true;
    this.send({ type: "hello", version: manifest.version, node: host.node, tasks: tasks.ids() });
    for (const news of tasks.news()) this.send(news);
    onWelcome();
  }
}
