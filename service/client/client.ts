import type { Profile } from "../../sdk/model/intent/profile.js";
import type { Explanation } from "../../sdk/model/results.js";
import type { Pool, Workload } from "../../sdk/model/types.js";
import type { Account } from "../../sdk/scheduler/options.js";
import type { JobEvent, KeyValue, QueueEntry, ServiceStatus, TopologyBranch } from "../../sdk/scheduler/results.js";
import type {
  ClusterStatus,
  Job,
  JobSummary,
  NewToken,
  NodeStatus,
  NodeUpdate,
  Token,
  TokenRequest,
  User,
} from "../protocol/api.js";
import { type EventOptions, followEvents } from "./events.js";
import { type Call, type ClientOptions, Transport } from "./transport.js";

const WATCH_TIME = 20_000;

/** The default is the first task of replica 0. */
export interface TaskChoice {
  replica?: number;
  task?: string;
  signal?: AbortSignal;
}

/** Encodes each name that is put into a path. */
function at(parts: TemplateStringsArray, ...names: string[]): string {
  return `/v1/${String.raw(parts, ...names.map(encodeURIComponent))}`;
}

/** Each method is the operation of the same name in the OpenAPI document, and rejects with a ServiceError. */
export class Client {
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
  }

  /** It is safe through a failover, since it sends an idempotency key. Give your own to make a rerun safe too. */
  submitJob<const C extends string>(
    workload: Workload<C>,
    options: { idempotencyKey?: string } = {},
  ): Promise<JobSummary> {
    const headers = { "idempotency-key": options.idempotencyKey ?? crypto.randomUUID() };
    return this.#transport.json("POST", at`jobs`, { body: workload, headers });
  }

  listJobs(query?: { only?: "live" | "ended"; before?: number; limit?: number }): Promise<JobSummary[]> {
    return this.#list("jobs", query);
  }

  getJob(id: string): Promise<Job> {
    return this.#transport.json("GET", at`jobs/${id}`);
  }

  /** Resolves when the job has ended. It has no operation of its own, but watches the key `state`. */
  async waitForJob(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<Job> {
    for (let version = 0; ; ) {
      const state = await this.watchKey(id, "state", { version, signal });
      if (!["queued", "matched", "running"].includes(state.value as string)) return this.getJob(id);
      version = state.version;
    }
  }

  cancelJob(id: string): Promise<Job> {
    return this.#transport.json("DELETE", at`jobs/${id}`);
  }

  getJobNodes(id: string): Promise<{ nodes: string[]; topology: TopologyBranch[] }> {
    return this.#transport.json("GET", at`jobs/${id}/nodes`);
  }

  /** The stream fails if it is cut off, as by a failover. */
  getLog(
    id: string,
    { signal, ...query }: TaskChoice & { follow?: boolean } = {},
  ): Promise<ReadableStream<Uint8Array>> {
    return this.#transport.stream(at`jobs/${id}/logs`, {
      query,
      signal,
      waits: query.follow ? Number.POSITIVE_INFINITY : 0,
    });
  }

  getFile(id: string, path: string, { signal, ...query }: TaskChoice = {}): Promise<ReadableStream<Uint8Array>> {
    return this.#transport.stream(at`jobs/${id}/files/${path === "." ? "" : path}`, { query, signal });
  }

  /** With a version, it waits for a later one, for up to `timeout` milliseconds (default 20,000). */
  watchKey(
    id: string,
    key: string,
    options: { version?: number; timeout?: number; signal?: AbortSignal } = {},
  ): Promise<KeyValue> {
    const { version, timeout = WATCH_TIME, signal } = options;
    return this.#transport.json("GET", at`jobs/${id}/keys/${key}`, {
      query: { version, timeout },
      signal,
      waits: timeout,
    });
  }

  sendCommand(id: string, key: string, payload?: unknown): Promise<{ tasks: number }> {
    return this.#transport.json("POST", at`jobs/${id}/commands`, { body: { key, payload }, isUnsafe: true });
  }

  listQueue(query?: { limit?: number }): Promise<QueueEntry[]> {
    return this.#list("queue", query);
  }

  /** It resumes by itself after a failover, so no event is missed or repeated. */
  followEvents(options: EventOptions = {}): AsyncGenerator<JobEvent> {
    return followEvents(this.#transport, options);
  }

  getStatus(): Promise<ClusterStatus> {
    return this.#transport.json("GET", at`status`);
  }

  explain<const C extends string>(workload: Workload<C>, query?: { limit?: number }): Promise<Explanation> {
    return this.#transport.json("POST", at`explain`, { body: workload, query });
  }

  listServices(): Promise<ServiceStatus[]> {
    return this.#list("services");
  }

  getService(id: string): Promise<ServiceStatus> {
    return this.#transport.json("GET", at`services/${id}`);
  }

  putService<const C extends string>(workload: Workload<C>): Promise<ServiceStatus> {
    return this.#transport.json("PUT", at`services/${workload.id}`, { body: workload });
  }

  deleteService(id: string): Promise<void> {
    return this.#transport.json("DELETE", at`services/${id}`);
  }

  listNodes(): Promise<NodeStatus[]> {
    return this.#list("nodes");
  }

  getNode(id: string): Promise<NodeStatus> {
    return this.#transport.json("GET", at`nodes/${id}`);
  }

  updateNode(id: string, update: NodeUpdate): Promise<NodeStatus> {
    return this.#transport.json("PATCH", at`nodes/${id}`, { body: update });
  }

  resetNode(id: string): Promise<NodeStatus> {
    return this.#transport.json("DELETE", at`nodes/${id}/overrides`);
  }

  drainNode(id: string): Promise<NodeStatus> {
    return this.#transport.json("POST", at`nodes/${id}/drain`);
  }

  removeNode(id: string): Promise<void> {
    return this.#transport.json("DELETE", at`nodes/${id}`);
  }

  listPools(): Promise<Pool[]> {
    return this.#list("pools");
  }

  putPool(pool: Pool): Promise<void> {
    return this.#transport.json("PUT", at`pools/${pool.name}`, { body: pool });
  }

  deletePool(name: string): Promise<void> {
    return this.#transport.json("DELETE", at`pools/${name}`);
  }

  listProfiles(): Promise<Profile[]> {
    return this.#list("profiles");
  }

  putProfile(profile: Profile): Promise<void> {
    return this.#transport.json("PUT", at`profiles/${profile.type}`, { body: profile });
  }

  deleteProfile(type: string): Promise<void> {
    return this.#transport.json("DELETE", at`profiles/${type}`);
  }

  listUsers(): Promise<User[]> {
    return this.#list("users");
  }

  putUser(user: User): Promise<void> {
    return this.#transport.json("PUT", at`users/${user.name}`, { body: user });
  }

  deleteUser(name: string): Promise<void> {
    return this.#transport.json("DELETE", at`users/${name}`);
  }

  listAccounts(): Promise<Account[]> {
    return this.#list("accounts");
  }

  putAccount(account: Account): Promise<void> {
    return this.#transport.json("PUT", at`accounts/${account.name}`, { body: account });
  }

  deleteAccount(name: string): Promise<void> {
    return this.#transport.json("DELETE", at`accounts/${name}`);
  }

  listTokens(): Promise<Token[]> {
    return this.#list("tokens");
  }

  createToken(request: TokenRequest = {}): Promise<NewToken> {
    return this.#transport.json("POST", at`tokens`, { body: request, isUnsafe: true });
  }

  deleteToken(id: string): Promise<void> {
    return this.#transport.json("DELETE", at`tokens/${id}`);
  }

  /** A list comes under the name of its route. */
  async #list<T>(name: string, query?: Call["query"]): Promise<T[]> {
    return (await this.#transport.json<Record<string, T[]>>("GET", at`${name}`, { query }))[name];
  }
}

export function createClient(options: ClientOptions): Client {
  return new Client(options);
}
