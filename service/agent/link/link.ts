// Keeps an agent connected to whichever controller leads.
import { setTimeout as sleep } from "node:timers/promises";
import { errorOfResponse, ServiceError } from "../../protocol/errors.js";
import { JOIN_PATH, type JoinRequest, type TaskId, type TaskNews } from "../../protocol/messages.js";
import { Connection } from "./connection.js";
import { HeldTasks } from "./held-tasks.js";
import type { Host } from "./host.js";
import { Identity } from "./identity.js";

/** The wait between two tries is random up to this, so that a fleet's agents do not all dial at once. */
const MAX_RETRY_DELAY = 400;
const JOIN_TIMEOUT = 5000;
/**
 * A paused controller accepts a connection and never answers. So an agent that has lost its primary gives each controller
 * this long for as many rounds as a takeover takes, and twice as long in each later round, in case all are merely slow.
 */
const FIRST_DIAL_TIMEOUT = 500;
const QUICK_ROUNDS = 2;
const MAX_DIAL_TIMEOUT = 5000;

export interface LinkOptions {
  /** These are the controllers' URLs, with no slash at the end. */
  servers: readonly string[];
  /** The agent's own token is kept in this folder, which must exist. */
  folder: string;
  /** This is a join token or an administrator's. It is needed until the node has joined. */
  joinToken?: string;
  /** This is told when the link comes up, and once of each new reason why it is down. */
  onChange?(server: string, problem: string | undefined): void;
}

export class Link {
  private readonly options: LinkOptions;
  private readonly host: Host;
  private readonly identity: Identity;
  private readonly tasks = new HeldTasks();
  private readonly problems = new Map<string, string>();
  private connection: Connection | undefined;
  private wasWelcome = false;
  private dialsSinceWelcome = 0;

  constructor(host: Host, options: LinkOptions) {
    this.host = host;
    this.options = options;
    this.identity = new Identity(options.folder);
  }

  /** This is the agent's own token. */
  get token(): string {
    return this.identity.token;
  }

  /** Before `run`, the host must name each task that it has noted and not been told to forget, and `tell` its news. */
  adopt(id: TaskId): void {
    this.tasks.add(id);
  }

  /** The news reaches the primary now or, if the link is down, when it is up again. */
  tell(news: TaskNews): void {
    if (this.tasks.note(news)) this.connection?.send(news);
  }

  /** Resolves when the signal is aborted. Rejects with a ServiceError if the cluster refuses the agent. */
  async run(signal: AbortSignal): Promise<void> {
    const { servers } = this.options;
    signal.addEventListener("abort", () => this.connection?.hangUp("the agent is stopping"));
    for (let turn = 0; !signal.aborted; turn++) {
      const server = servers[turn % servers.length];
      const problem = await this.visit(server, signal);
      if (signal.aborted) return;
      if (problem.status < 500 && problem.code !== "too-many") throw problem;
      if (this.problems.get(server) !== problem.message) this.options.onChange?.(server, problem.message);
      this.problems.set(server, problem.message);
      // Agents' timers run out at different times anyway.
      if (!this.connection?.hasTimedOut) await sleep(Math.random() * MAX_RETRY_DELAY);
    }
  }

  /** An agent whose token is revoked while it runs does not join again by itself. */
  private async visit(server: string, signal: AbortSignal): Promise<ServiceError> {
    const problem = await this.connect(server);
    if (problem.code !== "unauthenticated" || this.wasWelcome) return problem;
    return (await this.join(server)) ?? (signal.aborted ? problem : this.connect(server));
  }

  private connect(server: string): Promise<ServiceError> {
    const { host, identity, tasks } = this;
    const onWelcome = (): void => {
      this.wasWelcome = true;
      this.dialsSinceWelcome = 0;
      this.problems.clear();
      this.options.onChange?.(server, undefined);
    };
    this.connection = new Connection(server, { host, identity, tasks, onWelcome, dialTimeout: this.dialTimeout() });
    this.dialsSinceWelcome++;
    return this.connection.ended;
  }

  private dialTimeout(): number {
    const { length } = this.options.servers;
    if (!this.wasWelcome || length === 1) return MAX_DIAL_TIMEOUT;
    const round = Math.ceil((this.dialsSinceWelcome + 1) / length);
    return Math.min(FIRST_DIAL_TIMEOUT * 2 ** Math.max(0, round - QUICK_ROUNDS), MAX_DIAL_TIMEOUT);
  }

  private async join(server: string): Promise<ServiceError | undefined> {
    const { joinToken } = this.options;
    if (!joinToken)
      return new ServiceError("unauthenticated", "this node has not joined; set FLEETFIT_TOKEN to a join token");
    const request: JoinRequest = { node: this.host.node.id, token: this.identity.token };
    try {
      const response = await fetch(server + JOIN_PATH, {
        method: "POST",
        headers: { authorization: `Bearer ${joinToken}`, "content-type": "application/json" },
        body: JSON.stringify(request),
        signal: AbortSignal.timeout(JOIN_TIMEOUT),
      });
      if (!response.ok) return await errorOfResponse(response);
    } catch (error) {
      return new ServiceError("unavailable", (error as Error).message);
    }
    // The epochs of a former cluster mean nothing in this one.
    this.identity.setEpoch(0);
    return undefined;
  }
}
