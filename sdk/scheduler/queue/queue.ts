// The queue that the live scheduler and a replay share. It is synchronous and has no clock: time is an argument.
//
// A driver tells it what happened (`submit`, `finish`, `cancel`, `addNodes`, `updateNode`, `removeNode`), then calls
// `match(now)`, and calls that again no later than `wakeAt`. `match` changes the fleet and returns, in order:
//   provision    a node has joined the fleet; what is matched to it starts when it is up, `leadMs` later
//   preempt      these replicas have lost their room: stop them, `finish` each, then `requeue` them in one call
//   match        these replicas hold their room: start them together, not before `job.startAt`, and `finish` each
//   never-fits   these replicas have left the queue
// So a replay keeps a heap of ends, and moves `now` to the earliest of the next arrival, the next end and `wakeAt`. It
// scales in with `removeNode`. Every matched replica is finished exactly once, also one that was preempted or lost.

import TinyQueue from "tinyqueue";
import { type Fleet, FleetHandle, type FleetState } from "../../handle/index.js";
import { duplicateError } from "../../model/consistency.js";
import type { Definition } from "../../model/definition.js";
import { waitsForData, whyNoPlace } from "./attempt.js";
import { Job, startOf, withDefaultCores } from "./job.js";
import { Matcher } from "./matcher.js";
import type { Decision, Loss, QueueOptions, RequeueOptions, SubmitOptions, Wait } from "./types.js";
import { dependsOnItself, type Group } from "./waiting.js";

interface Alarm<T> {
  readonly time: number;
  readonly number: number;
  /** Undefined once it is called off. */
  job: Job<T> | undefined;
}

/** `T` is whatever the driver wants to find again in `job.data`. The queue owns the fleet: change it only here. */
export class Queue<T> {
  private readonly fleet: Fleet;
  private readonly handle: FleetHandle;
  private readonly options: QueueOptions<T>;
  private readonly matcher: Matcher<T>;
  private readonly alarms = new TinyQueue<Alarm<T>>([], (a, b) => a.time - b.time || a.number - b.number);
  private serial = 0;

  constructor(fleet: Fleet, options: QueueOptions<T> = {}) {
    this.fleet = fleet;
    this.handle = new FleetHandle(fleet);
    this.options = options;
    this.matcher = new Matcher(options);
  }

  /** When time alone will next change what can start; Infinity if never. */
  get wakeAt(): number {
    while (this.alarms.length > 0 && !this.alarms.peek()?.job?.waiting.length) this.alarms.pop();
    return this.alarms.peek()?.time ?? Number.POSITIVE_INFINITY;
  }

  /** `definition` comes from `define`. No other job in the queue may have its id. */
  submit(definition: Definition, data: T, now: number, { startAt, isService = false }: SubmitOptions = {}): Job<T> {
    const job = new Job(withDefaultCores(definition), data, now, startAt ?? startOf(definition.spec, now), isService);
    this.handle.read((state) => {
      if (state.isRunning(definition.id)) throw duplicateError("workload id", definition.id, ["id"]);
      if (job.startAt > now) job.notBefore = job.startAt - state.longestLeadMs(definition);
    });
    const { replicas } = definition;
    job.waiting = replicas === 1 ? [0] : Array.from({ length: replicas }, (_, index) => replicas - 1 - index);
    this.file(job, now);
    return job;
  }

  match(now: number): Decision<T>[] {
    while (this.wakeAt <= now) this.file(this.alarms.pop()?.job as Job<T>, now);
    const decisions: Decision<T>[] = [];
    while (this.matcher.hasWork) this.handle.update((state) => this.matcher.pass(state, decisions));
    // With nobody waiting for it, what came free is no news to anyone who comes later.
    if (this.matcher.freed.size > 0) this.matcher.freed.clear();
    return decisions;
  }

  /** A matched replica has ended. Its room comes free, unless it had lost that already. */
  finish(job: Job<T>, replica: number): void {
    const { matcher } = this;
    this.handle.update((state) => this.release(state, job.definition.id, replica));
    if (--job.held === 0) {
      matcher.holders.delete(job.definition.id);
      matcher.leaving.delete(job.definition.id);
    }
    this.options.quotas?.charge(job, -1);
    matcher.somethingChanged();
    if (!job.group || !dependsOnItself(job)) return;
    matcher.waiting.delete(job);
    matcher.waiting.add(job);
  }

  /** Has finished or new replicas wait, at the turn that the job first had. */
  requeue(job: Job<T>, replicas: readonly number[], now: number, { notBefore, lostNode }: RequeueOptions = {}): void {
    const all = job.definition.perNode;
    job.waiting = all && replicas.length > 0 ? [0] : [...job.waiting, ...replicas].sort((a, b) => b - a);
    job.notBefore = Math.max(job.notBefore, notBefore ?? now);
    job.lostNode = lostNode ?? job.lostNode;
    this.file(job, now);
  }

