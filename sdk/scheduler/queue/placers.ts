// Chooses the options with which the planner is asked to place a job.
import type { FleetState, Placer } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { PlanOptions } from "../../model/options.js";
import type { QueuedJob } from "./queued-job.js";
import type { QueueOptions } from "./types.js";

type Ids = Pick<ReadonlySet<string>, "has">;

/** Knows the jobs that hold resources. Whatever else runs in the fleet is not the queue's to stop. */
export class RunningJobs<T> {
  readonly byId = new Map<string, QueuedJob<T>>();
  /** These are the ids of the jobs that `isStopping`. */
  readonly stopping = new Set<string>();
  /** No job of a lower priority has ever been matched, so a job of this priority has nobody to preempt. */
  lowestPriority: number | undefined = undefined;

  /** Follows a change of the job's `held` or `isStopping`. */
  update(job: QueuedJob<T>): void {
    if (job.held > 0) this.byId.set(job.id, job);
    else this.byId.delete(job.id);
    if (job.isStopping) this.stopping.add(job.id);
    else if (this.stopping.size > 0) this.stopping.delete(job.id);
  }
}

/** One of these serves one transaction. */
export class Placers<T> {
  private readonly state: FleetState;
  private readonly options: QueueOptions<T>;
  private readonly running: RunningJobs<T>;
  private readonly excluded: string[];
  private shared: Placer | undefined = undefined;

  /** `excluded` has the ids of the offerings that must not be used. */
  constructor(state: FleetState, options: QueueOptions<T>, running: RunningJobs<T>, excluded: string[]) {
    this.excluded = excluded;
    this.state = state;
    this.options = options;
    this.running = running;
  }

  /** All the jobs that need no other options share this placer. */
  usual(definition: Definition): Placer {
    this.shared ??= this.create(definition, {});
    return this.shared;
  }

  /** Returns the placers to try in turn, from the one that disturbs least to the one that preempts running jobs. */
  inOrder(definition: Definition, lostNode: string | undefined): Placer[] {
    const { byId, stopping, lowestPriority = Number.POSITIVE_INFINITY } = this.running;
    const preferHotSpares = lostNode !== undefined;
    const placers = preferHotSpares
      ? [
          this.create(definition, { preferHotSpares, exclude: [lostNode, ...this.excluded] }),
          this.create(definition, { preferHotSpares }),
        ]
      : [this.usual(definition)];
    if (!this.options.preempt || definition.priority <= lowestPriority) return placers;
    for (const victims of [stopping, byId]) {
      if (victims.size > 0) placers.push(this.create(definition, { preferHotSpares, preempt: true }, victims));
    }
    return placers;
  }

  private create(definition: Definition, more: PlanOptions, victims: Ids = this.running.byId): Placer {
    const { policy, seed, provisions = false } = this.options;
    const mayEvict = ({ id }: Definition): boolean => victims.has(id);
    return this.state.placer({
      options: { policy, seed, exclude: this.excluded, ...more },
      // The planner would start a daemon of its batch on each new node, though the queue has not matched it.
      batch: definition.spec.daemon ? [] : [definition],
      provisions,
      mayEvict,
    });
  }
}
