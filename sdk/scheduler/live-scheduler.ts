// The scheduler's door: each method checks its input, changes the records, and then lets listeners and the queue know.
import type { Timeline } from "../inventory/timeline.js";
import { duplicateError } from "../model/consistency.js";
import { type Definition, define, defineAll } from "../model/definition.js";
import { mapValues } from "../model/dictionary.js";
import { toMilliseconds } from "../model/duration.js";
import { FleetfitError, type Segments } from "../model/errors.js";
import { type Profiles, SHIPPED } from "../model/intent/profiles.js";
import { checkLimit, LIMITS } from "../model/limits.js";
import type { ReplicaRef } from "../model/results.js";
import { name } from "../model/schema-parts.js";
import type { NodeChange, NodeSpec } from "../model/types.js";
import { parse } from "../model/validate.js";
import type { Fleet } from "../planner/fleet/fleet.js";
import { LiveFleet } from "../planner/fleet/live-fleet.js";
import type { SolverState } from "../planner/solver-state.js";
import { Accounts } from "./accounts.js";
import { type Clock, SYSTEM_CLOCK } from "./clock.js";
import { Dispatcher } from "./dispatcher.js";
import { Ledger } from "./ledger.js";
import { Lifecycle } from "./lifecycle.js";
import {
  type SchedulerOptions,
  type SubmitOptions,
  schedulerOptionsSchema,
  submitOptionsSchema,
  type WatchOptions,
  watchOptionsSchema,
} from "./options.js";
import { Outbox } from "./outbox.js";
import { Queue } from "./queue/queue.js";
import type { Wait } from "./queue/types.js";
import { JobRecord } from "./records.js";
import type {
  IntentOutcome,
  JobStatus,
  KeyValue,
  QueueEntry,
  SchedulerStatus,
  ServiceStatus,
  TopologyBranch,
} from "./results.js";
import type { Scheduler, SubmittedJob } from "./scheduler.js";
import { Services } from "./services.js";
import { jobStatus, nodesOf, serviceStatus, topologyOf } from "./views.js";

const DEFAULT_HISTORY = 1000;
const NO_OPTIONS = {};
const ROOT: Segments = [];

class LiveScheduler implements Scheduler {
  readonly #timeline: Timeline<SolverState>;
  readonly #profiles: Profiles;
  readonly #accounts: Accounts | undefined;
  readonly #clock: Clock;
  readonly #queue: Queue<JobRecord>;
  readonly #ledger: Ledger;
  readonly #outbox: Outbox;
  readonly #lifecycle: Lifecycle;
  readonly #dispatcher: Dispatcher;
  readonly #services: Services;
  #isStopped = false;

