import type { LocalityScope } from "../../handle/index.js";
import { Definition } from "../../model/definition.js";
import { adjustCount, own } from "../../model/dictionary.js";
import { toInstant, toMilliseconds } from "../../model/duration.js";
import type { Needs, Workload } from "../../model/types.js";
import type { QueueKey } from "./priority-queue.js";
import type { QueuedJobRecord, TimerRecord } from "./records.js";
import type { VolumeDomains } from "./volume-domains.js";
import type { EquivalenceClass } from "./waiting.js";

const NOT_ARRIVED = -1;

/** A workload that has been given to the queue. A driver may read it, but only the queue writes to it. */
export class QueuedJob<T = unknown> implements QueueKey {
  definition: Definition;
  /** This is the driver's own record of the job. */
  readonly data: T;
  readonly submittedAt: number;
  /** The job may be matched before this time, but must not be started. */
  readonly startAt: number;
  /** A service never ends by itself, so no reservation counts on its resources. It waits even if it can never fit. */
  readonly isService: boolean;
  /** These replicas have no node, and are listed highest first. A per-node job waits as replica 0. */
  waiting: number[] = [];
  /** This many replicas have been matched and not yet finished. */
  held = 0;
  /** All its matched replicas are being stopped for good, so preemption takes their resources first. */
  isStopping = false;
  /** The job gets this number when it first becomes eligible, and keeps it when it is queued again. */
  arrival = NOT_ARRIVED;
  /** The job is not eligible before this time. */
  notBefore: number | undefined = undefined;
  /** This says how near to its data the job still insists on being. */
  locality: LocalityScope = "cluster";
  /** The job is being placed again because it lost this node. */
  lostNode: string | undefined = undefined;
  /** Another workload's anti-affinity or a quota has selected the job, so jobs of equal needs may fit where it does not. */
  isRestricted = false;
  /** These are the keys of those terms and quotas. Jobs that the same ones select still fail alike. */
  restrictedBy: readonly string[] | undefined = undefined;
  /** A per-node job that is under a quota would have started this many replicas at its last try. */
  perNodeCount = 0;
  /** A per-node service's former replicas have been set aside under these ids, and are on these nodes. */
  outgoingNodes: Map<string, string> | undefined = undefined;
  /** This counts those replicas by node. */
  outgoingByNode: Map<string, number> | undefined = undefined;
  /** A per-node service's replicas have ended on these nodes, and none has taken their place yet. */
  vacatedNodes: Set<string> | undefined = undefined;
  volumeDomains: VolumeDomains | undefined = undefined;
  timer: TimerRecord | undefined = undefined;
  /** An eligible job is in one class, whose members form a linked list in queue order. */
  equivalenceClass: EquivalenceClass<T> | undefined = undefined;
  previous: QueuedJob<T> | undefined = undefined;
  next: QueuedJob<T> | undefined = undefined;

  constructor(definition: Definition, data: T, facts: Pick<QueuedJobRecord, "submittedAt" | "startAt" | "isService">) {
    this.definition = definition;
    this.data = data;
    this.submittedAt = facts.submittedAt;
    this.startAt = facts.startAt;
    this.isService = facts.isService;
  }

  /** The driver calls these two, as a per-node service's replicas are set aside and end. */
  addOutgoing(id: string, node: string): void {
    this.outgoingNodes ??= new Map();
    this.outgoingByNode ??= new Map();
    this.outgoingNodes.set(id, node);
    adjustCount(this.outgoingByNode, node, 1);
  }

  removeOutgoing(id: string): void {
    const node = this.outgoingNodes?.get(id);
    if (node === undefined || !this.outgoingByNode) return;
    this.outgoingNodes?.delete(id);
    adjustCount(this.outgoingByNode, node, -1);
    if (this.outgoingByNode.size === 0) this.outgoingNodes = undefined;
  }

  /** The job is in no class yet. `definition` is that of the record's workload. */
  static fromRecord<T>(record: QueuedJobRecord, definition: Definition, data: T): QueuedJob<T> {
    const job = new QueuedJob(definition, data, record);
    job.waiting = [...record.waiting];
    job.held = record.held;
    job.isStopping = record.isStopping;
    job.arrival = record.arrival;
    job.notBefore = record.notBefore;
    job.locality = record.locality;
    job.lostNode = record.lostNode;
    job.isRestricted = record.isRepelled;
    job.restrictedBy = record.repellingTerms;
    job.perNodeCount = record.perNodeCount;
    job.vacatedNodes = record.vacatedNodes && new Set(record.vacatedNodes);
    job.volumeDomains = record.volumeDomains;
    job.timer = record.timer;
    return job;
  }

  toRecord(): QueuedJobRecord {
    const { equivalenceClass } = this;
    return {
      workload: this.definition.spec,
      submittedAt: this.submittedAt,
      startAt: this.startAt,
      isService: this.isService,
      waiting: this.waiting,
      held: this.held,
      isStopping: this.isStopping,
      arrival: this.arrival,
      notBefore: this.notBefore,
      locality: this.locality,
      lostNode: this.lostNode,
      isRepelled: this.isRestricted,
      repellingTerms: this.restrictedBy,
      perNodeCount: this.perNodeCount,
      vacatedNodes: this.vacatedNodes && [...this.vacatedNodes],
      volumeDomains: this.volumeDomains,
      timer: this.timer,
      isEligible: equivalenceClass !== undefined,
      equivalenceClass: equivalenceClass?.first === this ? equivalenceClass.record : undefined,
    };
  }

  get id(): string {
    return this.definition.id;
  }

  get priority(): number {
    return this.definition.priority;
  }

  get hasArrived(): boolean {
    return this.arrival !== NOT_ARRIVED;
  }

  /** This many replicas must be placed at once: one, or what a gang lacks of its minimum. */
  get batchSize(): number {
    return Math.min(this.waiting.length, Math.max(1, this.definition.gangSize - this.held));
  }

  /** The job's account must have quota for this many replicas before the job can start any. */
  get replicasToStart(): number {
    return Math.max(this.batchSize, this.perNodeCount);
  }
}

function namesCores({ resources, optionalResources }: Needs): boolean {
  return (
    (resources !== undefined && own(resources, "cpu") !== undefined) ||
    (optionalResources !== undefined && own(optionalResources, "cpu") !== undefined)
  );
}

function withCore<N extends Needs>(needs: N): N {
  return namesCores(needs) ? needs : { ...needs, resources: { cpu: 1, ...needs.resources } };
}

/** Gives one core to each task that names none. */
export function withDefaultCores(definition: Definition): Definition {
  const { spec, id } = definition;
  if (spec.tasks ? spec.tasks.every(namesCores) : namesCores(spec)) return definition;
  return new Definition(spec.tasks ? { ...spec, tasks: spec.tasks.map(withCore) } : withCore(spec), id);
}

/** Returns when the workload may start. A `start` that is a duration counts from `origin`. */
export function startOf({ start }: Workload, origin: number): number {
  if (start === undefined) return origin;
  const delay = toMilliseconds(start);
  return Number.isNaN(delay) ? toInstant(start as string) : origin + delay;
}
