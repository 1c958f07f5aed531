// Builds the parts of the core, and hands each the others that it needs.
import type { Fleet, FleetHandle } from "../../handle/index.js";
import { mapValues } from "../../model/dictionary.js";
import { toMilliseconds } from "../../model/duration.js";
import type { Profiles } from "../../model/intent/profiles.js";
import type { SchedulerOptions } from "../options.js";
import { Queue } from "../queue/queue.js";
import type { QueuedJob } from "../queue/queued-job.js";
import type { Exit } from "../results.js";
import { Accounts } from "./accounts.js";
import { Admission } from "./admission.js";
import { BlockedNodes } from "./blocked-nodes.js";
import { Dispatcher } from "./dispatcher.js";
import { Drains } from "./drains.js";
import type { Job } from "./job.js";
import { JobStore } from "./job-store.js";
import { LaunchedNodes } from "./launched-nodes.js";
import { Launcher } from "./launcher.js";
import { Lifecycle } from "./lifecycle.js";
import { NodeReports } from "./node-reports.js";
import { ChangedRecords, Output } from "./output.js";
import type { Counters, SchedulerState } from "./records.js";
import { Rollouts } from "./rollouts.js";
import { Services } from "./services.js";
import { TaskReports } from "./task-reports.js";
import { outcomeOf, Trials } from "./trials.js";
import { jobStatus } from "./views.js";

const DEFAULT_HISTORY = 1000;

/** These are not part of the state. A restored core must be given the same. */
export interface CoreOptions
  extends Pick<SchedulerOptions, "localityDelay" | "profiles" | "accounts" | "preempt" | "history"> {
  /** The driver can provision nodes. */
  readonly provisions: boolean;
  /** The driver can give nodes back, and a provisioned one is given back after this many idle milliseconds. */
  readonly idleMs?: number;
  /** A job that no known node could hold waits with the reason `no-such-node`, and does not fail. */
  readonly waitsForNodes?: boolean;
  /** The driver will call `takeChanges`. */
  readonly tracksChanges?: boolean;
}

export interface CoreParts {
  readonly handle: FleetHandle;
  readonly profiles: Profiles;
  readonly counters: Counters;
  readonly output: Output;
  readonly accounts: Accounts | undefined;
  readonly queue: Queue<Job>;
  readonly store: JobStore;
  readonly trials: Trials;
  readonly blockedNodes: BlockedNodes;
  readonly lifecycle: Lifecycle;
  readonly admission: Admission;
  readonly launcher: Launcher;
  readonly dispatcher: Dispatcher;
  readonly taskReports: TaskReports;
  readonly nodeReports: NodeReports;
  readonly launchedNodes: LaunchedNodes;
  readonly rollouts: Rollouts;
  readonly drains: Drains;
  readonly services: Services;
  /** The queue has changed these jobs since their records were last taken. */
  readonly changedInQueue: Set<QueuedJob<Job>>;
}

export function buildParts(fleet: Fleet, options: CoreOptions, state: SchedulerState | undefined): CoreParts {
  const { preempt, provisions, waitsForNodes, history = DEFAULT_HISTORY } = options;
  const counters = state?.scheduler[0].counters ?? {
    jobs: 0,
    attempts: 0,
    provisions: 0,
    outcomes: 0,
    events: 0,
    succeeded: 0,
    failed: 0,
    canceled: 0,
  };
  const changes = options.tracksChanges ? new ChangedRecords() : undefined;
  const output = new Output(changes, counters);
  const accounts = options.accounts && new Accounts(options.accounts);
  const localityDelay = mapValues({ ...options.localityDelay }, toMilliseconds);
  const changedInQueue = new Set<QueuedJob<Job>>();
  const onChange = changes && ((job: QueuedJob<Job>) => void changedInQueue.add(job));
  const queue = new Queue<Job>(fleet, {
    preempt,
    localityDelay,
    provisions,
    waitsForNodes,
    quotas: accounts,
    onChange,
  });
  const { handle } = queue;
  const profiles = handle.profiles.with(options.profiles);
  const store = new JobStore(history, counters, changes);
  const trials = new Trials(profiles, history, counters, changes);
  const blockedNodes = new BlockedNodes(output, state?.blockedNodes ?? []);
  const onJobEnd = (job: Job, exit: Exit, now: number): void => {
    const outcome = outcomeOf(job, exit, now);
    if (outcome) trials.add(outcome);
    store.close(job, exit, outcome, now);
    output.emit({ type: "job-ended", status: jobStatus(job), record: job.record, workload: job.definition.spec });
    services.jobEnded(job, now);
  };
  const lifecycle = new Lifecycle({ queue, store, output, onJobEnd });
  const basics = { handle, counters, output, accounts, queue, store, trials, blockedNodes, lifecycle };
  const launchedNodes = new LaunchedNodes(basics, options.idleMs, state?.launchedNodes ?? []);
  const rollouts = new Rollouts(basics);
  const parts = { ...basics, launchedNodes, rollouts };
  const dispatcher = new Dispatcher(parts);
  const services: Services = new Services(parts);
  return {
    ...parts,
    profiles,
    changedInQueue,
    dispatcher,
    services,
    drains: new Drains(parts, state?.drains ?? []),
    admission: new Admission(parts),
    launcher: new Launcher(parts),
    taskReports: new TaskReports(parts),
    nodeReports: new NodeReports({ ...parts, dispatcher }, state?.lostNodes ?? []),
  };
}
