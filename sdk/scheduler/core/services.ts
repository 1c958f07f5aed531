// Keeps the declared services running: one live job for each, which the planner's reconciler brings to its declaration.
import { classifyUpdate, type FleetHandle } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { Queue } from "../queue/queue.js";
import { withDefaultCores } from "../queue/queued-job.js";
import type { Wait } from "../queue/types.js";
import type { Attempt, Job } from "./job.js";
import type { JobStore } from "./job-store.js";
import type { Lifecycle } from "./lifecycle.js";
import type { Output } from "./output.js";
import type { ServiceRecord } from "./records.js";
import type { Rollouts } from "./rollouts.js";
import { planUpdate, type ServiceUpdate } from "./service-update.js";

interface Service {
  readonly record: ServiceRecord;
  readonly definition: Definition;
}

export interface ServicesParts {
  readonly handle: FleetHandle;
  readonly queue: Queue<Job>;
  readonly store: JobStore;
  readonly lifecycle: Lifecycle;
  readonly rollouts: Rollouts;
  readonly output: Output;
}

export class Services {
  private declared = new Map<string, Service>();
  /** These are the declared services whose update is blocked, in the declared order. */
  private blocked: Service[] = [];
  /** This has the id of each declared service that is per-node, or whose live job is, and perhaps of some that were. */
  private readonly perNodeIds = new Set<string>();
  /** This is the highest position of a declared service, if that is known. */
  private lastPosition: number | undefined = undefined;
  private readonly parts: ServicesParts;

  constructor(parts: ServicesParts) {
    this.parts = parts;
  }

  records(): ServiceRecord[] {
    return [...this.declared.values()].map(({ record }) => record);
  }

  restore(records: readonly ServiceRecord[], define: (workload: ServiceRecord["workload"]) => Definition): void {
    const services = records
      .toSorted((a, b) => a.position - b.position)
      .map((record) => ({ record, definition: define(record.workload) }));
    this.declared = new Map(services.map((service) => [service.record.id, service]));
    this.blocked = services.filter(isBlocked);
    for (const { id, perNode } of [
      ...services.map(({ definition }) => definition),
      ...this.jobs().map(({ definition }) => definition),
    ])
      if (perNode) this.perNodeIds.add(id);
  }

  /** Returns the live job of each declared service, in the declared order. */
  jobs(): Job[] {
    return [...this.declared.keys()].flatMap((id) => this.parts.store.live.get(id) ?? []);
  }

  isDeclared(id: string): boolean {
    return this.declared.has(id);
  }

  updateBlockedBy(id: string): Wait | undefined {
    return this.declared.get(id)?.record.updateBlockedBy;
  }

  /** Replaces the whole set of declared services. */
  declare(definitions: readonly Definition[], user: string | undefined, now: number): void {
    const { queue, lifecycle } = this.parts;
    const services = new Map<string, Service>();
    for (const [position, definition] of definitions.map(withDefaultCores).entries()) {
      const { id, spec: workload } = definition;
      services.set(id, { definition, record: { id, position, workload, user, updateBlockedBy: undefined } });
    }
    const dropped = this.jobs().filter(({ id }) => !services.has(id));
    for (const [id, former] of this.declared) {
      const service = services.get(id);
      if (!service) this.forget(id);
      else if (classifyUpdate(former.definition, service.definition) !== "none") queue.dropNomination(id);
    }
    this.declared = services;
    this.lastPosition = undefined;
    for (const job of dropped) lifecycle.cancel(job, now);
    this.apply([...services.values()], now);
  }

  /** Declares one service, and leaves the others as they are. */
  declareOne(given: Definition, user: string | undefined, now: number): void {
    const definition = withDefaultCores(given);
    const { id, spec: workload } = definition;
    const former = this.declared.get(id);
    this.lastPosition ??= this.records().at(-1)?.position ?? -1;
    const position = former?.record.position ?? ++this.lastPosition;
    const service = { definition, record: { id, position, workload, user, updateBlockedBy: undefined } };
    if (former && classifyUpdate(former.definition, definition) !== "none") this.parts.queue.dropNomination(id);
    this.declared.set(id, service);
    this.apply([service], now);
  }

  private apply(services: readonly Service[], now: number): void {
    const { store, output } = this.parts;
    for (const service of services) {
      const { id } = service.record;
      output.changes?.put("services", id, service.record);
      if (service.definition.perNode) this.perNodeIds.add(id);
      const job = store.live.get(id);
      // A job that is stopping is left to end. `jobEnded` then starts its successor.
      if (!job) this.start(service, now);
      else if (job.record.desired === "run") this.adopt(job, service, now);
    }
    const unchanged = this.blocked.filter((service) => this.declared.get(service.record.id) === service);
    this.blocked = [...unchanged, ...services.filter(isBlocked)].sort(byPosition);
    this.coverNodes(now);
  }

