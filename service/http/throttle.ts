// Limits each caller's requests a second, and the streams that are open.
import type { Caller } from "../controller/access.js";
import { SERVICE_LIMITS } from "../controller/limits.js";
import { ServiceError } from "../protocol/errors.js";

/** All the tokens of one user share an allowance, since a user can make more of them. */
const holderOf = ({ role, name }: Caller): string => `${role} ${name}`;

export class Throttle {
  private readonly maxRate: number;
  private readonly requests = new Map<string, number>();
  private secondStartedAt = 0;
  private readonly streams = new Map<string, number>();
  private allStreams = 0;

  constructor(maxRate: number) {
    this.maxRate = maxRate;
  }

  countRequest(caller: Caller): void {
    const now = performance.now();
    if (now - this.secondStartedAt >= 1000) {
      this.secondStartedAt = now;
      this.requests.clear();
    }
    const count = (this.requests.get(holderOf(caller)) ?? 0) + 1;
    this.requests.set(holderOf(caller), count);
    if (count > this.maxRate)
      throw new ServiceError("too-many", `one caller may make ${this.maxRate} requests a second`);
  }

  /** Returns the function to call when the stream has closed. */
  openStream(caller: Caller): () => void {
    const { streams, streamsPerCaller } = SERVICE_LIMITS;
    const holder = holderOf(caller);
    if ((this.streams.get(holder) ?? 0) >= streamsPerCaller)
      throw new ServiceError("too-many", `one caller may have ${streamsPerCaller} streams open`);
    if (this.allStreams >= streams) throw new ServiceError("too-many", `all callers may have ${streams} streams open`);
    this.count(holder, 1);
    return () => this.count(holder, -1);
  }

  private count(holder: string, change: number): void {
    const count = (this.streams.get(holder) ?? 0) + change;
    this.allStreams += change;
    if (count === 0) this.streams.delete(holder);
    else this.streams.set(holder, count);
  }
}
