// The scheduling cycle. It passes down the queue in order, and tries only the classes that something has happened for.
import { type Blockers, EmptyFleet, type FleetState, type Placed } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { Placement, Provision, ReplicaRef } from "../../model/results.js";
import { Backfill, type BackfillContext } from "./backfill.js";
import { awaitsStoppingReplica, nextReplicas, nodesToRegain } from "./next-replicas.js";
import { Nominations } from "./nominations.js";
import { OfferingBackOff } from "./offering-back-off.js";
import { Placers, RunningJobs } from "./placers.js";
import type { QueueKey } from "./priority-queue.js";
import type { QueuedJob } from "./queued-job.js";
import type { Decision, Loss, QueueOptions } from "./types.js";
import { recallVolumeDomains } from "./volume-domains.js";
import { dependsOnItself, type EquivalenceClass, WaitingJobs } from "./waiting.js";
import {
  EVERY_CLASS,
  followsOthers,
  LEVELS_OF_HINT,
  type Levels,
  levelsOfFreeCapacity,
  type RequeueHint,
} from "./wake-conditions.js";

/** Measuring the freed nodes costs a little for each, so it is repeated after one try for each this many of them. */
const FREED_NODES_PER_TRY = 8;

/** What one pass over the queue works with. */
interface Pass<T> {
  readonly state: FleetState;
  readonly placers: Placers<T>;
  readonly decisions: Decision<T>[];
  /** The pass has provisioned these nodes, or preempted on them. What is left over there goes to the next pass. */
  readonly openedNodes: string[];
}

export class SchedulingCycle<T> implements BackfillContext {
  readonly waiting: WaitingJobs<T>;
  readonly running = new RunningJobs<T>();
  readonly backfill: Backfill<T>;
  readonly nominations: Nominations<T>;
  readonly emptyFleet: EmptyFleet;
  readonly offerings = new OfferingBackOff();
  /** Capacity has come free here since the last pass. A class that lacked capacity then can fit now only with these. */
  freedNodes = new Set<string>();
  hint: RequeueHint = "nothing";
  readonly options: QueueOptions<T>;

  constructor(options: QueueOptions<T>) {
    this.options = options;
    this.waiting = new WaitingJobs(options.onChange);
    this.backfill = new Backfill(this.waiting, this);
    this.nominations = new Nominations(options.quotas);
    this.emptyFleet = new EmptyFleet({ provisions: options.provisions ?? false });
  }

  /** Says whether a pass could start anything. */
  get hasWork(): boolean {
    if (this.nominations.size > 0 && this.nominations.dueJobs().length > 0) return true;
    return this.waiting.order.first(this.freedNodes.size > 0 ? EVERY_CLASS : LEVELS_OF_HINT[this.hint]) !== undefined;
  }

  willEnd(id: string): boolean {
    return this.running.byId.get(id)?.isService === false;
  }

  /** The job has started or ended a replica, or has given up quota that was kept for it. */
  replicasChanged({ definition }: QueuedJob<T>): void {
    this.waiting.accountChanged(definition);
    if (this.hint === "nothing") this.hint = "replicas-changed";
  }

  /** The node has joined, or has changed its state. Only its own capacity can help a class that waits for capacity. */
  nodeOpened(id: string): void {
    this.freedNodes.add(id);
    this.waiting.resetCannotReserve();
  }

  retryAll(): void {
    this.hint = "retry-all";
    this.waiting.resetCannotReserve();
  }

  /** Makes the job ineligible, and gives others the capacity and the quota that were kept for it. */
  withdraw(job: QueuedJob<T>): void {
    this.waiting.delete(job);
    this.dropReservation(job);
    this.dropQuotaClaim(job);
  }

  dropReservation(job: QueuedJob<T>): void {
    const placements = this.backfill.cancel(job);
    if (!placements) return;
    for (const { node } of placements) this.freedNodes.add(node);
    this.dropQuotaClaim(job);
  }

