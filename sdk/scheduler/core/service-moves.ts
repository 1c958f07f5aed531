// Takes the next steps of drains and rollouts before each cycle, and keeps note of why a service can take none.
import type { Queue } from "../queue/queue.js";
import type { Wait } from "../queue/types.js";
import type { Drains } from "./drains.js";
import type { Job } from "./job.js";
import type { JobStore } from "./job-store.js";
import type { Rollouts } from "./rollouts.js";
import type { Services } from "./services.js";

export interface ServiceMovesParts {
  readonly queue: Queue<Job>;
  readonly store: JobStore;
  readonly services: Services;
  readonly rollouts: Rollouts;
  readonly drains: Drains;
}

export class ServiceMoves {
  private readonly parts: ServiceMovesParts;
  private stalled: readonly Job[];

  /** The services must have been restored by now. */
  constructor(parts: ServiceMovesParts) {
    this.parts = parts;
    this.stalled = [...parts.store.live.values()].filter(({ record }) => record.stalledBy);
  }

  /** While this holds, the start of a task may allow the next step. */
  get areUnderWay(): boolean {
    return this.parts.rollouts.isUnderWay || this.parts.drains.isUnderWay;
  }

  advance(now: number): void {
    if (!this.areUnderWay && this.stalled.length === 0) return;
    const { queue, store, services, rollouts, drains } = this.parts;
    const stalls = new Map<Job, Wait>();
    queue.sharingDryRuns(() => {
      if (drains.isUnderWay) drains.advance(services, stalls, now);
      rollouts.advance(stalls, now);
    });
    for (const job of new Set([...this.stalled, ...stalls.keys()])) {
      if (job.hasEnded) continue;
      job.record.stalledBy = stalls.get(job);
      store.jobChanged(job);
    }
    this.stalled = [...stalls.keys()];
  }
}
