// Goes down the line, and tries only the groups that something has happened for.
import { EmptyFleet, type FleetState, type Placed, type Placer } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { PlanOptions } from "../../model/options.js";
import type { ReplicaRef } from "../../model/results.js";
import { awaitsStoppingReplica, nextReplicas } from "./attempt.js";
import type { Job } from "./job.js";
import { type Amounts, precedes, type Turn } from "./line.js";
import { Reservations, type Surroundings } from "./reservations.js";
import { EVERY_GROUP, NEEDS_ANY_CHANGE, NOTHING_HAPPENED, needOf, roomOn, SOMETHING_CHANGED } from "./room.js";
import type { Decision, Loss, QueueOptions } from "./types.js";
import { dependsOnItself, type Group, Waiting } from "./waiting.js";

type Ids = Pick<ReadonlySet<string>, "has">;

export class Matcher<T> implements Surroundings {
  readonly waiting = new Waiting<T>();
  readonly reservations = new Reservations(this.waiting);
  readonly emptyFleet: EmptyFleet;
  /** The jobs that hold room, by id. */
  readonly holders = new Map<string, Job<T>>();
  /** Those of them that are being stopped for good. */
  readonly leaving = new Set<string>();
  /** Since the last pass. A group that failed then can fit now only by using one of these nodes. */
  freed = new Set<string>();
  /** The room that every group is offered in the next pass, whatever has come free. */
  private news = NOTHING_HAPPENED;
  private readonly options: QueueOptions<T>;
  private lowestPriority = Number.POSITIVE_INFINITY;
  /** The jobs of the present pass share this placer, unless they need other options. */
  private placer: Placer | undefined;

  constructor(options: QueueOptions<T>) {
    this.options = options;
    this.emptyFleet = new EmptyFleet({ provisions: options.provisions ?? false });
  }

  /** Whether a pass could start anything. */
  get hasWork(): boolean {
    return this.waiting.line.first(this.freed.size > 0 ? EVERY_GROUP : this.news) !== undefined;
  }

  ends(id: string): boolean {
    return this.holders.get(id)?.isService === false;
  }

  somethingChanged(): void {
    if (this.news === NOTHING_HAPPENED) this.news = SOMETHING_CHANGED;
  }

  reconsiderAll(): void {
    this.news = EVERY_GROUP;
    this.waiting.forgive();
  }

  /** Takes the job out of the line, and gives others what it had reserved. */
  withdraw(job: Job<T>): void {
    this.waiting.delete(job);
    this.unreserve(job);
    this.unclaim(job);
  }

  unreserve(job: Job<T>): void {
    const places = this.reservations.cancel(job);
    if (!places) return;
    for (const { node } of places) this.freed.add(node);
    this.unclaim(job);
  }

  /** By job; those of other workloads are left out. */
  lossesOf(replicas: readonly ReplicaRef[]): Loss<T>[] {
    const byJob = new Map<Job<T>, Set<number>>();
    for (const { workload, replica } of replicas) {
      const job = this.holders.get(workload);
      if (job) byJob.set(job, (byJob.get(job) ?? new Set<number>()).add(replica));
    }
    return [...byJob].map(([job, numbers]) => ({ job, replicas: [...numbers] }));
  }

  /** Once down the line. */
  pass(state: FleetState, decisions: Decision<T>[]): void {
    const { line } = this.waiting;
    const { news } = this;
    this.news = NOTHING_HAPPENED;
    this.placer = undefined;
    const roomBehind = (turn: Turn | undefined): Amounts => {
      if (news === EVERY_GROUP || this.freed.size === 0) return news;
      const priority = this.options.preempt ? line.first(EVERY_GROUP, turn)?.priority : undefined;
      return roomOn(state, this.freed, priority);
    };
    let room = roomBehind(undefined);
    let [staleFor, measured] = [0, this.freed.size];
    const opened: string[] = [];
    for (let entry = line.first(room); entry; entry = line.first(room, entry)) {
      const group = entry.value;
      this.reservations.enforce(state, group.head, this);
      this.serve(state, group, decisions, opened);
      // Measuring costs a little for each node, so after a wave of departures it is done only now and then.
      if (8 * ++staleFor < measured && this.freed.size === measured) continue;
      room = roomBehind(entry);
      [staleFor, measured] = [0, this.freed.size];
    }
    this.reservations.lift();
    this.freed = new Set(opened);
  }

  /** Places as much of the group's first job as fits. `opened` gets the nodes where that makes room for others. */
  private serve(state: FleetState, group: Group<T>, decisions: Decision<T>[], opened: string[]): void {
    const job = group.head;
    do {
      const allowance = this.options.quotas?.allowance(job) ?? Number.POSITIVE_INFINITY;
      const result = allowance >= job.batchSize ? this.place(state, job, allowance) : undefined;
      if (!result) {
        if (allowance >= job.batchSize) this.refuse(state, group, decisions);
        else this.park(group);
        return;
      }
      for (const { node } of [...result.provisions, ...result.evictions]) {
        opened.push(node);
        this.freed.add(node);
      }
      this.record(state, result, job, decisions);
    } while (job.group === group);
  }