  /** Groups the replicas by job. Those of workloads that the queue did not place are left out. */
  lossesOf(replicas: readonly ReplicaRef[]): Loss<T>[] {
    const byJob = new Map<QueuedJob<T>, Set<number>>();
    for (const { workload, replica } of replicas) {
      const job = this.running.byId.get(workload);
      if (job) byJob.set(job, (byJob.get(job) ?? new Set<number>()).add(replica));
    }
    return [...byJob].map(([job, numbers]) => ({ job, replicas: [...numbers] }));
  }

  placers(state: FleetState): Placers<T> {
    return new Placers(state, this.options, this.running, this.offerings.excluded);
  }

  /** Makes one pass, and adds to `decisions`. */
  run(state: FleetState, decisions: Decision<T>[]): void {
    const pass = { state, placers: this.placers(state), decisions, openedNodes: [] };
    if (this.nominations.size === 0) {
      this.tryInOrder(pass);
    } else {
      this.nominations.whileBound(state, () => {
        for (const job of this.nominations.dueJobs()) this.startNominated(pass, job);
        this.tryInOrder(pass);
      });
    }
    this.freedNodes = new Set(pass.openedNodes);
  }

  private tryInOrder(pass: Pass<T>): void {
    const { order } = this.waiting;
    const { hint } = this;
    this.hint = "nothing";
    let levels = this.levelsBehind(pass.state, hint, undefined);
    let measuredNodes = this.freedNodes.size;
    let triesSinceMeasuring = 0;
    for (let item = order.first(levels); item; item = order.first(levels, item)) {
      this.backfill.protectJobsAhead(pass.state, item.value.first);
      this.tryClass(pass, item.value);
      // Levels that are out of date are too high, which costs tries but misses no job.
      triesSinceMeasuring++;
      if (this.freedNodes.size === measuredNodes && FREED_NODES_PER_TRY * triesSinceMeasuring < measuredNodes) continue;
      levels = this.levelsBehind(pass.state, hint, item);
      measuredNodes = this.freedNodes.size;
      triesSinceMeasuring = 0;
    }
    this.backfill.unbindAll();
  }

  /** Returns what the classes behind this key can hope for. With preemption, that includes what they could evict. */
  private levelsBehind(state: FleetState, hint: RequeueHint, key: QueueKey | undefined): Levels {
    if (hint === "retry-all" || this.freedNodes.size === 0) return LEVELS_OF_HINT[hint];
    const highestPriority = this.options.preempt ? this.waiting.order.first(EVERY_CLASS, key)?.priority : undefined;
    return levelsOfFreeCapacity(state.largestFree(this.freedNodes, highestPriority));
  }

  /** Starts as many replicas of the class's first job as fit. If one does not, notes what the class waits for. */
  private tryClass(pass: Pass<T>, jobs: EquivalenceClass<T>): void {
    const job = jobs.first;
    do {
      const result = this.startNextReplicas(pass, job, this.options.quotas?.allowance(job));
      if (result === "over-quota") this.waitForQuota(jobs);
      if (result === "no-fit") this.handleNoFit(pass, jobs);
      if (result !== "started") return;
    } while (job.equivalenceClass === jobs);
  }

  /** Starts the job's nominated replicas, ahead of the queue. Any that no longer fits waits like other replicas. */
  private startNominated(pass: Pass<T>, job: QueuedJob<T>): void {
    const { replicas, placements } = this.nominations.redeem(job);
    for (const { node } of placements) this.freedNodes.add(node);
    this.replicasChanged(job);
    const target = job.held + replicas.length;
    while (job.equivalenceClass && job.held < target) {
      const result = this.startNextReplicas(pass, job, this.options.quotas?.allowanceAfter([], job.definition));
      if (result !== "started") break;
    }
    // The job may have taken capacity that was reserved for jobs ahead of it.
    for (const holder of this.holdersAffectedBy(placements)) this.dropReservation(holder);
  }

  private holdersAffectedBy(placements: readonly Placement[]): QueuedJob<T>[] {
    return [...placements.flatMap(({ node }) => this.backfill.holdersOf(node)), ...this.backfill.relatedHolders()];
  }

