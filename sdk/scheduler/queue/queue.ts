// The queue that the live scheduler and a replay share. It is synchronous and has no clock: time is an argument.
//
// A driver tells it what happened (`submit`, `finish`, `cancel`, `addNodes`, `updateNode`, `removeNode`), then calls
// `match(now)`, and calls that again no later than `wakeAt`. `match` changes the fleet and returns, in order:
//   provision    a node has joined the fleet; what is matched to it starts when it is up, `leadMs` later
//   preempt      these replicas have lost their resources: stop them, `finish` each, then `requeue` them in one call
//   match        these replicas hold resources: start them together, not before `job.startAt`, and `finish` each
//   never-fits   these replicas have left the queue
// Every matched replica must be finished exactly once, also one that was preempted or lost.

import { type Fleet, FleetHandle, type FleetState } from "../../handle/index.js";
import { duplicateError } from "../../model/consistency.js";
import { Definition } from "../../model/definition.js";
import type { Placement, Provision } from "../../model/results.js";
import type { Workload } from "../../model/types.js";
import { SchedulingCycle } from "./cycle.js";
import { explainWaits } from "./explain.js";
import { localityWidensAt, waitsForData } from "./next-replicas.js";
import { compareKeys } from "./priority-queue.js";
import { QueuedJob, startOf, withDefaultCores } from "./queued-job.js";
import type { QueuedJobRecord, QueueRecord } from "./records.js";
import { dryRunReplacement, type Replacement, tryReplacement } from "./replacement.js";
import { countBefore } from "./sorted.js";
import { Timers } from "./timers.js";
import type { Decision, EnqueueOptions, Loss, QueueOptions, RequeueOptions, Wait } from "./types.js";
import { noteVolumeDomains } from "./volume-domains.js";
import { dependsOnItself } from "./waiting.js";

/** `T` is whatever the driver wants to find again in `job.data`. The queue owns the fleet: change it only here. */
export class Queue<T> {
  /** This counts how often a node has been changed or removed. It is not saved. */
  nodeChanges = 0;
  /** A driver reads the fleet through this. */
  readonly handle: FleetHandle;
  private readonly fleet: Fleet;
  private readonly options: QueueOptions<T>;
  private readonly cycle: SchedulingCycle<T>;
  private readonly timers = new Timers<T>();
  private sequence = 0;
  private session: FleetState | undefined = undefined;

  constructor(fleet: Fleet, options: QueueOptions<T> = {}) {
    this.fleet = fleet;
    this.handle = new FleetHandle(fleet);
    this.options = options;
    this.cycle = new SchedulingCycle(options);
  }

  /** Time alone will next change what can start at this time, which is Infinity if it never will. */
  get wakeAt(): number {
    const { offerings } = this.cycle;
    return offerings.records.length > 0 ? Math.min(this.timers.nextAt, offerings.endsAt) : this.timers.nextAt;
  }

  /** This many services have capacity kept for successors. */
  get nominationCount(): number {
    return this.cycle.nominations.size;
  }

  toRecord(): QueueRecord {
    const { hint, freedNodes, running, waiting, backfill, nominations, offerings } = this.cycle;
    return {
      sequence: this.sequence,
      hint,
      freedNodes: [...freedNodes],
      lowestPriority: running.lowestPriority,
      departures: waiting.departures,
      backfill: backfill.toRecord(),
      nominations: nominations.toRecords(),
      offerings: offerings.records,
    };
  }

  /** Rebuilds a new queue's indexes from its live jobs and their records. The fleet must be as it was saved with them. */
  restore(
    record: QueueRecord,
    jobs: ReadonlyMap<QueuedJob<T>, QueuedJobRecord>,
    define: (spec: Workload) => Definition,
  ): void {
    const { cycle } = this;
    this.sequence = record.sequence;
    cycle.hint = record.hint;
    cycle.offerings.records = record.offerings;
    cycle.freedNodes = new Set(record.freedNodes);
    cycle.running.lowestPriority = record.lowestPriority;
    cycle.waiting.departures = record.departures;
    for (const [job, { isEligible, equivalenceClass }] of [...jobs].sort(([a], [b]) => compareKeys(a, b))) {
      if (isEligible) cycle.waiting.restore(job, equivalenceClass);
      if (job.timer) this.timers.set(job, job.timer);
      if (job.held > 0) this.restoreRunning(job);
    }
    const byId = new Map([...jobs.keys()].map((job) => [job.id, job]));
    cycle.backfill.restore(record.backfill, byId);
    for (const { workload, ...rest } of record.nominations)
      cycle.nominations.add(byId.get(workload.id) as QueuedJob<T>, { definition: define(workload), ...rest });
  }

