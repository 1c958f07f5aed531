import { isIP } from "node:net";
import type { Redis } from "ioredis";
import type { Address } from "./address.js";
import { QueueError } from "./queue-error.js";

const CONNECT_MS = 5000;
const ANSWER_MS = 10_000;
/** Cleaning up waits this long for the server. */
const GRACE_MS = 2000;

const CAUSES: readonly (readonly [RegExp, string])[] = [
  [/^WRONGPASS/, "the user or the password is wrong"],
  [/^NOAUTH/, "it needs a password"],
  [/^ERR DB index/, "it has no database of that number"],
  [/ECONNREFUSED/, "the connection was refused; is it running?"],
  [/ENOTFOUND|EAI_AGAIN/, "there is no host of that name"],
  [/ETIMEDOUT|timed out/, "it does not answer"],
  [/ECONNRESET|EPIPE|Connection is closed|isn't writeable/, "the connection was closed"],
  [/^Protocol error|^Unknown RESP type/, "what answers there is not Redis"],
];

/** These packages are optional peer dependencies, so that only those who use a queue install them. */
async function loadPackages(): Promise<[typeof import("bullmq"), { Redis: typeof Redis }]> {
  try {
    return [await import("bullmq"), await import("ioredis")];
  } catch (error) {
    if (!/MODULE_NOT_FOUND/.test(String((error as NodeJS.ErrnoException).code))) throw error;
    throw new QueueError("a queue needs two more packages; add them beside fleetfit: npm install bullmq@6 ioredis@6");
  }
}

/** One connection to Redis. It never reconnects, so every command is answered or fails within seconds. */
export class Connection {
  readonly bullmq: typeof import("bullmq");
  readonly client: Redis;
  private readonly address: Address;
  /** This keeps the connection's first error, since the commands that then fail say only that it is closed. */
  private cause: unknown;

  private constructor(address: Address, [bullmq, { Redis }]: Awaited<ReturnType<typeof loadPackages>>) {
    const { host, port, username, password, isSecure } = address;
    this.address = address;
    this.bullmq = bullmq;
    this.client = new Redis({
      host,
      port,
      username,
      password,
      tls: isSecure ? { servername: isIP(host) ? undefined : host } : undefined,
      lazyConnect: true,
      retryStrategy: null,
      maxRetriesPerRequest: null,
      enableOfflineQueue: false,
      commandTimeout: ANSWER_MS,
      disconnectTimeout: 100,
    });
    this.client.on("error", (error) => {
      this.cause ??= error;
    });
  }

  /**
   * Connects for as long as `work` lasts. After an abort, `work` has a moment to clean up, and then the signal's reason
   * is thrown.
   */
  static async use<T>(address: Address, signal: AbortSignal, work: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = new Connection(address, await loadPackages());
    const closeSoon = (): void => connection.closeSoon();
    signal.throwIfAborted();
    signal.addEventListener("abort", closeSoon);
    try {
      await connection.open();
      return await work(connection);
    } catch (error) {
      signal.throwIfAborted();
      throw connection.explain(error);
    } finally {
      signal.removeEventListener("abort", closeSoon);
      connection.client.disconnect();
    }
  }

  /** Disconnects after a grace period, which fails any command that is still unanswered. */
  closeSoon(): void {
    setTimeout(() => this.client.disconnect(), GRACE_MS).unref();
  }

  private async open(): Promise<void> {
    const timer = setTimeout(() => this.client.stream?.destroy(new Error("timed out")), CONNECT_MS);
    try {
      await this.client.connect();
      // Given as an option, a database that does not exist would silently become database 0.
      if (this.address.database !== 0) await this.client.select(this.address.database);
    } catch (error) {
      this.cause ??= error;
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Turns an error of the server or the network into a QueueError, and returns any other unchanged. */
  private explain(error: unknown): unknown {
    const cause = this.cause ?? error;
    if (error instanceof QueueError || !(cause instanceof Error) || cause.name === "FleetfitError") return error;
    const known = CAUSES.find(([pattern]) => pattern.test(cause.message))?.[1];
    if (known === undefined && this.cause === undefined && cause.name !== "ReplyError") return error;
    const { shown, password } = this.address;
    // A server may quote the command that it refuses, whole or cut short.
    const [said] = cause.message.split(", with args");
    const words = known ?? (password === undefined ? said : said.replaceAll(password, "***"));
    return new QueueError(`cannot use Redis at ${shown}: ${words.trim()}`);
  }
}