  /** The quota allows `limit` more replicas. */
  private startNextReplicas(
    pass: Pass<T>,
    job: QueuedJob<T>,
    limit = Number.POSITIVE_INFINITY,
  ): "started" | "over-quota" | "no-fit" {
    const { definition } = job;
    if (limit < job.batchSize) return "over-quota";
    if (awaitsStoppingReplica(pass.state, job)) return "no-fit";
    let only: string[] | undefined;
    if (definition.perNode && Number.isFinite(limit)) {
      only = this.chooseNodesWithinQuota(pass.state, job, limit);
      if (limit < job.perNodeCount) return "over-quota";
    }
    const replicas = nextReplicas(job, limit);
    const options = {
      locality: job.locality,
      limit,
      closed: this.backfill.domainsClosedTo(job),
      only,
    };
    recallVolumeDomains(pass.state, job, definition, replicas);
    for (const placer of pass.placers.inOrder(definition, job.lostNode)) {
      const placed = placer.place(definition, replicas, options);
      if (!placed) continue;
      this.announce(pass, job, placed);
      if (job.vacatedNodes) this.noteRegainedNodes(pass.state, job, placed);
      this.recordStart(job, placed, only !== undefined || job.vacatedNodes !== undefined);
      if (placed.provisions.length > 0) this.startDaemons(pass, placed.provisions);
      return "started";
    }
    return "no-fit";
  }

  /**
   * A per-node job starts on all the nodes that take it or on none, so it needs quota for all of them. But a service
   * that lacks that may still regain the nodes that it was on, which this then returns. It sets `perNodeCount`.
   */
  private chooseNodesWithinQuota(state: FleetState, job: QueuedJob<T>, limit: number): string[] | undefined {
    const count = (only?: string[]): number => state.countUncoveredNodes(job.definition, only);
    const all = count();
    const vacated = all > limit ? nodesToRegain(state, job) : [];
    const regained = vacated.length > 0 ? count(vacated) : 0;
    job.perNodeCount = regained > 0 ? regained : all;
    this.waiting.accountChanged(job.definition);
    this.options.onChange?.(job);
    return regained > 0 ? vacated : undefined;
  }

  private noteRegainedNodes(state: FleetState, job: QueuedJob<T>, { placements }: Placed): void {
    const left = new Set(nodesToRegain(state, job));
    for (const { node } of placements) left.delete(node);
    job.vacatedNodes = left.size > 0 ? left : undefined;
  }

  /**
   * The planner has bound the daemons on the new nodes, so that nothing else took their room. Those that are the queue's
   * jobs must be started as any replica is, so they give that room back and take it again at once.
   */
  private startDaemons(pass: Pass<T>, provisions: readonly Provision[]): void {
    const jobs = new Set<QueuedJob<T>>();
    for (const { node, daemons = [] } of provisions) {
      // A daemon that is no job of the queue may still be the partner that a job waits for.
      for (const id of daemons) this.waiting.replicaStarted(pass.state.definitionOf(id) as Definition);
      const bound = pass.state.replicasOn(node).filter(({ workload }) => daemons.includes(workload));
      for (const { job, replicas } of this.lossesOf(bound)) {
        pass.state.release(job.id, replicas[0], this.freedNodes);
        if (job.isService && !job.isStopping) jobs.add(job);
      }
    }
    for (const job of jobs) this.startNextReplicas(pass, job, this.options.quotas?.allowanceAfter([], job.definition));
  }

  private announce({ state, decisions, openedNodes }: Pass<T>, job: QueuedJob<T>, placed: Placed): void {
    const { placements, provisions, evictions } = placed;
    for (const { node } of [...provisions, ...evictions]) {
      openedNodes.push(node);
      this.freedNodes.add(node);
    }
    for (const provision of provisions) {
      this.emptyFleet.follow(state, provision.node);
      decisions.push({ kind: "provision", provision });
    }
    if (evictions.length > 0) {
      for (const loss of this.lossesOf(evictions)) decisions.push({ kind: "preempt", by: job, ...loss });
    }
    decisions.push({ kind: "match", job, placements });
  }

