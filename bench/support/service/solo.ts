// One controller with no cable in front of it, for the measures of speed and size.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, type IncomingMessage, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Workload } from "../../../sdk/index.js";
import { type Client, createClient } from "../../../service/client/index.js";
import { Daemon, TOKEN } from "./daemon.js";
import { freePort } from "./postgres.js";
import { PATIENCE, until } from "./wait.js";

const connections = new Agent({ keepAlive: true });

/** The benchmark shares its cores with what it measures, and this costs a fraction of what `fetch` does. */
export async function send(method: string, url: string, body?: unknown, headers = {}): Promise<string> {
  const outgoing = request(url, { method, headers, agent: connections }).end(JSON.stringify(body));
  const [response] = (await once(outgoing, "response")) as [IncomingMessage];
  const answer = await text(response);
  if ((response.statusCode as number) >= 300) throw new Error(`${url} answered ${response.statusCode}: ${answer}`);
  return answer;
}

export class Solo {
  readonly folder = mkdtempSync(join(tmpdir(), "fleetfit-solo-"));
  readonly url: string;
  readonly daemon: Daemon;
  readonly client: Client;

  /** Without a database it uses SQLite. */
  static async start(database?: string): Promise<Solo> {
    const solo = new Solo(await freePort(), database ? ["--database", database] : []);
    solo.daemon.run();
    await until("the controller", () => solo.client.getStatus());
    return solo;
  }

  private constructor(port: number, flags: string[]) {
    const args = ["server", "--listen", `127.0.0.1:${port}`, "--max-rate", "1000000", ...flags];
    this.url = `http://127.0.0.1:${port}`;
    this.daemon = new Daemon(this.folder, "controller", args);
    this.client = createClient({ server: this.url, token: TOKEN, patience: PATIENCE });
  }

  /** It sends an idempotency key, as the client and the commands do. */
  submit(workload: Workload): Promise<string> {
    const headers = { authorization: `Bearer ${TOKEN}`, "idempotency-key": workload.id };
    return send("POST", `${this.url}/v1/jobs`, workload, headers);
  }

  async metric(name: string): Promise<number> {
    const page = await send("GET", `${this.url}/metrics`, undefined, { authorization: `Bearer ${TOKEN}` });
    return Number(new RegExp(`^${name} (.+)$`, "m").exec(page)?.[1]);
  }

  async stop(): Promise<void> {
    await this.daemon.kill();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
