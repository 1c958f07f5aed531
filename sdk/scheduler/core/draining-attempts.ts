import { countBefore } from "../queue/sorted.js";
import type { Attempt, Job } from "./job.js";

/** Lists the attempts that must leave the draining nodes, by job, so that a step need not visit those nodes. */
export class DrainingAttempts {
  /** Each list is in order of id. An attempt is listed once for each of its draining nodes. */
  readonly byJob = new Map<Job, Attempt[]>();
  private readonly byNode = new Map<string, readonly Attempt[]>();

  /** Replaces the node's attempts. */
  set(node: string, attempts: readonly Attempt[]): void {
    for (const attempt of this.byNode.get(node) ?? []) {
      const listed = this.byJob.get(attempt.job) as Attempt[];
      listed.splice(positionOf(attempt, listed), 1);
      if (listed.length === 0) this.byJob.delete(attempt.job);
    }
    for (const attempt of attempts) {
      const listed = this.byJob.get(attempt.job) ?? [];
      listed.splice(positionOf(attempt, listed), 0, attempt);
      this.byJob.set(attempt.job, listed);
    }
    if (attempts.length > 0) this.byNode.set(node, attempts);
    else this.byNode.delete(node);
  }
}

function positionOf({ record: { id } }: Attempt, listed: readonly Attempt[]): number {
  return countBefore(listed, ({ record }) => record.id < id);
}
