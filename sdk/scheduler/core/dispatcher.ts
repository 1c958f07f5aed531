// Carries out what the queue has done to the fleet: its decisions in a cycle, and the losses when a node goes.
import { show } from "../../model/errors.js";
import { groupBy } from "../../model/group-by.js";
import type { Provision, ReplicaRef, Unplaced } from "../../model/results.js";
import type { NodeChange } from "../../model/types.js";
import type { Loss } from "../queue/types.js";
import type { Exit } from "../results.js";
import { type Attempt, isWithExecutor, type Job } from "./job.js";
import type { LaunchedNodes } from "./launched-nodes.js";
import type { LauncherParts } from "./launcher.js";
import type { Batch, Counters } from "./records.js";

function describeRefusal({ code, triedPools, reasons }: Unplaced): string {
  if (code === "no-such-pool") return `it can never fit: there is no pool ${triedPools.map(show).join(" or ")}`;
  const counts = reasons.map(({ reason, resource, nodes }) =>
    [reason, resource, nodes > 0 && `on ${nodes} ${nodes === 1 ? "node" : "nodes"}`].filter(Boolean).join(" "),
  );
  return `it can never fit, even with nothing else running: ${counts.join(", ") || "there are no nodes"}`;
}

export function attemptsOf({ job, replicas }: Loss<Job>): Attempt[] {
  if (job !== job.data.queued) return job.data.outgoing.of(replicas[0]).filter(({ holder }) => holder === job);
  return replicas.flatMap((replica) => job.data.attemptOf(replica) ?? []);
}

/** Returns the attempts in the order of their matching, which no read-only call can change, grouped by job. */
function lostAttempts(losses: readonly Loss<Job>[]): Attempt[] {
  const byId = (a: Attempt, b: Attempt): number => a.record.id - b.record.id;
  const byJob = losses.map((loss) => attemptsOf(loss).sort(byId));
  return byJob.sort(([a], [b]) => byId(a, b)).flat();
}

export interface DispatcherParts extends LauncherParts {
  readonly launchedNodes: LaunchedNodes;
  readonly counters: Counters;
}

export class Dispatcher {
  private readonly parts: DispatcherParts;

  constructor(parts: DispatcherParts) {
    this.parts = parts;
  }

  /** Runs one scheduling cycle, and returns true if it has added nodes. */
  schedule(now: number): boolean {
    const { provisions } = this.parts.counters;
    const { queue, lifecycle, output } = this.parts;
    const batches: Batch[] = [];
    for (const decision of queue.match(now)) {
      if (decision.kind === "match") {
        batches.push(lifecycle.matched(decision.job.data, decision.placements, now));
      } else if (decision.kind === "provision") {
        this.provision(decision.provision);
      } else if (decision.kind === "preempt") {
        this.evict(attemptsOf(decision), { state: "preempted" }, now);
        // A replica that was preempted before its launch is back in the queue already.
        output.emit({ type: "needs-cycle" });
      } else {
        const exit: Exit = { state: "schedule-failed", error: describeRefusal(decision.refusal) };
        lifecycle.exitUnplaced(decision.job.data, decision.replicas, exit, now);
        lifecycle.updateJobState(decision.job.data, now);
      }
    }
    for (const batch of batches) output.emit({ type: "launchable", batch });
    return this.parts.counters.provisions > provisions;
  }

  updateNode(node: string, change: NodeChange, now: number): void {
    const losses = this.parts.queue.updateNode(node, change);
    if (change.state !== "unreachable") return;
    this.nodeLost(node, lostAttempts(losses), { state: "lost", error: `its node ${show(node)} is unreachable` }, now);
  }

  /** Takes the node out of the fleet, and returns what ran there. */
  removeNode(node: string, exit: Exit, now: number): ReplicaRef[] {
    const attempts = lostAttempts(this.parts.queue.removeNode(node));
    this.nodeRemoved(node, attempts, exit, now);
    return attempts.map(({ job, record }) => ({ workload: job.id, replica: record.replica }));
  }

  provisionEnded(request: number, node: string, error: string | undefined, now: number): void {
    const { queue, blockedNodes } = this.parts;
    const { provisioning } = blockedNodes.get(node) ?? {};
    // The node may have been removed meanwhile, and its id may be another node's by now.
    if (provisioning?.request !== request) return;
    queue.provisionEnded(provisioning.provision, error !== undefined, now);
    if (error === undefined) blockedNodes.nodeIsUp(node);
    else this.launchFailed(node, `provisioning ${show(node)} failed: ${error}`, now);
  }

  /** What was matched to the node never ran, so it is placed again without using a retry, if anything else could do. */
  private launchFailed(node: string, error: string, now: number): void {
    const { queue, store, lifecycle } = this.parts;
    const byJob = groupBy(lostAttempts(queue.removeNode(node)), ({ job }) => job);
    const failed: Attempt[] = [];
    for (const [job, attempts] of byJob) {
      const { gangSize, perNode } = job.definition;
      const replicas = gangSize > 0 ? [...Array(gangSize).keys()] : [attempts[0].record.replica];
      if (job.isService || (!perNode && queue.hasAlternative(job.queued, replicas))) {
        job.record.isRetrying = true;
        store.jobChanged(job);
        lifecycle.stop(attempts, { reason: "schedule-failed", error, afterwards: "requeue" }, now);
      } else {
        failed.push(...attempts);
      }
    }
    this.nodeRemoved(node, failed, { state: "schedule-failed", error }, now);
  }

  private nodeRemoved(node: string, attempts: readonly Attempt[], exit: Exit, now: number): void {
    this.nodeLost(node, attempts, exit, now);
    this.parts.blockedNodes.unblock(node);
    this.parts.launchedNodes.forget(node);
  }

  /** Stops every attempt that had a task on the node. The tasks there exit at once, as nobody may be left to answer. */
  private nodeLost(node: string, attempts: readonly Attempt[], exit: Exit, now: number): void {
    const { store, lifecycle, blockedNodes } = this.parts;
    for (const attempt of attempts) {
      attempt.record.lostNode = node;
      store.attemptChanged(attempt);
    }
    this.evict(attempts, exit, now);
    for (const job of new Set(attempts.map((attempt) => attempt.job))) lifecycle.enforceGangMinimum(job, now);
    for (const task of blockedNodes.get(node)?.stoppingTasks ?? []) {
      const attempt = store.liveAttempts.get(task.attempt);
      if (attempt) lifecycle.taskExited(attempt, attempt.record.tasks[task.index], exit, now);
    }
  }

  private provision(provision: Provision): void {
    const { counters, blockedNodes, launchedNodes, output } = this.parts;
    const request = counters.provisions++;
    launchedNodes.add(provision);
    blockedNodes.blockUntilUp(provision, request);
    output.emit({ type: "provision", request, provision });
  }

  /** Stops attempts whose resources the queue has taken back already. Their nodes are blocked until they have stopped. */
  private evict(attempts: readonly Attempt[], exit: Exit, now: number): void {
    const { lifecycle, blockedNodes } = this.parts;
    for (const { record } of attempts) {
      for (const [index, task] of record.tasks.entries()) {
        if (isWithExecutor(task)) blockedNodes.blockUntilStopped(task.placement.node, { attempt: record.id, index });
      }
    }
    if (exit.state === "preempted") lifecycle.stop(attempts, { reason: exit.state, afterwards: "requeue" }, now);
    else lifecycle.fail(attempts, exit, now);
  }
}
