// Moves services off the nodes that are being drained, one replica of each at a time, and within their budgets.
import TinyQueue from "tinyqueue";
import type { ReasonCount } from "../../model/results.js";
import type { Wait } from "../queue/types.js";
import { attemptsOf } from "./dispatcher.js";
import { DrainingAttempts } from "./draining-attempts.js";
import type { Attempt, Job } from "./job.js";
import type { Output } from "./output.js";
import type { DrainRecord } from "./records.js";
import { canRoll, isSettled, type Rollouts, type RolloutsParts } from "./rollouts.js";
import type { Services } from "./services.js";

export interface DrainsParts extends RolloutsParts {
  readonly rollouts: Rollouts;
  readonly output: Output;
}

function refusedFor(reasons: ReasonCount[]): Wait | undefined {
  return reasons.length > 0 ? { reason: "no-capacity", reasons } : undefined;
}

export class Drains {
  private readonly parts: DrainsParts;
  private readonly nodes: Set<string>;
  private readonly attempts = new DrainingAttempts();
  /** The attempts on these draining nodes must be listed again. */
  private readonly changedNodes: Set<string>;

  constructor(parts: DrainsParts, records: readonly DrainRecord[]) {
    this.parts = parts;
    this.nodes = new Set(records.map(({ node }) => node));
    this.changedNodes = new Set(this.nodes);
    parts.store.onServiceAttempt = ({ record }) => {
      for (const { placement } of record.tasks)
        if (this.nodes.has(placement.node)) this.changedNodes.add(placement.node);
    };
  }

  get isUnderWay(): boolean {
    return this.nodes.size > 0;
  }

  records(): DrainRecord[] {
    return [...this.nodes].map((node) => ({ node }));
  }

  /** The caller must have cordoned the node. */
  start(node: string): void {
    this.nodes.add(node);
    this.changedNodes.add(node);
    this.parts.output.changes?.put("drains", node, { node });
  }

  end(node: string): void {
    this.attempts.set(node, []);
    this.changedNodes.delete(node);
    if (this.nodes.delete(node)) this.parts.output.changes?.delete("drains", node);
  }

  /** Starts every move that may start now, and adds to `stalls` the services that cannot move. */
  advance(services: Pick<Services, "isDeclared">, stalls: Map<Job, Wait>, now: number): void {
    for (const node of this.changedNodes) this.attempts.set(node, this.attemptsToMove(node));
    this.changedNodes.clear();
    const { changedServices } = this.parts.store;
    for (const job of changedServices) if (isSettled(job)) changedServices.delete(job);
    const unsettled = new Set([...changedServices].filter(({ id }) => services.isDeclared(id)));
    const busyBudgets = new Set([...unsettled].flatMap((job) => this.budgetsOf(job)));
    // The attempts are tried in order of id, until one of each service has moved.
    const cursors = new TinyQueue(
      [...this.attempts.byJob].flatMap(([job, attempts]) => (unsettled.has(job) ? [] : { attempts, next: 0 })),
      (a, b) => a.attempts[a.next].record.id - b.attempts[b.next].record.id,
    );
    for (let cursor = cursors.pop(); cursor; cursor = cursors.pop()) {
      const attempt = cursor.attempts[cursor.next++];
      const { job } = attempt;
      // The fleet counts a replica as ready once it has a node, so a budget is asked only while all under it are settled.
      const budgets = this.budgetsOf(job);
      const busy = budgets.filter((name) => busyBudgets.has(name));
      const stall =
        refusedFor(busy.map((budget) => ({ reason: "disruption-budget", budget, nodes: 0 }))) ??
        this.move(attempt, now);
      if (stall) {
        stalls.set(job, stall);
        if (cursor.next < cursor.attempts.length) cursors.push(cursor);
        continue;
      }
      stalls.delete(job);
      for (const name of budgets) busyBudgets.add(name);
    }
  }

  /** Ends the node's drain if there is none. Jobs run to their end, and a per-node service stays. */
  private attemptsToMove(node: string): Attempt[] {
    const { handle, queue } = this.parts;
    // A node whose launch has failed has left the fleet.
    const exists = handle.read((state) => state.nodeShape(node) !== undefined);
    const attempts = (exists ? queue.replicasOn(node) : [])
      .flatMap(attemptsOf)
      .filter(({ job, isActive }) => job.isService && !job.definition.perNode && isActive);
    if (attempts.length === 0) this.end(node);
    return attempts;
  }

  private budgetsOf({ definition }: Job): string[] {
    return this.parts.handle.read((state) => state.budgetsOf(definition));
  }

  /** Returns why the attempt stays. A gang moves whole. */
  private move(attempt: Attempt, now: number): Wait | undefined {
    const { handle, queue, lifecycle, rollouts } = this.parts;
    const { job } = attempt;
    if (attempt.record.outgoing) return refusedFor([{ reason: "pinned", nodes: 0 }]);
    const { definition: declared, queued } = job;
    const moved = canRoll(declared) ? [attempt] : job.liveAttempts();
    const replicas = moved.map(({ record }) => record.replica);
    const replacement = { declared, stopped: replicas, outgoing: [], started: replicas, nodes: [] };
    const stall =
      refusedFor(handle.read((state) => state.drainBlockers(job.id, replicas))) ??
      (canRoll(declared) ? queue.whyNotReplace(queued, replacement) : queue.nominate(queued, replacement));
    if (stall) return stall;
    if (canRoll(declared)) rollouts.setAside(attempt, "drain");
    else lifecycle.stop(moved, { reason: "canceled", afterwards: "requeue" }, now);
    return undefined;
  }
}
