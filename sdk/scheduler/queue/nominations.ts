// A service's replica is stopped for an update only when its successor is known to fit. But stopping takes time. So,
// as Kubernetes does for a pod that has preempted others, the queue nominates the successor's nodes: it keeps that
// capacity, and the quota, from every other job, and places the successor ahead of the queue when it arrives.
import type { FleetState, ReservedCapacity } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { Placement } from "../../model/results.js";
import type { QueuedJob } from "./queued-job.js";
import type { NominationRecord } from "./records.js";
import type { Quotas } from "./types.js";

export interface Nomination {
  readonly definition: Definition;
  readonly replicas: readonly number[];
  /** A replica that needs a node to be provisioned has none of these. */
  readonly placements: readonly Placement[];
  /** The replicas need the quota of the outgoing ones with these ids, so none is due until those have ended. */
  readonly after?: readonly string[];
}

export class Nominations<T> {
  private readonly byId = new Map<string, Nomination>();
  /** Each nominated id belongs to this job at present: the one that is stopping, and then its successor. */
  private readonly jobs = new Map<string, QueuedJob<T>>();
  private readonly quotas: Quotas<T> | undefined;
  /** While the nominations are bound in this state, their capacity follows each change to them. */
  private state: FleetState | undefined = undefined;
  private readonly bound = new Map<string, ReservedCapacity>();

  constructor(quotas: Quotas<T> | undefined) {
    this.quotas = quotas;
  }

  get size(): number {
    return this.byId.size;
  }

  toRecords(): NominationRecord[] {
    return [...this.byId.values()].map(({ definition, ...rest }) => ({ workload: definition.spec, ...rest }));
  }

  /** This is the id of the service that has had a nomination for longest. */
  get oldest(): string | undefined {
    return this.byId.keys().next().value;
  }

  /** The job must have no nomination yet. */
  add(job: QueuedJob<T>, nomination: Nomination): void {
    this.byId.set(job.id, nomination);
    this.jobs.set(job.id, job);
    if (this.state) this.bound.set(job.id, this.state.reserve(nomination.definition, nomination.placements));
    this.quotas?.setAside(nomination.definition, nomination.replicas.length);
  }

  /** Adds replicas to the job's nomination, which must be for the same definition if there is one. */
  extend(job: QueuedJob<T>, { definition, replicas, placements, after }: Nomination): void {
    const { id } = job;
    const former = this.byId.get(id);
    if (!former) {
      this.add(job, { definition, replicas, placements, ...(after && { after }) });
      return;
    }
    // The job goes to the end of the order, as a new one would.
    this.byId.delete(id);
    this.jobs.delete(id);
    this.jobs.set(id, job);
    this.byId.set(id, {
      definition,
      replicas: former.replicas.concat(replicas),
      placements: former.placements.concat(placements),
      ...(after && { after }),
    });
    this.bound.get(id)?.add(placements);
    this.quotas?.setAside(definition, replicas.length);
  }

  replicasOf(id: string): readonly number[] {
    return this.byId.get(id)?.replicas ?? [];
  }

  setQuotaAsideAgain(): void {
    for (const { definition, replicas } of this.byId.values()) this.quotas?.setAside(definition, replicas.length);
  }

  /** A new job takes over the nomination that was made for its id, if there is one, and its predecessor's volumes. */
  inherit(job: QueuedJob<T>): void {
    const predecessor = this.jobs.size > 0 ? this.jobs.get(job.id) : undefined;
    if (!predecessor) return;
    job.volumeDomains = structuredClone(predecessor.volumeDomains);
    this.jobs.set(job.id, job);
  }

  /** Drops the nomination for this id, and returns it. */
  delete(id: string): Nomination | undefined {
    const nomination = this.byId.get(id);
    if (!nomination) return undefined;
    this.byId.delete(id);
    this.jobs.delete(id);
    this.bound.get(id)?.release();
    this.bound.delete(id);
    this.quotas?.setAside(nomination.definition, -nomination.replicas.length);
    return nomination;
  }

  /** Returns the jobs that are eligible, and have a nominated replica waiting. */
  dueJobs(): QueuedJob<T>[] {
    return [...this.jobs.values()].filter((job) => job.equivalenceClass && this.dueReplicas(job).size > 0);
  }

  /** Gives up what was kept for the job's waiting replicas, and returns that part of its nomination. */
  redeem(job: QueuedJob<T>): Nomination {
    const due = this.dueReplicas(job);
    const { definition, replicas, placements } = this.delete(job.id) as Nomination;
    const part = (isDue: boolean): Nomination => ({
      definition,
      replicas: replicas.filter((replica) => due.has(replica) === isDue),
      placements: placements.filter(({ replica }) => due.has(replica) === isDue),
    });
    if (due.size < replicas.length) this.add(job, part(false));
    return part(true);
  }

  /** The node has changed or gone, so what was nominated there may no longer exist. */
  forgetNode(node: string): void {
    for (const [id, nomination] of this.byId) {
      this.byId.set(id, { ...nomination, placements: nomination.placements.filter((each) => each.node !== node) });
    }
  }

  /** Binds all nominated capacity in the fleet, unless it is bound. The caller must unbind it before the transaction ends. */
  bind(state: FleetState): void {
    if (this.state) return;
    this.state = state;
    for (const [id, { definition, placements }] of this.byId) this.bound.set(id, state.reserve(definition, placements));
  }

  unbind(): void {
    for (const capacity of this.bound.values()) capacity.release();
    this.bound.clear();
    this.state = undefined;
  }

  /** Runs `work` while all nominated capacity is bound. */
  whileBound<Result>(state: FleetState, work: () => Result): Result {
    try {
      this.bind(state);
      return work();
    } finally {
      this.unbind();
    }
  }

  private dueReplicas({ id, definition, waiting, outgoingNodes, outgoingByNode }: QueuedJob<T>): Set<number> {
    const { replicas, placements, after } = this.byId.get(id) as Nomination;
    if (!definition.perNode) {
      const isWaiting = new Set(waiting);
      return new Set(replicas.filter((replica) => isWaiting.has(replica)));
    }
    if (after?.some((aside) => outgoingNodes?.has(aside))) return new Set();
    // A per-node service is always waiting, so its replicas are due when their predecessors have left their nodes.
    const early = new Set(placements.filter(({ node }) => outgoingByNode?.has(node)).map(({ replica }) => replica));
    return new Set(replicas.filter((replica) => !early.has(replica)));
  }
}