  /** Rebuilds what `setAside` returned. */
  restoreAside({ data, submittedAt, startAt }: QueuedJob<T>, variant: Definition): QueuedJob<T> {
    const aside = new QueuedJob(variant, data, { submittedAt, startAt, isService: true });
    aside.held = 1;
    this.restoreRunning(aside);
    return aside;
  }

  private restoreRunning(job: QueuedJob<T>): void {
    this.cycle.running.update(job);
    this.options.quotas?.charge(job, job.held);
    // The loaded fleet has made definitions of its own, but all the replicas of a workload must share one.
    this.handle.update((state) => state.redefine(job.definition));
  }

  /** Says whether something holds resources, or is still stopping, under this id. */
  isTaken(id: string): boolean {
    return this.isHolding(id) || this.handle.read((state) => state.isRunning(id));
  }

  /** Says whether one of the queue's own jobs does. */
  isHolding(id: string): boolean {
    return this.cycle.running.byId.has(id);
  }

  /** `definition` comes from `define`. No other job in the queue may have its id. */
  submit(definition: Definition, data: T, now: number, options: EnqueueOptions = {}): QueuedJob<T> {
    const { startAt = startOf(definition.spec, now), isService = false } = options;
    const job = new QueuedJob(withDefaultCores(definition), data, { submittedAt: now, startAt, isService });
    this.handle.read((state) => {
      if (state.isRunning(definition.id) || this.isHolding(definition.id))
        throw duplicateError("workload id", definition.id, ["id"]);
      if (startAt > now) job.notBefore = startAt - state.longestLeadMs(definition);
    });
    const { replicas } = definition;
    job.waiting = replicas === 1 ? [0] : Array.from({ length: replicas }, (_, index) => replicas - 1 - index);
    this.cycle.nominations.inherit(job);
    this.enqueue(job, now);
    return job;
  }

  match(now: number): Decision<T>[] {
    const { cycle } = this;
    if (cycle.offerings.expire(now)) cycle.retryAll();
    for (let due = this.timers.takeDue(now); due; due = this.timers.takeDue(now)) this.enqueue(due, now);
    const decisions: Decision<T>[] = [];
    while (cycle.hasWork) this.handle.update((state) => cycle.run(state, decisions));
    // Nobody is waiting for what came free, and a job that comes later gets a first try anyway.
    if (cycle.freedNodes.size > 0) cycle.freedNodes.clear();
    return decisions;
  }

  /** A matched replica has ended. Its resources come free, unless it had lost them already. */
  finish(job: QueuedJob<T>, replica: number): void {
    const { cycle } = this;
    this.handle.update((state) => this.release(state, job, replica));
    job.held--;
    if (job.held === 0) {
      job.isStopping = false;
      cycle.running.update(job);
      // A new node no longer pays for this daemon, and so may hold a job that it could not before.
      if (job.definition.spec.daemon) cycle.retryAll();
    }
    this.options.quotas?.charge(job, -1);
    this.options.onChange?.(job);
    cycle.replicasChanged(job);
    if (job.equivalenceClass && dependsOnItself(job)) cycle.waiting.reclassify(job);
  }

  /** Has finished or new replicas wait. The job keeps the place in the order that it first had. */
  requeue(job: QueuedJob<T>, replicas: readonly number[], now: number, options: RequeueOptions = {}): void {
    const { notBefore = now, lostNode = job.lostNode } = options;
    if (job.definition.perNode && replicas.length > 0) job.waiting = [0];
    else if (replicas.length !== 1) job.waiting = [...job.waiting, ...replicas].sort((a, b) => b - a);
    else
      job.waiting.splice(
        countBefore(job.waiting, (replica) => replica > replicas[0]),
        0,
        replicas[0],
      );
    job.notBefore = Math.max(job.notBefore ?? notBefore, notBefore);
    job.lostNode = lostNode;
    this.enqueue(job, now);
  }

  /** Takes the job's waiting replicas out of the queue, and returns them. Those that were matched stay. */
  cancel(job: QueuedJob<T>): number[] {
    this.dequeue(job);
    return job.waiting.splice(0).reverse();
  }

  /** The driver is stopping all the job's matched replicas for good. */
  markStopping(job: QueuedJob<T>): void {
    if (job.held === 0) return;
    job.isStopping = true;
    this.cycle.running.update(job);
    this.options.onChange?.(job);
  }

