// The jobs that wait, in groups that every fleet answers alike. Only a group's first job is ever tried.
import type { Job } from "./job.js";
import { type Amounts, type Entry, Line, precedes } from "./line.js";
import { NEEDS_A_TRY, unableToReserve } from "./room.js";

/** Whether a job's next replicas fit depends on those that it has. */
export function dependsOnItself({ definition }: Job): boolean {
  return definition.relations !== undefined || definition.gangSize > 0 || definition.perNode;
}

function keyOf(job: Job): string {
  const { definition, isService, reach } = job;
  const { spec, parts, constraints } = definition;
  const isUnique = job.isRepelled || constraints.variesByReplica || (job.held > 0 && dependsOnItself(job));
  if (isUnique) return `alone ${job.arrival}`;
  const key = `${reach} ${definition.fitKey}`;
  const isPlain = !isService && parts.length === 1 && !dependsOnItself(job) && spec.account === undefined;
  return isPlain ? key : `${key}\0${JSON.stringify([isService, spec.account, job.batchSize])}`;
}

export class Group<T> {
  readonly key: string;
  head: Job<T>;
  tail: Job<T>;
  /** What must come free before it is worth another try. */
  need = NEEDS_A_TRY;
  entry: Entry<Group<T>> | undefined = undefined;
  /** The version of the empty fleet that was last found able to hold it. */
  fitsVersion = -1;
  /** The count of departures when its head came to the front, and how often that job has been passed since. */
  headSince: number;
  passes = 0;

  constructor(key: string, job: Job<T>, departures: number) {
    this.key = key;
    this.head = job;
    this.tail = job;
    this.headSince = departures;
  }
}

export class Waiting<T> {
  /** The groups, each at the turn of its head. */
  readonly line = new Line<Group<T>>();
  /** Replicas that have given room back so far: the clock by which patience is measured. */
  departures = 0;
  private readonly groups = new Map<string, Group<T>>();
  private readonly unableToReserve = new Set<Group<T>>();

  add(job: Job<T>): void {
    const key = keyOf(job);
    let group = this.groups.get(key);
    if (!group) {
      group = new Group(key, job, this.departures);
      this.groups.set(key, group);
    } else if (precedes(job, group.head)) {
      link(job, group.head);
      group.head = job;
      // A reservation that held the former head back may not bind this job.
      group.need = NEEDS_A_TRY;
    } else {
      insertBehindHead(group, job);
    }
    job.group = group;
    if (group.head === job) this.headChanged(group);
  }

  delete(job: Job<T>): void {
    const { group, previous, next } = job;
    if (!group) return;
    job.group = undefined;
    job.previous = undefined;
    job.next = undefined;
    link(previous, next);
    if (previous) {
      if (!next) group.tail = previous;
    } else if (next) {
      group.head = next;
      this.headChanged(group);
    } else {
      if (group.entry) this.line.delete(group.entry);
      this.groups.delete(group.key);
      this.unableToReserve.delete(group);
    }
  }

  block(group: Group<T>, need: Amounts): void {
    if (group.need === need) return;
    group.need = need;
    this.refile(group);
  }

  /** Takes the group out of those that are asked to reserve, until `forgive`. */
  markUnableToReserve(group: Group<T>): void {
    this.unableToReserve.add(group);
    this.refile(group);
  }

  forgive(): void {
    const groups = [...this.unableToReserve];
    this.unableToReserve.clear();
    for (const group of groups) this.refile(group);
  }

  private headChanged(group: Group<T>): void {
    group.headSince = this.departures;
    group.passes = 0;
    this.refile(group);
  }

  private refile(group: Group<T>): void {
    if (group.entry) this.line.delete(group.entry);
    const isUnable = this.unableToReserve.has(group);
    group.entry = this.line.add(group, group.head, isUnable ? unableToReserve(group.need) : group.need);
  }
}

function link<T>(front: Job<T> | undefined, back: Job<T> | undefined): void {
  if (front) front.next = back;
  if (back) back.previous = front;
}

/** New jobs belong near the tail and requeued ones near the head, so it searches from both ends. */
function insertBehindHead<T>(group: Group<T>, job: Job<T>): void {
  let [fromHead, fromTail] = [group.head, group.tail];
  while (precedes(job, fromTail) && fromHead.next && fromTail.previous && precedes(fromHead.next, job)) {
    [fromHead, fromTail] = [fromHead.next, fromTail.previous];
  }
  const front = precedes(fromTail, job) ? fromTail : fromHead;
  link(job, front.next);
  link(front, job);
  if (front === group.tail) group.tail = job;
}