  /** The ways to ask for the job, gentlest first. */
  private placersFor(state: FleetState, job: Job<T>): Placer[] {
    const { lostNode, priority } = job;
    const preferHotSpares = lostNode !== undefined;
    const placers = preferHotSpares
      ? [{ exclude: [lostNode] }, {}].map((more) => this.newPlacer(state, job, { preferHotSpares, ...more }))
      : [this.usualPlacer(state, job)];
    if (!this.options.preempt || priority <= this.lowestPriority) return placers;
    for (const evictable of [this.leaving, this.holders]) {
      if (evictable.size > 0) placers.push(this.newPlacer(state, job, { preferHotSpares, preempt: true }, evictable));
    }
    return placers;
  }

  private place(state: FleetState, job: Job<T>, limit: number): Placed | undefined {
    if (awaitsStoppingReplica(state, job)) return undefined;
    const replicas = nextReplicas(job, limit);
    for (const placer of this.placersFor(state, job)) {
      const result = placer.place(job.definition, replicas, { locality: job.reach, limit });
      if (result) return result;
    }
    return undefined;
  }

  private record(state: FleetState, result: Placed, job: Job<T>, decisions: Decision<T>[]): void {
    const { placements, provisions, evictions, placed } = result;
    for (const provision of provisions) {
      this.emptyFleet.follow(state, provision.node);
      decisions.push({ kind: "provision", provision });
    }
    if (evictions.length > 0) {
      for (const loss of this.lossesOf(evictions)) decisions.push({ kind: "preempt", by: job, ...loss });
    }
    decisions.push({ kind: "match", job, placements });
    job.held += placed;
    job.waiting.length = Math.max(0, job.waiting.length - placed);
    this.holders.set(job.definition.id, job);
    this.options.quotas?.charge(job, placed);
    this.lowestPriority = Math.min(this.lowestPriority, job.priority);
    this.somethingChanged();
    this.unreserve(job);
    this.unclaim(job);
    // Room that a service has taken will not come free, so whoever was waiting for it must look again.
    for (const { node } of job.isService ? placements : []) {
      for (const holder of this.reservations.holdersOf(node)) if (precedes(job, holder)) this.unreserve(holder);
    }
    if (job.waiting.length === 0) job.lostNode = undefined;
    else if (!dependsOnItself(job)) return;
    this.waiting.delete(job);
    if (job.waiting.length > 0) this.waiting.add(job);
  }

  /** Over its quota, it has no use for room. */
  private park(group: Group<T>): void {
    this.unreserve(group.head);
    if (this.options.quotas?.claim(group.head)) this.somethingChanged();
    this.waiting.block(group, NEEDS_ANY_CHANGE);
    this.waiting.markUnableToReserve(group);
  }

  private unclaim(job: Job<T>): void {
    if (!this.options.quotas?.hasClaim(job)) return;
    this.options.quotas.unclaim(job);
    this.somethingChanged();
  }

  private refuse(state: FleetState, group: Group<T>, decisions: Decision<T>[]): void {
    const job = group.head;
    const { definition } = job;
    if (!job.isService && group.fitsVersion !== this.emptyFleet.version) {
      const refusal = this.emptyFleet.refusal(state, definition, job.batchSize);
      if (refusal) {
        this.withdraw(job);
        decisions.push({ kind: "never-fits", job, replicas: job.waiting.splice(0).reverse(), refusal });
        return;
      }
      group.fitsVersion = this.emptyFleet.version;
    }
    const blockers = this.usualPlacer(state, job).blockersOf(definition);
    if (blockers.isRepelled && !job.isRepelled) {
      this.waiting.delete(job);
      job.isRepelled = true;
      this.waiting.add(job);
      return;
    }
    // Quota stays kept only for a job that is sure of room, or its whole account would wait with it.
    if (this.options.quotas?.hasClaim(job) && !this.reservations.secure(state, job, this)) this.unclaim(job);
    // What runs elsewhere can keep a related job off a node that has room, so any change may help it.
    const waitsForOthers = blockers.isRelated && (this.options.preempt || blockers.fitsWithoutRelations());
    // Its reservation may have counted on a partner that has gone, and would then hold others back for ever.
    if (waitsForOthers) this.unreserve(job);
    this.waiting.block(group, waitsForOthers || this.mayBeOverQuota(job) ? NEEDS_ANY_CHANGE : needOf(definition));
  }

  /** How many replicas `all` means is known only once they are placed, so its quota may be what stopped it. */
  private mayBeOverQuota({ definition }: Job<T>): boolean {
    return definition.perNode && this.options.quotas !== undefined;
  }

  private usualPlacer(state: FleetState, job: Job<T>): Placer {
    this.placer ??= this.newPlacer(state, job, {});
    return this.placer;
  }

  private newPlacer(
    state: FleetState,
    { definition }: Job<T>,
    more: PlanOptions,
    evictable: Ids = this.holders,
  ): Placer {
    const { policy, seed, provisions = false } = this.options;
    // What was running before the queue came is not the queue's to stop.
    const mayEvict = ({ id }: Definition): boolean => evictable.has(id);
    return state.placer({
      options: { policy, seed, ...more },
      batch: [definition],
      provisions,
      mayEvict,
    });
  }
}