  /** Gives a job another definition, with the same needs if it holds resources. It must have no replica waiting. */
  redefine(job: QueuedJob<T>, definition: Definition): void {
    job.definition = definition;
    job.locality = "cluster";
    job.restrictedBy = undefined;
    this.handle.update((state) => state.redefine(definition));
    this.options.onChange?.(job);
    for (const holder of this.cycle.backfill.relatedHolders()) this.cycle.dropReservation(holder);
    this.cycle.retryAll();
  }

  /** A replica of a per-node service has ended on this node, which the service should be on again. */
  noteVacated(job: QueuedJob<T>, node: string): void {
    job.vacatedNodes ??= new Set();
    job.vacatedNodes.add(node);
    this.options.onChange?.(job);
  }

  /** The failures of earlier replicas no longer hold the job back. The job must have no replica waiting. */
  forgetFailures(job: QueuedJob<T>): void {
    job.vacatedNodes = undefined;
    if (job.hasArrived) job.notBefore = undefined;
  }

  /**
   * Moves one of a service's matched replicas to a job of its own with this id, and returns that. The replica keeps its
   * resources and its definition, and the service may start another of the same number beside it.
   */
  setAside(job: QueuedJob<T>, replica: number, id: string): QueuedJob<T> {
    const variant = new Definition(job.definition.spec, id);
    this.handle.update((state) => state.reassign(job.id, replica, variant));
    job.held--;
    this.cycle.running.update(job);
    this.options.quotas?.charge(job, -1);
    this.options.onChange?.(job);
    if (job.equivalenceClass) this.cycle.waiting.reclassify(job);
    return this.restoreAside(job, variant);
  }

  /** A replica has been launched, so its volumes exist from now on. */
  launched(job: QueuedJob<T>, placement: Placement): void {
    if (!job.definition.relations?.volumes) return;
    this.handle.read((state) => noteVolumeDomains(state, job, placement));
    this.options.onChange?.(job);
    if (job.equivalenceClass) this.cycle.waiting.reclassify(job);
  }

  /** After a failure, the node's offering is left alone for a while. The driver removes the node. */
  provisionEnded(provision: Provision, hasFailed: boolean, now: number): void {
    const { offerings } = this.cycle;
    this.handle.read((state) =>
      hasFailed ? offerings.launchFailed(state, provision, now) : offerings.launchSucceeded(state, provision),
    );
  }

  /** Says whether these replicas could ever be placed without the offerings that are being left alone. */
  hasAlternative({ definition }: QueuedJob<T>, replicas: readonly number[]): boolean {
    const { emptyFleet, offerings } = this.cycle;
    return this.handle.read((state) => !emptyFleet.refusal(state, definition, replicas, offerings.excluded));
  }

  /**
   * Keeps capacity and quota for the replicas that will replace some of the job's, beside what is kept for it already.
   * If they would not fit, it changes nothing, and returns why.
   */
  nominate(job: QueuedJob<T>, replacement: Replacement): Wait | undefined {
    const result = this.dryRun((state) => dryRunReplacement(state, this.cycle, job, replacement));
    if ("reason" in result) return result;
    if (result.replicas.length > 0) this.cycle.nominations.extend(job, result);
    return undefined;
  }

  /** Returns what `nominate` would, and changes nothing. */
  whyNotReplace(job: QueuedJob<T>, replacement: Replacement): Wait | undefined {
    const result = this.dryRun((state) => dryRunReplacement(state, this.cycle, job, replacement));
    return "reason" in result ? result : undefined;
  }

  /** Returns those of the replacement's nodes that would take no successor, whatever the quota. Changes nothing. */
  nodesRefusing(job: QueuedJob<T>, replacement: Replacement): readonly string[] {
    return this.dryRun((state) => tryReplacement(state, this.cycle, job, replacement).uncovered);
  }

  /** Runs `work`, whose dry runs then bind the nominated capacity once, and not once each. It must change no node. */
  sharingDryRuns(work: () => void): void {
    this.handle.session((state) => {
      this.session = state;
      try {
        work();
      } finally {
        this.session = undefined;
        this.cycle.nominations.unbind();
      }
    });
  }

  /** Returns how many more replicas of a per-node job would be placed now, whatever is nominated. */
  countUncoveredNodes({ definition }: QueuedJob<T>): number {
    this.cycle.nominations.unbind();
    return this.handle.read((state) => state.countUncoveredNodes(definition));
  }