  /** A per-node job that `lacksNodes` goes on waiting for them. */
  private recordStart(job: QueuedJob<T>, { placed: count, placements }: Placed, lacksNodes: boolean): void {
    const { running } = this;
    job.held += count;
    if (!lacksNodes) job.waiting.length = Math.max(0, job.waiting.length - count);
    job.perNodeCount = 0;
    if (job.waiting.length === 0) job.lostNode = undefined;
    running.update(job);
    this.waiting.replicaStarted(job.definition);
    running.lowestPriority = Math.min(running.lowestPriority ?? job.priority, job.priority);
    this.options.quotas?.charge(job, count);
    this.options.onChange?.(job);
    this.replicasChanged(job);
    this.dropReservation(job);
    this.dropQuotaClaim(job);
    if (job.isService) {
      // What a service has taken will not come free, so the later jobs that counted on it must reserve anew.
      for (const holder of this.holdersAffectedBy(placements))
        if (!this.backfill.isBound(holder)) this.dropReservation(holder);
    }
    if (job.waiting.length === 0) this.waiting.delete(job);
    else if (dependsOnItself(job)) this.waiting.reclassify(job);
  }

  /** A job that is over its quota has no use for capacity, so it claims quota in place of a reservation. */
  private waitForQuota(jobs: EquivalenceClass<T>): void {
    this.dropReservation(jobs.first);
    const hasDisplacedClaim = this.options.quotas?.claim(jobs.first);
    if (hasDisplacedClaim) this.replicasChanged(jobs.first);
    // How much quota a per-node job needs depends on the nodes too.
    this.waiting.setWaitsFor(jobs, { waitsFor: "quota", isAsleep: !jobs.first.definition.perNode || undefined });
  }

  private dropQuotaClaim(job: QueuedJob<T>): void {
    if (!this.options.quotas?.hasClaim(job)) return;
    this.options.quotas.dropClaim(job);
    this.replicasChanged(job);
  }

  private handleNoFit({ state, placers, decisions }: Pass<T>, jobs: EquivalenceClass<T>): void {
    const job = jobs.first;
    const mayFail = !job.isService && !this.options.waitsForNodes;
    if (mayFail && jobs.fitsEmptyFleetVersion !== this.emptyFleet.version) {
      const refusal = this.emptyFleet.refusal(state, job.definition, nextReplicas(job, job.batchSize));
      if (refusal) {
        this.withdraw(job);
        decisions.push({ kind: "never-fits", job, replicas: job.waiting.splice(0).reverse(), refusal });
        return;
      }
      jobs.fitsEmptyFleetVersion = this.emptyFleet.version;
    }
    const blockers = placers.usual(job.definition).blockersOf(job.definition, job.waiting.at(-1));
    const isKeptAway = this.backfill.domainsClosedTo(job) !== undefined;
    if (this.learnRestrictions(job, blockers)) {
      this.waiting.reclassify(job);
      return;
    }
    // Quota is kept only for a job that has capacity reserved too. Otherwise its whole account would wait with it.
    if (this.options.quotas?.hasClaim(job)) {
      const hasReservation = this.backfill.reserveNow(state, job);
      if (!hasReservation) this.dropQuotaClaim(job);
    }
    // What runs on other nodes can keep a job with relations off a node that has capacity, so any change may help it.
    const waitsForOthers =
      blockers.lacksPartner ||
      ((blockers.isRelated || isKeptAway) && blockers.mayFitWithoutRelations(this.options.preempt));
    if (!waitsForOthers) {
      this.waiting.setWaitsFor(jobs, { waitsFor: "capacity" });
      return;
    }
    // Its reservation may have counted on a workload that has gone, and would then hold others back for ever.
    if (followsOthers(job.definition)) this.dropReservation(job);
    const { lacksPartner, unmatched } = blockers;
    this.waiting.setWaitsFor(jobs, { waitsFor: "any-change", isAsleep: lacksPartner || undefined, unmatched });
  }

  /** Returns true if something keeps the job away that may spare the others of its class. */
  private learnRestrictions(job: QueuedJob<T>, blockers: Blockers): boolean {
    if (job.isRestricted && !job.restrictedBy) return false;
    const terms = [...blockers.restrictedBy, ...this.backfill.termsRepelling(job)];
    if (terms.every((term) => job.restrictedBy?.includes(term))) return false;
    job.isRestricted = true;
    job.restrictedBy = [...new Set(terms)].sort();
    return true;
  }
}
