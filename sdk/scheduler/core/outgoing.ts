import { countBefore } from "../queue/sorted.js";
import type { AttemptRecord } from "./records.js";

/** Holds a service's outgoing attempts by replica and then by id, so that a rollout finds its next ones without a pass. */
export class OutgoingAttempts<Attempt extends { readonly record: AttemptRecord }> {
  private readonly sorted: Attempt[] = [];

  get size(): number {
    return this.sorted.length;
  }

  add(attempt: Attempt): void {
    this.sorted.splice(this.positionOf(attempt.record.replica, attempt.record.id), 0, attempt);
  }

  delete(attempt: Attempt): void {
    const position = this.positionOf(attempt.record.replica, attempt.record.id);
    if (this.sorted[position] === attempt) this.sorted.splice(position, 1);
  }

  /** Returns them all, in order of id. */
  all(): Attempt[] {
    return this.sorted.toSorted((a, b) => a.record.id - b.record.id);
  }

  /** An update that overtakes another can leave a replica with several. They are in order of id. */
  of(replica: number): Attempt[] {
    return this.sorted.slice(this.positionOf(replica), this.positionOf(replica + 1));
  }

  /** Yields those of the replicas from `lowest` up, or down to it. Attempts may be deleted meanwhile. */
  *from(lowest: number, isDescending = false): Generator<Attempt> {
    let position = isDescending ? this.size - 1 : this.positionOf(lowest);
    while (this.sorted[position]?.record.replica >= lowest) {
      const { replica } = this.sorted[position].record;
      yield* this.of(replica);
      position = isDescending ? this.positionOf(replica) - 1 : this.positionOf(replica + 1);
    }
  }

  private positionOf(replica: number, id = 0): number {
    return countBefore(this.sorted, ({ record }) => (record.replica - replica || record.id - id) < 0);
  }
}
