// Finds a running replica a new place: by itself if it can, and otherwise with its whole move group.

import { isSameAssignment } from "../../inventory/assignment.js";
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { Part } from "../../model/definition.js";
import type { ReasonCount } from "../../model/results.js";
import type { Confinement } from "../../rules/rule.js";
import { findPlace } from "../decision/cascade.js";
import { Request, type Scope } from "../decision/request.js";
import { exceededBudgets, moveBlockers } from "../disruption.js";
import { scopesNearGang } from "../groups/near-gang.js";
import { SEARCH_LIMIT } from "../groups/place-group.js";
import type { PlanBuilder } from "../plan-builder.js";
import type { AffinityDependents } from "./dependents.js";
import { bindTentatively, rebind, tasksOf } from "./detach.js";
import { findMoveGroup, planGroupMove } from "./move-group.js";
import { tryMoves } from "./replay-moves.js";
import type { StuckReplicas } from "./stuck-replicas.js";

export interface MoveRequest {
  /** Says whether a task must leave its place. The caller makes sure that the search cannot choose that place again. */
  mustLeave(task: Binding): boolean;
  /** Says that nothing fits where tasks must leave, even once they have. So they need not hold their capacity there. */
  readonly isSourceClosed?: boolean;
  /** Says whether a move group may hold a task. By default it may hold any. */
  readonly mayJoinGroup?: (task: Binding) => boolean;
  /** Is given a task of each replica that is about to move. It returns a test, which can veto the move once it is made. */
  guard?(replicas: readonly Binding[]): () => boolean;
  readonly restrict?: Scope["restrict"];
  /** This remembers the groups that found no place, and why, so that each is tried once and not for every member. */
  readonly failedGroups?: Map<string, ReasonCount[]>;
  /** This does the same for single replicas. The caller makes it forget after a move, and when the request changes. */
  readonly stuck?: StuckReplicas;
  /** Asks for the reasons of a failure. Counting them visits every node. */
  readonly countsReasons?: boolean;
}

export interface MoveResult {
  readonly moved: boolean;
  /** These say why the replica did not move. They are complete only if the request asked for them. */
  readonly reasons: ReasonCount[];
}

const MOVED: MoveResult = { moved: true, reasons: [] };
const notMoved = (reasons: ReasonCount[] = []): MoveResult => ({ moved: false, reasons });

/** This stands for the domain of a node that lacks the label. No node is in it, so nothing can be confined to it. */
const NOWHERE = "\0";

export class Mover {
  private readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly dependents: AffinityDependents;

  constructor(builder: PlanBuilder, dependents: AffinityDependents) {
    this.builder = builder;
    this.inventory = builder.inventory;
    this.dependents = dependents;
  }

  /** Moves the replica of this task, or changes nothing. */
  move(task: Binding, request: MoveRequest): MoveResult {
    const tasks = tasksOf(this.inventory, task);
    const blockers = moveBlockers(this.inventory, tasks[0], this.builder.evaluation.movePurpose);
    if (blockers.length > 0) return notMoved(blockers);
    const knownReasons = request.stuck?.reasonsFor(tasks[0]);
    if (knownReasons) return notMoved(knownReasons);
    const alone = this.guarded([task], request, () => this.moveAlone(tasks, request));
    if (alone.moved) return alone;
    const inGroup = this.moveInGroup(tasks[0], request);
    if (inGroup.moved) return inGroup;
    // The group's reasons are the better ones, if they say more than that the search gave up.
    const saysLittle = inGroup.reasons.every(({ reason }) => reason === SEARCH_LIMIT.reason);
    return notMoved([...inGroup.reasons, ...(saysLittle ? alone.reasons : [])]);
  }

  /** Makes a move, and undoes it if it fails or the request's guard vetoes it. */
  private guarded(replicas: readonly Binding[], { guard }: MoveRequest, move: () => MoveResult): MoveResult {
    const mark = this.builder.mark();
    const isAcceptable = guard?.(replicas);
    const result = move();
    const isKept = result.moved && (isAcceptable?.() ?? true);
    if (isKept) return result;
    this.builder.rollbackKeepingFailures(mark);
    return notMoved(result.reasons);
  }