  /** Takes the job's waiting replicas out of the queue, and returns them. Those that were matched stay. */
  cancel(job: Job<T>): number[] {
    this.unfile(job);
    return job.waiting.splice(0).reverse();
  }

  /** The job's matched replicas are all being stopped, so their room is the first that preemption takes. */
  markLeaving({ held, definition }: Job<T>): void {
    if (held > 0) this.matcher.leaving.add(definition.id);
  }

  /** Gives a job that has nothing waiting other fields, but the same needs. Returns the replicas that break them. */
  redefine(job: Job<T>, definition: Definition): number[] {
    job.definition = definition;
    job.reach = "cluster";
    this.matcher.reconsiderAll();
    return this.handle.update((state) => state.redefine(definition));
  }

  addNodes(nodes: Parameters<Fleet["addNodes"]>[0]): void {
    const before = this.handle.read((state) => state.nodeCount);
    this.fleet.addNodes(nodes);
    this.handle.read((state) => {
      for (const id of state.lastNodes(state.nodeCount - before)) this.matcher.emptyFleet.follow(state, id);
    });
    this.matcher.reconsiderAll();
  }

  /** A node that becomes unreachable loses what ran there. */
  updateNode(id: string, change: Parameters<Fleet["updateNode"]>[1]): Loss<T>[] {
    this.fleet.updateNode(id, change);
    const losses = change.state === "unreachable" ? this.vacate(id) : [];
    this.nodeChanged(id);
    return losses;
  }

  removeNode(id: string): Loss<T>[] {
    const losses = this.vacate(id);
    this.fleet.removeNode(id);
    this.nodeChanged(id);
    return losses;
  }

  /** Why each of these jobs waits. That costs a visit to every node, once for each kind of job among them. */
  explain(jobs: readonly Job<T>[], now: number): Wait[] {
    const known = new Map<Group<T>, Wait | undefined>();
    return jobs.map((job): Wait => {
      const { group, notBefore, batchSize } = job;
      if (!group) return { reason: job.arrival < 0 ? "start" : "back-off", until: notBefore };
      if ((this.options.quotas?.allowance(job) ?? batchSize) < batchSize) return { reason: "quota" };
      if (!known.has(group))
        known.set(
          group,
          this.handle.read((state) => whyNoPlace(state, job, this.options)),
        );
      const wait = known.get(group);
      if (wait) return wait;
      if (job.reach !== "cluster") return { reason: "locality", until: Math.max(now, this.widensAt(job)) };
      const holder = this.matcher.reservations.holderAheadOf(job);
      return { reason: "behind", ...(holder && { job: holder.definition.id }) };
    });
  }

  private release(state: FleetState, id: string, replica: number): void {
    const wasRunning = state.release(id, replica, this.matcher.freed);
    if (wasRunning) this.matcher.waiting.departures++;
  }

  private vacate(id: string): Loss<T>[] {
    return this.handle.update((state) => {
      const losses = this.matcher.lossesOf(state.replicasOn(id));
      for (const { job, replicas } of losses)
        for (const replica of replicas) this.release(state, job.definition.id, replica);
      return losses;
    });
  }

  private nodeChanged(id: string): void {
    const { matcher } = this;
    for (const holder of matcher.reservations.holdersOf(id)) matcher.unreserve(holder);
    this.handle.read((state) => matcher.emptyFleet.follow(state, id));
    matcher.reconsiderAll();
  }

  /** When it will accept more than its present reach. */
  private widensAt({ reach, submittedAt }: Job<T>): number {
    const { rack = 1000, cluster = Math.max(2000, rack) } = this.options.localityDelay ?? {};
    if (reach === "cluster") return Number.POSITIVE_INFINITY;
    return submittedAt + (reach === "host" ? Math.min(rack, cluster) : cluster);
  }

  /** Puts the job where it belongs at this time: in the line, under an alarm, or both. */
  private file(job: Job<T>, now: number): void {
    this.unfile(job);
    if (job.waiting.length === 0) return;
    let time = job.notBefore;
    if (time <= now) {
      if (job.arrival < 0) {
        job.arrival = this.serial++;
        if (waitsForData(job.definition)) job.reach = "host";
      }
      while (job.reach !== "cluster" && this.widensAt(job) <= now)
        job.reach = job.reach === "host" ? "rack" : "cluster";
      this.matcher.waiting.add(job);
      time = this.widensAt(job);
    }
    if (time === Number.POSITIVE_INFINITY) return;
    const alarm = { time, number: this.serial++, job };
    job.alarm = alarm;
    this.alarms.push(alarm);
  }

  private unfile(job: Job<T>): void {
    if (job.group) this.matcher.withdraw(job);
    if (job.alarm) job.alarm.job = undefined;
    job.alarm = undefined;
  }
}
