// Sends a request to whichever controller answers, and repeats it through a failover.
import { show } from "../../sdk/model/errors.js";
import { errorOfResponse, ServiceError } from "../protocol/errors.js";
import { Lookout } from "./lookout.js";

const RETRY_DELAY = 200;
/** This is for a controller that never answers, when no other is known to lead. */
const ANSWER_TIMEOUT = 10_000;
const DEFAULT_PATIENCE = 10_000;

export interface ClientOptions {
  /** These are the controllers' URLs. Any one is enough while it is up. */
  server: string | readonly string[];
  token: string;
  /** A request is repeated for this many milliseconds after it first finds no primary, or gets 429. Default: 10,000. */
  patience?: number;
}

export interface Call {
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  body?: unknown;
  signal?: AbortSignal;
  /** The controller may take this much longer than usual to answer. */
  waits?: number;
  /** To repeat it could do it twice, so it is repeated only if it cannot have arrived. */
  isUnsafe?: boolean;
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

function baseOf(server: string): string {
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/\/+$/, "");
  throw new ServiceError(
    "invalid-value",
    `${show(server)} is not a controller's URL, such as http://127.0.0.1:7070`,
    "server",
  );
}

export class Transport {
  private readonly servers: readonly string[];
  private readonly token: string;
  private readonly patience: number;
  private readonly lookout: Lookout;
  private turn = 0;

  constructor({ server, token, patience = DEFAULT_PATIENCE }: ClientOptions) {
    this.servers = [server].flat().map(baseOf);
    if (this.servers.length === 0) throw new ServiceError("invalid-value", "name at least one controller", "server");
    // The error that `fetch` would give quotes the token.
    if (!/^[!-~]+$/.test(token ?? ""))
      throw new ServiceError("invalid-value", "a token is ASCII, with no spaces", "token");
    this.token = token;
    this.patience = patience;
    this.lookout = new Lookout(this.servers);
  }

  async json<T>(method: string, path: string, call: Call = {}): Promise<T> {
    return this.send(
      method,
      path,
      call,
      (response) => (response.status === 204 ? undefined : response.json()) as Promise<T>,
    );
  }

  stream(path: string, call: Call): Promise<ReadableStream<Uint8Array>> {
    return this.send("GET", path, call, async ({ body }) => body as ReadableStream<Uint8Array>);
  }

  private async send<T>(
    method: string,
    path: string,
    call: Call,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    let giveUpAt: number | undefined;
    for (let tries = 1; ; tries++) {
      const { turn } = this;
      const server = this.servers[turn % this.servers.length];
      let problem: ServiceError;
      let mayHaveArrived: boolean;
      try {
        return await this.sendOnce({ method, server, path }, call, read);
      } catch (error) {
        call.signal?.throwIfAborted();
        const { message, cause } = error as Error & { cause?: { code?: string; message?: string } };
        const why = cause?.message || cause?.code || message;
        problem =
          error instanceof ServiceError ? error : new ServiceError("unavailable", `cannot reach ${server}: ${why}`);
        mayHaveArrived = problem.code !== "too-many" && cause?.code !== "ECONNREFUSED";
      }
      giveUpAt ??= performance.now() + this.patience;
      const mayPass = problem.code === "unavailable" || problem.code === "too-many";
      const isLate = performance.now() >= giveUpAt && tries >= this.servers.length;
      if (!mayPass || isLate || (call.isUnsafe && mayHaveArrived)) throw problem;
      this.turn = turn + 1;
      await sleep(RETRY_DELAY);
    }
  }

  private async sendOnce<T>(
    { method, server, path }: { method: string; server: string; path: string },
    call: Call,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    const { query = {}, headers, body, signal, waits = 0 } = call;
    const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
    const url = server + path;
    const timeout = new AbortController();
    const giveUp = (): void => timeout.abort(new Error("it does not answer"));
    const timer = Number.isFinite(waits) ? setTimeout(giveUp, ANSWER_TIMEOUT + waits) : undefined;
    const stopWatching = this.lookout.watch(server, giveUp);
    try {
      const response = await fetch(given.length > 0 ? `${url}?${new URLSearchParams(given)}` : url, {
        method,
        headers: { authorization: `Bearer ${this.token}`, "content-type": "application/json", ...headers },
        body: JSON.stringify(body),
        signal: signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal,
      });
      if (!response.ok) throw await errorOfResponse(response);
      return await read(response);
    } finally {
      clearTimeout(timer);
      stopWatching();
    }
  }
}
