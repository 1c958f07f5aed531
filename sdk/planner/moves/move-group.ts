// A move group is a set of replicas that can leave their domain only together: a replica of several tasks, a gang that
// has a topology, or a partner with its dependents.

import { assignmentFields, assignmentOf, isSameAssignment } from "../../inventory/assignment.js";
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { intersect, type Mask } from "../../inventory/mask.js";
import { sumDemands } from "../../model/demand.js";
import type { Move, ReasonCount } from "../../model/results.js";
import { binpack } from "../../policies/packing.js";
import { Request, type Scope } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { placeGroup, SEARCH_LIMIT } from "../groups/place-group.js";
import { PlanBuilder } from "../plan-builder.js";
import type { AffinityDependents } from "./dependents.js";
import { detach } from "./detach.js";
import type { MoveSequence } from "./replay-moves.js";

export interface MoveGroup {
  /** A member is the tasks of one replica, or of one gang. The first is the leader, and each follows its partner. */
  readonly members: Binding[][];
  /** These are the topologies in which some member depends on another. */
  readonly topologies: Set<string>;
}

interface GroupMoveOptions {
  readonly restrict: Scope["restrict"];
  readonly countsReasons: boolean;
}

/** The search gives up after this many domains that took the leader but not all of its dependents. */
const MAX_DOMAINS = 16;

/** Finds all that must go where this task's replica goes. Returns undefined if `mayJoin` refuses some of it. */
export function findMoveGroup(
  inventory: Inventory,
  dependents: AffinityDependents,
  leader: Binding,
  mayJoin: (task: Binding) => boolean = () => true,
): MoveGroup | undefined {
  const group: MoveGroup = { members: [], topologies: new Set() };

  /** Members are detached as they join, which reveals the dependents that they strand in turn. */
  const tryJoin = (task: Binding): boolean => {
    const { definition, replica } = task;
    const active = inventory.running.get(definition.id);
    const hasJoined = !active?.bindingOf(replica, 0);
    if (!active || hasJoined) return true;
    const isGang = definition.gangTopology !== undefined;
    if (isGang && active.find((each) => !mayJoin(each))) return false;
    const tasks = isGang ? active.bindings() : active.bindingsOf(replica);
    if (!tasks.every(mayJoin)) return false;
    group.members.push(tasks);
    detach(inventory, tasks);
    return true;
  };

  /** This is a breadth-first search, in which the list of members is the queue. */
  const tryJoinAll = (): boolean => {
    const seenPeers = new Set<string>();
    for (const member of group.members) {
      for (const { topology, tasks } of member.flatMap((task) => dependents.strandedBy(task, seenPeers))) {
        group.topologies.add(topology);
        const allJoined = tasks.every(tryJoin);
        if (!allJoined) return false;
      }
    }
    return true;
  };

  const mark = inventory.mark();
  const isComplete = tryJoin(leader) && tryJoinAll();
  inventory.rollback(mark);
  return isComplete ? group : undefined;
}

/** Narrows the leader's candidates to the nodes where its dependents could follow it. */
function keepViable(evaluation: EvaluationContext, { members, topologies }: MoveGroup, candidates: Mask): void {
  const { engine, inventory } = evaluation.solver;
  for (const topology of topologies) intersect(candidates, inventory.index.byLabel(topology).covered);
  // If the whole group must share one node, that node must suit every task and hold their sum.
  if (topologies.size !== 1 || !(topologies.has("node") || topologies.has("host"))) return;
  const tasks = members.flat();
  const isElsewhere = ({ slot, definition }: Binding): boolean => slot !== tasks[0].slot || definition.parts.length > 1;
  if (tasks.some(isElsewhere)) return;
  for (const { definition, replica } of tasks)
    intersect(candidates, new Request(evaluation, definition, replica, definition.parts[0]).suitable);
  engine.filter(engine.query(sumDemands(tasks.map(({ demand }) => demand)), binpack), candidates);
}

/** Returns the moves that take running tasks to where a trial placed them. */
function movesTo({ placements, inventory: { running, nodes } }: PlanBuilder): Move[] {
  return placements.flatMap((placement) => {
    const { workload, replica, task, node: to } = placement;
    const source = running
      .get(workload)
      ?.bindingsOf(replica)
      .find(({ taskName }) => taskName === task) as Binding;
    const from = nodes.ids[source.slot];
    const devices = assignmentOf(placement);
    if (from === to && isSameAssignment(source.devices, devices)) return [];
    return [{ workload, replica, task, from, to, ...assignmentFields(devices) }];
  });
}

/** Places the members in turn, and returns why the first that does not fit was refused. */
function placeMembers(
  trial: PlanBuilder,
  { members }: MoveGroup,
  leader: Scope,
  others: Scope,
): ReasonCount[] | undefined {
  for (const [index, tasks] of members.entries()) {
    const replicas = [...new Set(tasks.map(({ replica }) => replica))];
    const failure = placeGroup(trial, tasks[0].definition, replicas, index === 0 ? leader : others);
    if (failure) return failure.reasons;
  }
  return undefined;
}

/**
 * Searches for the group's new places in a trial, as if its members were new, and changes nothing. Where the leader fits
 * but a dependent does not, it rules out the leader's domain and tries again.
 */
export function planGroupMove(
  evaluation: EvaluationContext,
  group: MoveGroup,
  { restrict, countsReasons }: GroupMoveOptions,
): MoveSequence | { readonly reasons: ReasonCount[] } {
  const { inventory } = evaluation.solver;
  const { members, topologies } = group;
  const domainCount = (topology: string): number =>
    topology === "node" ? Infinity : [...inventory.index.byLabel(topology).values()].length;
  const [narrowest] = [...topologies].sort((a, b) => domainCount(b) - domainCount(a));
  const failedDomains: string[] = [];
  const restrictLeader = (candidates: Mask): void => {
    restrict?.(candidates);
    for (const value of failedDomains) inventory.index.byLabel(narrowest).clearBits(value, candidates);
    keepViable(evaluation, group, candidates);
  };
  while (failedDomains.length < MAX_DOMAINS) {
    // A leader's reasons would mislead, since they leave out the nodes that were passed over for its dependents' sake.
    const trial = new PlanBuilder(evaluation, !(countsReasons && members.length === 1));
    const mark = inventory.mark();
    detach(inventory, members.flat());
    const reasons = placeMembers(trial, group, { restrict: restrictLeader }, { restrict });
    const leaderNode = trial.placements.at(0)?.node;
    if (reasons && leaderNode !== undefined)
      failedDomains.push(inventory.nodes.label(inventory.nodes.slotOf(leaderNode) as number, narrowest) as string);
    inventory.rollback(mark);
    if (!reasons) return { provisions: trial.provisions, moves: movesTo(trial) };
    if (leaderNode === undefined) return { reasons };
  }
  return { reasons: [{ ...SEARCH_LIMIT }] };
}
