// Decides when a silent node is lost. Only the heartbeats count during which this process could have heard the node.
import { HEARTBEAT_INTERVAL } from "../protocol/messages.js";
import type { Backlog } from "./backlog.js";

/** A longer time between two heartbeats means that this process has stalled. */
const MAX_INTERVAL = 1.5 * HEARTBEAT_INTERVAL;
/** A process that stays behind for longer than this counts its heartbeats all the same, or it would never lose a node. */
const MAX_UNCOUNTED = 120_000;

export class Silences {
  private readonly timeout: number;
  private readonly backlog: Backlog;
  /** This has each node that is not lost. */
  private readonly missedHeartbeats = new Map<string, number>();
  private lastBeatAt: number;
  private lastKeptUpAt: number;

  /** Times are on the monotonic clock, so a step of the date loses no node. */
  constructor(timeout: number, backlog: Backlog, now: number) {
    this.timeout = timeout;
    this.backlog = backlog;
    this.lastKeptUpAt = now;
    this.lastBeatAt = now;
  }

  heard(node: string): void {
    this.missedHeartbeats.set(node, 0);
  }

  forget(node: string): void {
    this.missedHeartbeats.delete(node);
  }

  /** Returns the nodes that are lost from now on, or undefined if this heartbeat does not count. */
  beat(now: number): string[] | undefined {
    const isOnTime = now - this.lastBeatAt <= MAX_INTERVAL;
    this.lastBeatAt = now;
    if (this.backlog.takeWasEmpty() && isOnTime) this.lastKeptUpAt = now;
    else if (now - this.lastKeptUpAt <= MAX_UNCOUNTED) return undefined;
    const lost: string[] = [];
    for (const [node, missed] of this.missedHeartbeats) {
      if (missed * HEARTBEAT_INTERVAL < this.timeout) this.missedHeartbeats.set(node, missed + 1);
      else lost.push(node);
    }
    for (const node of lost) this.forget(node);
    return lost;
  }
}