  /** Moves only the parts that must leave. They stay in the domains of the replica's other tasks, gang and dependents. */
  private moveAlone(tasks: readonly Binding[], options: MoveRequest): MoveResult {
    const { mustLeave, isSourceClosed, restrict, countsReasons, stuck } = options;
    const { builder, inventory } = this;
    const [{ definition }] = tasks;
    const { parts, together, gangTopology } = definition;
    const topologies = gangTopology === undefined ? [] : [gangTopology];
    if (parts.length > 1 && together !== "none") topologies.push(together);
    for (const task of tasks) inventory.unbind(task);
    const held = bindTentatively(inventory, isSourceClosed ? tasks.filter((task) => !mustLeave(task)) : tasks);
    const targets: Binding[] = [];
    const leaving = parts.filter((each) => each.tasks.some((task) => mustLeave(tasks[task])));
    for (const part of leaving) {
      const confinements: Confinement[] = [];
      for (const task of part.tasks) confinements.push(...this.dependents.strandedBy(tasks[task]));
      for (const topology of topologies)
        confinements.push({ topology, value: inventory.nodes.label(tasks[part.tasks[0]].slot, topology) ?? NOWHERE });
      const { request, slot } = this.findTarget(tasks[0], part, { confinements, restrict });
      if (slot < 0) {
        const reasons = countsReasons ? builder.reasonsFor(request) : [];
        const isSolitary = parts.length === 1 && !definition.spec.gang && !this.dependents.isPartner(definition);
        if (isSolitary) stuck?.note(request, tasks[0].slot, reasons);
        return notMoved(reasons);
      }
      // A part holds its new place only while the parts after it look for theirs.
      const prepared = builder.prepare(request, slot);
      targets.push(...(part === leaving.at(-1) ? prepared : bindTentatively(inventory, prepared)));
    }
    for (const target of targets) if (target.tentative) inventory.unbind(target);
    for (const binding of held) inventory.unbind(binding);
    rebind(inventory, tasks, targets);
    for (const target of targets) {
      const source = tasks[target.task];
      if (source.slot !== target.slot || !isSameAssignment(source.devices, target.devices))
        builder.recordMove(source, target);
    }
    return MOVED;
  }

  /** The slot is -1 if the part fits nowhere. The request is then the widest that was tried. */
  private findTarget({ definition, replica }: Binding, part: Part, scope: Scope): { request: Request; slot: number } {
    const decide = (within: Scope): { request: Request; slot: number } => {
      const request = new Request(this.builder.evaluation, definition, replica, part, within);
      return { request, slot: findPlace(request) };
    };
    for (const near of scopesNearGang(this.inventory, definition, scope)) {
      const decision = decide(near);
      if (decision.slot >= 0) return decision;
    }
    return decide(scope);
  }

  /** Returns why the group must stay, or undefined if it may move. Only a budget's name says which member is held. */
  private groupBlockers(replicas: readonly Binding[]): ReasonCount[] | undefined {
    const { inventory, builder } = this;
    for (const replica of replicas) {
      const blockers = moveBlockers(inventory, replica, builder.evaluation.movePurpose);
      if (blockers.length > 0) return blockers.filter(({ budget }) => budget !== undefined);
    }
    // The leader's own replicas, a gang or peers, cannot run apart. So they are all down at the same time.
    const leaders = replicas.filter(({ definition }) => definition === replicas[0].definition);
    const exceeded = leaders.length > 1 ? exceededBudgets(inventory, leaders) : [];
    return exceeded.length > 0 ? exceeded : undefined;
  }

  private moveInGroup(task: Binding, request: MoveRequest): MoveResult {
    const { builder, inventory, dependents } = this;
    const { failedGroups, restrict } = request;
    const { definition } = task;
    const spansNodes = definition.parts.length > 1 || definition.gangTopology !== undefined;
    const isPartner = dependents.isPartner(definition);
    if (!spansNodes && !isPartner) return notMoved();

    // Replicas that have no dependents or volumes of their own are alike, so one failure stands for the whole workload.
    const isDistinct = isPartner || definition.constraints.variesByReplica;
    const keyOf = ({ replica }: Binding): string => `${isDistinct ? replica : ""} ${definition.id}`;
    const knownReasons = failedGroups?.get(keyOf(task));
    if (knownReasons) return notMoved(knownReasons);
    const group = findMoveGroup(inventory, dependents, task, request.mayJoinGroup);
    if (!group || (!spansNodes && group.members.length === 1)) return notMoved();

    const replicas = group.members.flat().filter((each) => each.task === 0);
    const blockers = this.groupBlockers(replicas);
    // A failure that is remembered may be reported later, so it needs its reasons now.
    const options = { restrict, countsReasons: failedGroups !== undefined };
    const found = blockers ? { reasons: blockers } : planGroupMove(builder.evaluation, group, options);
    // The trial saw none of the old places. The real moves give them up one by one, so each is checked again.
    const result =
      "moves" in found
        ? this.guarded(replicas, request, () => (tryMoves(builder, found, dependents) ? MOVED : notMoved()))
        : notMoved(found.reasons);
    if (result.moved) return result;
    for (const each of replicas)
      if (each.definition.id === definition.id) failedGroups?.set(keyOf(each), result.reasons);
    return result;
  }
}
