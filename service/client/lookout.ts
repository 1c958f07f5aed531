// A paused controller accepts connections and never answers, which for a while looks like a slow answer or a long poll.
// So while a request is unanswered, the controllers are asked for their roles. One that is merely slow is not given up,
// since no other would then lead.
import type { Health } from "../protocol/api.js";

const LOOK_INTERVAL = 500;
const HEALTH_TIMEOUT = 500;

/** Returns undefined if it does not answer. */
export async function roleOf(server: string): Promise<Health["role"] | "unknown" | undefined> {
  try {
    const response = await fetch(`${server}/healthz`, { signal: AbortSignal.timeout(HEALTH_TIMEOUT) });
    const health: Partial<Health> | undefined = await response.json().catch(() => undefined);
    return health?.role ?? "unknown";
  } catch {
    return undefined;
  }
}

export class Lookout {
  private readonly servers: readonly string[];
  /** All the requests to one controller share a look. */
  private readonly looks = new Map<string, Promise<boolean>>();

  constructor(servers: readonly string[]) {
    this.servers = servers;
  }

  /** Calls `giveUp` if this controller is silent while another leads. The result ends the watch. */
  watch(server: string, giveUp: () => void): () => void {
    if (this.servers.length === 1) return () => {};
    let isWatching = true;
    const timer = setInterval(async () => {
      if ((await this.look(server)) && isWatching) giveUp();
    }, LOOK_INTERVAL);
    return () => {
      isWatching = false;
      clearInterval(timer);
    };
  }

  private look(server: string): Promise<boolean> {
    const look = this.looks.get(server) ?? this.isSuperseded(server).finally(() => this.looks.delete(server));
    this.looks.set(server, look);
    return look;
  }

  private async isSuperseded(server: string): Promise<boolean> {
    if (await roleOf(server)) return false;
    const roles = await Promise.all(this.servers.filter((other) => other !== server).map(roleOf));
    return roles.includes("primary");
  }
}
