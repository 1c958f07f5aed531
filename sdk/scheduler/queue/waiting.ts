// The eligible jobs, in equivalence classes: any fleet gives the same answer to all the jobs of a class. So only a
// class's first job is ever tried, and a long queue of alike jobs costs no more than a short one.
import { deepEqual } from "../../model/deep-equal.js";
import type { Definition } from "../../model/definition.js";
import { Families, familyOf } from "./dominance.js";
import { PriorityQueue, precedes, type QueueItem } from "./priority-queue.js";
import type { QueuedJob } from "./queued-job.js";
import type { ClassRecord } from "./records.js";
import { followsOthers, wakeCondition } from "./wake-conditions.js";
import { Watchers } from "./watchers.js";

/** Says whether the job's running replicas have a bearing on where its next ones fit. */
export function dependsOnItself({ definition }: QueuedJob): boolean {
  return definition.relations !== undefined || definition.gangSize > 0 || definition.perNode;
}

function classKeyOf(job: QueuedJob): string {
  const { definition, isService, locality, restrictedBy } = job;
  const { spec, parts, constraints } = definition;
  const isUnique =
    (job.isRestricted && !restrictedBy) ||
    job.volumeDomains ||
    constraints.variesByReplica ||
    (job.held > 0 && dependsOnItself(job));
  if (isUnique) return `alone ${job.arrival}`;
  const key = `${locality} ${definition.fitKey}`;
  const isPlain =
    !isService && parts.length === 1 && !dependsOnItself(job) && spec.account === undefined && !restrictedBy;
  return isPlain ? key : `${key}\0${JSON.stringify([isService, spec.account, job.batchSize, restrictedBy])}`;
}

export class EquivalenceClass<T> {
  readonly key: string;
  readonly isNearData: boolean;
  record: ClassRecord;
  first: QueuedJob<T>;
  last: QueuedJob<T>;
  item: QueueItem<EquivalenceClass<T>> | undefined = undefined;
  /** This version of the empty fleet was found able to hold the class's jobs. It only saves asking again. */
  fitsEmptyFleetVersion = -1;

  constructor(key: string, job: QueuedJob<T>, departures: number) {
    this.key = key;
    this.isNearData = job.locality !== "cluster";
    this.record = {
      waitsFor: "first-try",
      cannotReserve: false,
      isDominated: false,
      isAsleep: undefined,
      unmatched: undefined,
      firstSince: departures,
      timesPassed: 0,
    };
    this.first = job;
    this.last = job;
  }
}

/** What a failed try has shown. */
type Finding = Pick<ClassRecord, "waitsFor" | "isAsleep" | "unmatched">;

export class WaitingJobs<T> {
  /** Each class stands in this order where its first job does. */
  readonly order = new PriorityQueue<EquivalenceClass<T>>();
  /** This many replicas have given their resources back so far. Backfill measures time by it. */
  departures = 0;
  /** This many classes accept only nodes near their data. */
  nearData = 0;
  private readonly classes = new Map<string, EquivalenceClass<T>>();
  private readonly unableToReserve = new Set<EquivalenceClass<T>>();
  private readonly families = new Families<EquivalenceClass<T>>();
  private readonly watchers = new Watchers<EquivalenceClass<T>>();
  private readonly onChange: ((job: QueuedJob<T>) => void) | undefined;

  constructor(onChange: ((job: QueuedJob<T>) => void) | undefined) {
    this.onChange = onChange;
  }

  add(job: QueuedJob<T>): EquivalenceClass<T> {
    const key = classKeyOf(job);
    let jobs = this.classes.get(key);
    if (!jobs) {
      jobs = new EquivalenceClass(key, job, this.departures);
      this.classes.set(key, jobs);
      if (jobs.isNearData) this.nearData++;
    } else if (precedes(job, jobs.first)) {
      this.onChange?.(jobs.first);
      link(job, jobs.first);
      jobs.first = job;
      // A reservation that held the former first job back may not bind this one.
      jobs.record.waitsFor = "first-try";
    } else {
      insertBehindFirst(jobs, job);
    }
    job.equivalenceClass = jobs;
    this.onChange?.(job);
    if (jobs.first === job) this.firstChanged(jobs);
    return jobs;
  }

  /** Jobs must be restored in queue order. `record` is given with each job that was the first of its class. */
  restore(job: QueuedJob<T>, record: ClassRecord | undefined): void {
    const jobs = this.add(job);
    if (!record || jobs.first !== job) return;
    jobs.record = record;
    if (record.cannotReserve) this.unableToReserve.add(jobs);
    this.joinFamily(jobs);
    record.isDominated &&= this.families.findLeader(jobs);
    this.reinsert(jobs);
  }