  /** The service is no longer declared. The caller stops its job. */
  forget(id: string): void {
    if (!this.declared.has(id)) return;
    if (this.declared.get(id)?.record.position === this.lastPosition) this.lastPosition = undefined;
    this.declared.delete(id);
    this.perNodeIds.delete(id);
    this.blocked = this.blocked.filter(({ record }) => record.id !== id);
    this.parts.queue.dropNomination(id);
    this.parts.output.changes?.delete("services", id);
  }

  /** A service's job that has ended while the service is still declared was stopped to be replaced. */
  jobEnded({ id, isService }: Job, now: number): void {
    const service = isService ? this.declared.get(id) : undefined;
    if (service) this.start(service, now);
  }

  retryBlockedUpdates(now: number): void {
    if (this.blocked.length === 0) return;
    for (const service of this.blocked) {
      const job = this.parts.store.live.get(service.record.id) as Job;
      this.update(job, service, now);
      if (!isBlocked(service)) this.coverNodesWith(job, now);
    }
    this.blocked = this.blocked.filter(isBlocked);
  }

  /** Has each per-node service look for nodes that it is not on yet. */
  coverNodes(now: number): void {
    const services = [...this.perNodeIds].flatMap((id) => this.declared.get(id) ?? []).sort(byPosition);
    for (const job of services.flatMap(({ record }) => this.parts.store.live.get(record.id) ?? []))
      this.coverNodesWith(job, now);
  }

  private coverNodesWith(job: Job, now: number): void {
    if (job.definition.perNode && job.record.desired === "run") this.parts.lifecycle.enqueue(job, [0], now);
  }

  private start({ definition, record }: Service, now: number): void {
    const { lifecycle, output } = this.parts;
    output.emit({ type: "service-declared", job: record.id });
    lifecycle.submit(definition, { user: record.user, isService: true }, now);
  }

  private adopt(job: Job, service: Service, now: number): void {
    job.record.user = service.record.user;
    this.parts.store.jobChanged(job);
    this.parts.output.emit({ type: "service-declared", job: job.id });
    this.update(job, service, now);
  }

  /** An update does not begin if a replica may not be replaced, or if the successors would not all fit. */
  private update(job: Job, { record, definition }: Service, now: number): void {
    const { handle, queue, lifecycle, output } = this.parts;
    const update = handle.read((state) => planUpdate(state, job, definition));
    const { kind, rolls, replacement } = update;
    const [blocked] = update.diff.blocked;
    if (blocked) record.updateBlockedBy = { reason: "no-capacity", reasons: [{ reason: blocked.reason, nodes: 0 }] };
    else record.updateBlockedBy = replacement && queue.whyNotReplace(job.queued, replacement);
    output.changes?.put("services", record.id, record);
    if (record.updateBlockedBy || kind === "none") return;
    queue.dropNomination(job.id);
    if (replacement && !rolls) queue.nominate(job.queued, replacement);
    if (kind === "destructive" && !rolls) lifecycle.cancel(job, now);
    else this.redefine(job, definition, update, now);
  }

  /** Gives the job its new declaration. The attempts that cannot go on under it are set aside or stopped. */
  private redefine(job: Job, declared: Definition, { kind, rolls, diff, stopped }: ServiceUpdate, now: number): void {
    const { queue, lifecycle, rollouts } = this.parts;
    const attemptsOf = (replicas: readonly number[]): Attempt[] =>
      replicas.flatMap((each) => job.attemptOf(each) ?? []);
    let waiting = lifecycle.withdraw(job);
    if (kind === "destructive") {
      // The new declaration may have other tasks, so its replicas are queued afresh.
      lifecycle.exitUnplaced(job, waiting, { state: "canceled" }, now);
      waiting = [];
      for (const attempt of job.liveAttempts()) if (!attempt.record.outgoing) rollouts.setAside(attempt, "update");
      job.record.failuresInARow = undefined;
      queue.forgetFailures(job.queued);
    } else if (rolls) {
      for (const attempt of attemptsOf(diff.replace)) rollouts.setAside(attempt, "update");
    }
    queue.redefine(job.queued, declared);
    if (!declared.perNode) {
      // The rollout queues the successor of an outgoing attempt, and a stopping one is queued when it has stopped.
      const held = new Set(job.liveAttempts().map(({ record }) => record.replica));
      const isWanted = (replica: number): boolean => replica < declared.replicas && !held.has(replica);
      const wasWaiting = new Set(waiting);
      const added = [...Array(declared.replicas).keys()].filter((each) => isWanted(each) && !wasWaiting.has(each));
      lifecycle.exitUnplaced(
        job,
        waiting.filter((replica) => !isWanted(replica)),
        { state: "canceled" },
        now,
      );
      lifecycle.enqueueAnnounced(job, waiting.filter(isWanted), now);
      lifecycle.enqueue(job, added, now);
    }
    // The surplus is marked for a requeue too, since the count may have risen again by the time that it has stopped.
    lifecycle.stop(attemptsOf(stopped), { reason: "canceled", afterwards: "requeue" }, now);
    lifecycle.updateJobState(job, now);
  }
}

function byPosition(a: Service, b: Service): number {
  return a.record.position - b.record.position;
}

function isBlocked({ record }: Service): boolean {
  return record.updateBlockedBy !== undefined;
}
