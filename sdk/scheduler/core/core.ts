// The scheduler's core. It is synchronous, does no I/O and reads no clock. A driver uses it in a loop:
//
//   1. `step(input, now)` changes the records and the fleet, and returns effects.
//   2. A driver that stores the state calls `takeChanges()`, and commits them in one transaction.
//   3. Only then does it perform the effects. What comes of them is further input.
//
// A restart is `SchedulerCore.restore` with the stored records, and then the input `resume`.
import { type Fleet, fleetFromRecords } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import type { Profiles } from "../../model/intent/profiles.js";
import type { FleetOptions } from "../../model/options.js";
import type { ReplicaRef } from "../../model/results.js";
import type { Effect, Input } from "./messages.js";
import type { RecordChange } from "./output.js";
import { buildParts, type CoreOptions, type CoreParts } from "./parts.js";
import { Persistence } from "./persistence.js";
import { SchedulerReader } from "./reader.js";
import type { SchedulerState } from "./records.js";
import { ServiceMoves } from "./service-moves.js";

export type { CoreOptions };

const NEEDS_CYCLE: Effect = { type: "needs-cycle" };

export class SchedulerCore {
  /** The driver resolves intents with these, when it defines the workloads that it puts into inputs. */
  readonly profiles: Profiles;
  /** This answers questions about the state, and changes nothing. */
  readonly read: SchedulerReader;
  /** The driver may read the fleet, but changes it only through inputs. */
  readonly fleet: Fleet;
  private readonly parts: CoreParts;
  private readonly persistence: Persistence;
  private readonly serviceMoves: ServiceMoves;
  private isStopped: boolean;

  /** The core owns the records from now on. `fleetOptions` are not stored either. */
  static restore(state: SchedulerState, options: CoreOptions, fleetOptions?: FleetOptions): SchedulerCore {
    const holding = state.queuedJobs.filter(({ held }) => held > 0);
    const workloads = new Map(holding.map(({ workload }) => [workload.id, workload]));
    for (const { outgoing } of state.attempts) if (outgoing) workloads.set(outgoing.id, outgoing.workload);
    return new SchedulerCore(fleetFromRecords(state, workloads, fleetOptions), options, state);
  }

  /** The core owns the fleet from now on. Only `restore` gives a `state`. */
  constructor(fleet: Fleet, options: CoreOptions, state?: SchedulerState) {
    const parts = buildParts(fleet, options, state);
    this.fleet = fleet;
    this.parts = parts;
    this.profiles = parts.profiles;
    this.isStopped = state?.scheduler[0].isStopped ?? false;
    this.read = new SchedulerReader(parts);
    this.persistence = new Persistence(fleet, parts, state);
    this.serviceMoves = new ServiceMoves(parts);
  }

  step(input: Input, now: number): Effect[] {
    this.apply(input, now);
    return this.parts.output.takeEffects();
  }

  /** Returns the records that have changed since the last call. They are the core's own: store them before a step. */
  takeChanges(): RecordChange[] {
    return this.persistence.takeChanges(this.isStopped);
  }

  /** Returns all the records. They are the core's own: store them before a step. */
  snapshot(): SchedulerState {
    return this.persistence.snapshot(this.isStopped);
  }

  /** Returns the workload as it would be queued, and changes nothing. Throws if it would be refused. */
  admit(definition: Definition, user: string | undefined, at: Segments): Definition {
    return this.parts.admission.admit(definition, user, at);
  }

  /** Throws if the scheduler takes no more work. */
  checkOpen(): void {
    if (this.isStopped) throw new FleetfitError("not-allowed", "the scheduler has been stopped; make a new one");
  }

  private apply(input: Input, now: number): void {
    const { queue, store, admission, lifecycle, dispatcher, services, output } = this.parts;
    const { launcher, taskReports, launchedNodes, nodeReports, drains, accounts } = this.parts;
    switch (input.type) {
      // These inputs give the queue nothing new to look at, or ask for a cycle themselves when they do.
      case "schedule":
        this.schedule(now);
        return;
      case "launch":
        launcher.launch(input.batch, now);
        return;
      case "deadline":
        launcher.deadlinePassed(input.attempt, now);
        return;
      case "task-started":
        taskReports.progressed(input, now);
        if (this.serviceMoves.areUnderWay) break;
        return;
      case "task-created":
      case "task-set-key":
      case "task-reported":
        taskReports.progressed(input, now);
        return;

      // These are followed by a cycle.
      case "task-ended":
        taskReports.ended(input, now);
        break;
      case "provision-ended":
        dispatcher.provisionEnded(input.request, input.node, input.error, now);
        break;
      case "deprovision-ended":
        if (!launchedNodes.isLeaving(input.node)) break;
        if (input.error === undefined) this.removeNode(input.node, now);
        else launchedNodes.deprovisionFailed(input.node, this.isStopped, now);
        break;
      case "declare-service":
        this.checkOpen();
        services.declareOne(admission.ofService(input.definition, input.user), input.user, now);
        break;
      case "drain":
        nodeReports.cordon(input.node, now);
        drains.start(input.node);
        break;
      case "submit":
        this.checkOpen();
        lifecycle.submit(admission.ofJob(input.definition, input.user), { user: input.user, isService: false }, now);
        break;
      case "reconcile":
        this.checkOpen();
        services.declare(admission.ofServices(input.definitions, input.user), input.user, now);
        break;
      case "cancel": {
        const job = store.live.get(input.job);
        services.forget(input.job);
        if (job) lifecycle.cancel(job, now);
        break;
      }
      case "add-nodes":
        queue.addNodes(input.nodes);
        services.coverNodes(now);
        break;
      case "update-node":
        nodeReports.update(input.node, input.change, now);
        if (input.change.state === "ready") drains.end(input.node);
        services.coverNodes(now);
        break;
      case "node-lost":
        nodeReports.lost(input.node, now);
        break;
      case "node-reported":
        if (nodeReports.reported(input.node, input.tasks, now)) services.coverNodes(now);
        break;
      case "set-accounts":
        accounts?.configure(input.accounts);
        queue.quotasChanged();
        break;
      case "remove-node":
        output.emit({ type: "node-removed", lostReplicas: this.removeNode(input.node, now) });
        break;
      case "stop":
        this.isStopped = true;
        services.declare([], undefined, now);
        for (const job of [...store.live.values()]) lifecycle.cancel(job, now);
        break;
      case "resume":
        launcher.resume();
        launchedNodes.resume();
        break;
    }
    output.emit(NEEDS_CYCLE);
  }

  private schedule(now: number): void {
    const { queue, services, dispatcher, output, launchedNodes } = this.parts;
    services.retryBlockedUpdates(now);
    this.serviceMoves.advance(now);
    const { nominationCount } = queue;
    const hasNewNodes = dispatcher.schedule(now);
    // A nomination may have ended without a start, and then nothing else would prompt its rollout to go on.
    if (queue.nominationCount < nominationCount && this.serviceMoves.areUnderWay) output.emit(NEEDS_CYCLE);
    if (hasNewNodes) {
      services.coverNodes(now);
      output.emit(NEEDS_CYCLE);
    }
    launchedNodes.review(this.isStopped, now);
  }

  private removeNode(node: string, now: number): ReplicaRef[] {
    const { dispatcher, nodeReports, drains, services } = this.parts;
    const lost = dispatcher.removeNode(node, { state: "lost", error: `its node ${show(node)} was removed` }, now);
    nodeReports.forget(node);
    drains.end(node);
    services.coverNodes(now);
    return lost;
  }
}
