// The agent's line to its keeper, which it starts if none runs.
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ServiceError } from "../protocol/errors.js";
import { KEEPER_LOG, KEEPER_SOCKET } from "./data-folder.js";
import { type FromKeeper, onMessage, type ToKeeper, writeMessage } from "./keeper/messages.js";

const RETRY_MS = 20;
/** The keeper takes a moment to see that an agent was killed, so it is asked this many times before it is believed. */
const MAX_BUSY_TRIES = 100;
const MAX_STARTS = 3;

export interface KeeperClientOptions {
  /** This runs `serveKeeper` in a process of its own. */
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  /** `hello` comes first, and again whenever the line has been down. */
  receive(message: FromKeeper): void;
  onLost(): void;
}

export class KeeperClient {
  private readonly options: KeeperClientOptions;
  private socket: Socket | undefined;
  /** This keeper has been started, and has neither answered nor exited. */
  private starting: ChildProcess | undefined;

  constructor(options: KeeperClientOptions) {
    this.options = options;
  }

  /** Returns false if the line is down. */
  send(message: ToKeeper): boolean {
    if (this.socket) writeMessage(this.socket, message);
    return this.socket !== undefined;
  }

  /** Resolves once the keeper has said hello. */
  async attach(signal: AbortSignal): Promise<void> {
    let [busyTries, starts] = [0, 0];
    for (; !signal.aborted; await sleep(RETRY_MS)) {
      const outcome = await this.dial();
      if (outcome === "attached") return;
      if (outcome === "busy" && ++busyTries > MAX_BUSY_TRIES) {
        throw new ServiceError("not-allowed", `another agent uses ${resolve()}; give each a --data folder of its own`);
      }
      if (outcome === "busy" || this.starting) continue;
      if (++starts > MAX_STARTS)
        throw new ServiceError("internal", `the keeper cannot start; see ${resolve(KEEPER_LOG)}`);
      this.start();
    }
  }

  /** The keeper and its tasks go on. */
  detach(): void {
    this.socket?.end();
    this.socket = undefined;
  }

  private dial(): Promise<"attached" | "busy" | "absent"> {
    const { receive, onLost } = this.options;
    const socket = connect(KEEPER_SOCKET);
    return new Promise((settle) => {
      onMessage<FromKeeper>(socket, (message) => {
        if (message.type === "busy") return settle("busy");
        if (message.type === "hello") {
          this.socket = socket;
          this.starting = undefined;
          settle("attached");
        }
        receive(message);
      });
      socket.on("error", () => {});
      socket.on("close", () => {
        settle("absent");
        if (this.socket !== socket) return;
        this.socket = undefined;
        onLost();
      });
    });
  }

  private start(): void {
    const { command, env } = this.options;
    const log = openSync(KEEPER_LOG, "a");
    // In a session of its own, it gets none of the signals that are meant for the agent.
    const child = spawn(command[0], command.slice(1), { env, detached: true, stdio: ["ignore", log, log] });
    closeSync(log);
    this.starting = child;
    const onGone = (): void => {
      if (this.starting === child) this.starting = undefined;
    };
    child.on("exit", onGone).on("error", onGone);
    child.unref();
  }
}