  nominatedReplicas({ id }: QueuedJob<T>): readonly number[] {
    return this.cycle.nominations.replicasOf(id);
  }

  dropNomination(id: string): void {
    const nomination = this.cycle.nominations.delete(id);
    if (nomination) this.cycle.retryAll();
  }

  addNodes(nodes: Parameters<Fleet["addNodes"]>[0]): void {
    const before = this.handle.read((state) => state.nodeCount);
    this.fleet.addNodes(nodes);
    this.handle.read((state) => {
      for (const id of state.lastNodes(state.nodeCount - before)) {
        this.cycle.emptyFleet.follow(state, id);
        this.cycle.nodeOpened(id);
      }
    });
    // A new node may also tell a job which rack its data is in.
    if (this.cycle.waiting.nearData > 0) this.cycle.retryAll();
  }

  /** A node that becomes unreachable loses what ran there. */
  updateNode(id: string, change: Parameters<Fleet["updateNode"]>[1]): Loss<T>[] {
    this.fleet.updateNode(id, change);
    const losses = change.state === "unreachable" ? this.vacate(id) : [];
    this.nodeChanged(id);
    if (Object.keys(change).every((field) => field === "state")) this.cycle.nodeOpened(id);
    else this.cycle.retryAll();
    return losses;
  }

  removeNode(id: string): Loss<T>[] {
    const losses = this.vacate(id);
    this.fleet.removeNode(id);
    this.nodeChanged(id);
    this.cycle.retryAll();
    return losses;
  }

  /** Returns the queue's replicas that hold resources on the node. */
  replicasOn(id: string): Loss<T>[] {
    return this.handle.read((state) => this.cycle.lossesOf(state.replicasOn(id)));
  }

  /** The quotas have been replaced by ones that count no usage yet. */
  quotasChanged(): void {
    const { cycle } = this;
    for (const job of cycle.running.byId.values()) this.options.quotas?.charge(job, job.held);
    cycle.nominations.setQuotaAsideAgain();
    cycle.retryAll();
  }

  /** Says why each of these jobs waits. That costs a visit to every node, once for each class among them. */
  explain(jobs: readonly QueuedJob<T>[], now: number): Wait[] {
    return this.handle.read((state) => explainWaits(state, this.cycle, jobs, now));
  }

  private dryRun<Result>(work: (state: FleetState) => Result): Result {
    const { nominations } = this.cycle;
    if (!this.session) return this.handle.read((state) => nominations.whileBound(state, () => work(state)));
    nominations.bind(this.session);
    return this.handle.read(work);
  }

  private release(state: FleetState, { id }: QueuedJob<T>, replica: number): void {
    const wasRunning = state.release(id, replica, this.cycle.freedNodes);
    if (wasRunning) this.cycle.waiting.departures++;
  }

  /** Releases the queue's replicas that have a task on the node, and returns them by job id. */
  private vacate(id: string): Loss<T>[] {
    return this.handle.update((state) => {
      const losses = this.cycle.lossesOf(state.replicasOn(id));
      for (const { job, replicas } of losses) for (const replica of replicas) this.release(state, job, replica);
      return losses;
    });
  }

  private nodeChanged(id: string): void {
    const { cycle } = this;
    this.nodeChanges++;
    for (const holder of cycle.backfill.holdersOf(id)) cycle.dropReservation(holder);
    cycle.nominations.forgetNode(id);
    this.handle.read((state) => cycle.emptyFleet.follow(state, id));
  }

  /** Makes the job eligible if its time has come, and sets a timer for when time will next change it. */
  private enqueue(job: QueuedJob<T>, now: number): void {
    this.dequeue(job);
    if (job.waiting.length === 0) return;
    if (job.notBefore !== undefined && job.notBefore > now) {
      this.setTimer(job, job.notBefore);
      return;
    }
    if (!job.hasArrived) {
      job.arrival = this.sequence++;
      if (waitsForData(job.definition)) job.locality = "host";
    }
    while (localityWidensAt(job, this.options) <= now) job.locality = job.locality === "host" ? "rack" : "cluster";
    this.cycle.waiting.add(job);
    if (job.locality !== "cluster") this.setTimer(job, localityWidensAt(job, this.options));
  }

  private dequeue(job: QueuedJob<T>): void {
    if (job.equivalenceClass) this.cycle.withdraw(job);
    job.timer = undefined;
    this.options.onChange?.(job);
  }

  private setTimer(job: QueuedJob<T>, time: number): void {
    this.timers.set(job, { time, sequence: this.sequence++ });
  }
}