  constructor(fleet: Fleet, options: SchedulerOptions) {
    const { executor, clock = SYSTEM_CLOCK, accounts, preempt, history = DEFAULT_HISTORY } = options;
    this.#timeline = LiveFleet.timelineOf(fleet);
    this.#profiles = this.#timeline.peek(({ settings }) => settings.profiles ?? SHIPPED).with(options.profiles);
    this.#accounts = accounts && new Accounts(accounts);
    this.#clock = clock;
    const localityDelay = mapValues({ ...options.localityDelay }, toMilliseconds);
    this.#queue = new Queue<JobRecord>(fleet, {
      preempt,
      localityDelay,
      provisions: !!executor.provision,
      quotas: this.#accounts,
    });
    this.#ledger = new Ledger(history, this.#profiles);
    this.#outbox = new Outbox(options.logger);
    this.#lifecycle = new Lifecycle(this.#queue, clock, this.#outbox, (record, exit) => {
      this.#outbox.post(record.resolve, this.#ledger.close(record, exit, clock.now()));
      this.#services.ended(record);
    });
    this.#dispatcher = new Dispatcher(this.#queue, executor, clock, this.#outbox, this.#lifecycle);
    this.#services = new Services(this.#queue, this.#lifecycle, this.#ledger.live, (definition, checked) =>
      this.#enter(definition, checked, true),
    );
  }

  submit(workload: unknown, options?: SubmitOptions): SubmittedJob {
    const checked = this.#checkOptions(options);
    const definition = this.#admit(define(workload, ROOT, this.#profiles), checked, ROOT);
    if (this.#ledger.live.has(definition.id)) throw duplicateError("job id", definition.id, ["id"]);
    const { id, done } = this.#enter(definition, checked, false);
    this.#dispatcher.changed();
    return { id, done };
  }

  cancel(id: string): boolean {
    const record = this.#ledger.live.get(id);
    if (!record) return false;
    this.#services.forget(id);
    this.#lifecycle.cancel(record);
    this.#dispatcher.changed();
    return true;
  }

  reconcile(workloads: unknown, options?: SubmitOptions): ServiceStatus[] {
    const checked = this.#checkOptions(options);
    const definitions = defineAll(workloads, this.#profiles).map((definition, index) => {
      const { id } = definition;
      const isTaken = this.#timeline.peek(({ inventory }) => inventory.running.get(id) !== undefined);
      if (!(this.#ledger.live.get(id)?.job.isService ?? !isTaken))
        throw duplicateError("job id", id, ["workloads", index, "id"]);
      return this.#admit(definition, checked, ["workloads", index]);
    });
    this.#services.declare(definitions, checked);
    this.#dispatcher.dispatch();
    return this.#serviceStatuses();
  }

  status(): SchedulerStatus {
    return {
      jobs: this.#ledger.counts(),
      ...this.#timeline.peek(({ inventory }) => ({
        nodes: inventory.nodes.count,
        utilization: inventory.totals.utilization(),
      })),
      services: this.#serviceStatuses(),
      trials: this.#ledger.trials.status(),
      accounts: this.#accounts?.status() ?? [],
    };
  }

  queue(): QueueEntry[] {
    const waits = this.#waitsOf([...this.#ledger.live.values()]);
    const turn = ({ job }: JobRecord): number => (job.arrival < 0 ? Number.MAX_SAFE_INTEGER : job.arrival);
    return [...waits]
      .sort(([a], [b]) => b.job.priority - a.job.priority || turn(a) - turn(b))
      .map(([{ id, job }, waiting]) => ({
        id,
        priority: job.priority,
        replicas: job.waiting.length,
        submittedAt: job.submittedAt,
        waiting,
      }));
  }

  job(id: string): JobStatus | undefined {
    const record = this.#ledger.find(id);
    return record && jobStatus(record, this.#waitsOf([record]).get(record));
  }

  map(id: string): string[] {
    return nodesOf(this.#ledger.get(id));
  }

  topology(id: string): TopologyBranch[] {
    const nodes = this.map(id);
    return this.#timeline.peek(({ inventory }) => topologyOf(inventory.nodes, nodes));
  }

  async watch(id: string, key: string, options: WatchOptions = NO_OPTIONS): Promise<KeyValue> {
    const { version = 0, timeout } = parse(watchOptionsSchema, options, ["options"]);
    const limit = timeout === undefined ? undefined : toMilliseconds(timeout);
    return this.#ledger.get(id).keys.watch(parse(name, key, ["key"]), version, this.#clock, limit);
  }

  send(id: string, key: string, payload?: unknown): number {
    parse(name, key, ["key"]);
    const attempts = this.#ledger.get(id).liveAttempts();
    const listening = attempts.flatMap(({ tasks }) => tasks).filter(({ handlers, exit }) => handlers && !exit);
    for (const handler of listening.flatMap(({ handlers = [] }) => handlers))
      this.#outbox.post((value) => handler(key, value), payload);
    this.#outbox.flush();
    return listening.length;
  }

  outcomes(): IntentOutcome[] {
    return this.#ledger.outcomes.toArray().map((outcome) => ({ ...outcome }));
  }

  addNodes(nodes: NodeSpec | readonly NodeSpec[]): void {
    this.#queue.addNodes(nodes);
    this.#nodesChanged();
  }

  updateNode(id: string, change: NodeChange): void {
    const losses = this.#queue.updateNode(id, change);
    if (change.state === "unreachable") this.#dispatcher.lose(id, losses, false);
    this.#nodesChanged();
  }

  removeNode(id: string): ReplicaRef[] {
    const losses = this.#queue.removeNode(id);
    this.#dispatcher.lose(id, losses, true);
    this.#nodesChanged();
    return losses.flatMap(({ job, replicas }) => replicas.map((replica) => ({ workload: job.data.id, replica })));
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    this.#services.declare([], NO_OPTIONS);
    for (const record of [...this.#ledger.live.values()]) this.#lifecycle.cancel(record);
    this.#dispatcher.changed();
    return this.#dispatcher.launcher.settled();
  }

  #checkOptions(options: SubmitOptions | undefined): SubmitOptions {
    if (this.#isStopped) throw new FleetfitError("not-allowed", "the scheduler has been stopped; make a new one");
    return options === undefined ? NO_OPTIONS : parse(submitOptionsSchema, options, ["options"]);
  }

  #admit(definition: Definition, { user }: SubmitOptions, at: Segments): Definition {
    const { replicas = 1 } = definition.spec;
    if (replicas !== "all") checkLimit(replicas * definition.tasks.length, LIMITS.replicas, "tasks in one job", at);
    return this.#accounts?.admit(definition, user, at) ?? definition;
  }

  #enter(definition: Definition, options: SubmitOptions, isService: boolean): JobRecord {
    const record = new JobRecord(definition.id, options, (data) =>
      this.#queue.submit(definition, data, this.#clock.now(), { isService }),
    );
    this.#ledger.live.set(record.id, record);
    this.#lifecycle.submitted(record);
    return record;
  }

  #nodesChanged(): void {
    this.#services.coverNodes();
    this.#dispatcher.changed();
  }

  /** Of those that wait. A service that is on every node that takes it is only on the lookout for more. */
  #waitsOf(records: readonly JobRecord[]): Map<JobRecord, Wait> {
    const waiting = records.filter(({ job, hasPlaceholder }) =>
      job.definition.perNode ? hasPlaceholder : job.waiting.length > 0,
    );
    const waits = this.#queue.explain(
      waiting.map(({ job }) => job),
      this.#clock.now(),
    );
    return new Map(waiting.map((record, index) => [record, waits[index]]));
  }

  #serviceStatuses(): ServiceStatus[] {
    const records = this.#services.records();
    const waits = this.#waitsOf(records);
    return records.map((record) => serviceStatus(record, waits.get(record)));
  }
}

/** The scheduler owns the fleet from now on. */
export function createScheduler(fleet: Fleet, options: SchedulerOptions): Scheduler {
  return new LiveScheduler(fleet, parse(schedulerOptionsSchema, options, ["options"]));
}