  delete(job: QueuedJob<T>): void {
    const { equivalenceClass: jobs, previous, next } = job;
    if (!jobs) return;
    job.equivalenceClass = undefined;
    job.previous = undefined;
    job.next = undefined;
    this.onChange?.(job);
    link(previous, next);
    if (previous) {
      if (!next) jobs.last = previous;
    } else if (next) {
      jobs.first = next;
      this.firstChanged(jobs);
    } else {
      if (jobs.item) this.order.delete(jobs.item);
      this.classes.delete(jobs.key);
      if (jobs.isNearData) this.nearData--;
      this.unableToReserve.delete(jobs);
      this.watchers.forget(jobs);
      this.leaveFamily(jobs);
    }
  }

  /** Something that decides the job's class has changed. */
  reclassify(job: QueuedJob<T>): void {
    this.delete(job);
    this.add(job);
  }

  setWaitsFor(jobs: EquivalenceClass<T>, { waitsFor, isAsleep, unmatched }: Finding): void {
    const { record } = jobs;
    if (record.waitsFor !== waitsFor || record.isAsleep !== isAsleep || !deepEqual(record.unmatched, unmatched)) {
      Object.assign(record, { waitsFor, isAsleep, unmatched });
      this.regroup(jobs, true);
    } else if (!record.isDominated && this.families.findLeader(jobs)) {
      // A smaller class has come to wait ahead of this one since its last try.
      record.isDominated = true;
      this.reinsert(jobs);
    }
  }

  /** What the workload's account uses, or has claimed, has changed. */
  accountChanged(definition: Definition): void {
    for (const jobs of this.watchers.ofAccount(definition)) {
      jobs.record.isAsleep = undefined;
      this.reinsert(jobs);
    }
  }

  /** A replica of the workload has started. */
  replicaStarted(definition: Definition): void {
    for (const jobs of this.watchers.selecting(definition)) {
      jobs.record.isAsleep = undefined;
      jobs.record.unmatched = undefined;
      this.regroup(jobs, false);
    }
  }

  countPass(jobs: EquivalenceClass<T>): void {
    jobs.record.timesPassed++;
    this.onChange?.(jobs.first);
  }

  markCannotReserve(jobs: EquivalenceClass<T>): void {
    if (jobs.record.cannotReserve) return;
    jobs.record.cannotReserve = true;
    this.unableToReserve.add(jobs);
    this.reinsert(jobs);
  }

  resetCannotReserve(): void {
    for (const jobs of this.unableToReserve) {
      jobs.record.cannotReserve = false;
      this.reinsert(jobs);
    }
    this.unableToReserve.clear();
  }

  private firstChanged(jobs: EquivalenceClass<T>): void {
    jobs.record.firstSince = this.departures;
    jobs.record.timesPassed = 0;
    jobs.record.isAsleep = undefined;
    this.regroup(jobs, false);
  }

  /** The class has another place in the order, or waits for something else. */
  private regroup(jobs: EquivalenceClass<T>, wasTried: boolean): void {
    this.leaveFamily(jobs);
    this.joinFamily(jobs);
    // Only a try drops a reservation that counts on other workloads, and a dominated class gets no try.
    jobs.record.isDominated = (wasTried || !followsOthers(jobs.first.definition)) && this.families.findLeader(jobs);
    this.reinsert(jobs);
  }

  private joinFamily(jobs: EquivalenceClass<T>): void {
    const family = familyOf(jobs.first, jobs.record);
    if (family !== undefined) this.families.join(jobs, family, jobs.first);
  }

  private leaveFamily(jobs: EquivalenceClass<T>): void {
    for (const follower of this.families.leave(jobs)) {
      follower.record.isDominated = false;
      this.reinsert(follower);
    }
  }

  private reinsert(jobs: EquivalenceClass<T>): void {
    if (jobs.item) this.order.delete(jobs.item);
    jobs.item = this.order.add(jobs, jobs.first, wakeCondition(jobs.record, jobs.first.definition));
    this.watchers.follow(jobs, jobs.record, jobs.first.definition);
    this.onChange?.(jobs.first);
  }
}

function link<T>(front: QueuedJob<T> | undefined, back: QueuedJob<T> | undefined): void {
  if (front) front.next = back;
  if (back) back.previous = front;
}

/** New jobs belong near the end and requeued ones near the front, so this searches from both ends. */
function insertBehindFirst<T>(jobs: EquivalenceClass<T>, job: QueuedJob<T>): void {
  let fromFront = jobs.first;
  let fromEnd = jobs.last;
  while (precedes(job, fromEnd) && fromFront.next && fromEnd.previous && precedes(fromFront.next, job)) {
    fromFront = fromFront.next;
    fromEnd = fromEnd.previous;
  }
  const ahead = precedes(fromEnd, job) ? fromEnd : fromFront;
  link(job, ahead.next);
  link(ahead, job);
  if (ahead === jobs.last) jobs.last = job;
}
