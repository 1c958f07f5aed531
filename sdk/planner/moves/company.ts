// Replicas that can move only together: a gang that has a topology, and a partner with its followers.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { intersect, type Mask } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { sumDemands } from "../../model/demand.js";
import type { Move, ReasonCount } from "../../model/results.js";
import { binpack } from "../../policies/packing.js";
import { Request, type Scope } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { placeGroup, SEARCH_LIMIT } from "../groups/place-group.js";
import { PlanBuilder } from "../plan-builder.js";
import type { Followers } from "./followers.js";
import { lift } from "./lift.js";

export interface Company {
  /** The tasks that are placed in one go, of a replica or of a gang; each after its partner. */
  readonly members: Binding[][];
  /** Those in which some member follows another. */
  readonly topologies: Set<string>;
}

/** How many domains are tried for a partner whose followers then find no place. */
const MAX_DOMAINS = 16;

export function isMovable({ pinned, spec }: Definition): boolean {
  return !pinned && spec.replicas !== "all";
}

/** All that must go where this task's replica goes. Undefined if some of it may not, or is not among `allowed`. */
export function companyOf(
  inventory: Inventory,
  followers: Followers,
  task: Binding,
  allowed?: ReadonlySet<Binding>,
): Company | undefined {
  const mark = inventory.mark();
  const company: Company = { members: [], topologies: new Set() };
  const join = ({ definition, replica }: Binding): boolean => {
    const active = inventory.running.get(definition.id);
    if (!active?.bindingOf(replica, 0)) return true;
    const isGang = definition.gangTopology !== undefined;
    if (!isMovable(definition) || (isGang && allowed && active.size > allowed.size)) return false;
    const tasks = isGang ? active.bindings() : active.bindingsOf(replica);
    company.members.push(tasks);
    lift(inventory, tasks);
    return !allowed || tasks.every((each) => allowed.has(each));
  };
  const peers = new Set<string>();
  let complete = join(task);
  for (const tasks of company.members) {
    for (const bond of complete ? tasks.flatMap((each) => followers.leftBy(each, peers)) : []) {
      company.topologies.add(bond.topology);
      complete &&= bond.followers.every(join);
    }
  }
  inventory.rollback(mark);
  return complete ? company : undefined;
}

/** Keeps the places to which the first member's followers could come. */
function keepPromising(evaluation: EvaluationContext, { members, topologies }: Company, candidates: Mask): void {
  const { engine, inventory } = evaluation.solver;
  for (const topology of topologies) intersect(candidates, inventory.index.byLabel(topology).covered);
  if (topologies.size !== 1 || !(topologies.has("node") || topologies.has("host"))) return;
  const tasks = members.flat();
  const isElsewhere = ({ slot, definition }: Binding): boolean => slot !== tasks[0].slot || definition.parts.length > 1;
  if (tasks.some(isElsewhere)) return;
  for (const { definition } of tasks)
    intersect(candidates, new Request(evaluation, definition, 0, definition.parts[0]).suitable);
  engine.filter(engine.query(sumDemands(tasks.map(({ demand }) => demand)), binpack), candidates);
}

/** A draft that places the members as if they were new, and is undone already; or why there is none. */
export function sketch(
  evaluation: EvaluationContext,
  company: Company,
  restrict: Scope["restrict"],
  quiet: boolean,
): PlanBuilder | ReasonCount[] {
  const { inventory } = evaluation.solver;
  const { members, topologies } = company;
  const domainCount = (topology: string): number =>
    topology === "node" ? Infinity : [...inventory.index.byLabel(topology).values()].length;
  const [narrowest] = [...topologies].sort((a, b) => domainCount(b) - domainCount(a));
  const failed: string[] = [];
  const lead = (candidates: Mask): void => {
    restrict?.(candidates);
    for (const value of failed) inventory.index.byLabel(narrowest).setBits(value, candidates, false);
    keepPromising(evaluation, company, candidates);
  };
  while (failed.length < MAX_DOMAINS) {
    // With followers, the first member's reasons would leave out the nodes that are passed over for their sake.
    const builder = new PlanBuilder(evaluation, quiet || members.length > 1);
    const mark = inventory.mark();
    lift(inventory, members.flat());
    let reasons: ReasonCount[] | undefined;
    const stuck = members.findIndex((tasks, index) => {
      const replicas = [...new Set(tasks.map(({ replica }) => replica))];
      reasons = placeGroup(builder, tasks[0].definition, replicas, {
        restrict: index === 0 ? lead : restrict,
      })?.reasons;
      return reasons;
    });
    if (stuck > 0)
      failed.push(
        inventory.nodes.label(inventory.nodes.slotOf(builder.placements[0].node) as number, narrowest) as string,
      );
    inventory.rollback(mark);
    if (!reasons) return builder;
    if (stuck === 0) return reasons;
  }
  return [{ ...SEARCH_LIMIT }];
}

/** The moves that bring running tasks to where a sketch placed them. */
export function movesTo({ placements, inventory: { running, nodes } }: PlanBuilder): Move[] {
  return placements.flatMap(({ workload, replica, task, node: to, gpus }) => {
    const old = running
      .get(workload)
      ?.bindingsOf(replica)
      .find(({ taskName }) => taskName === task) as Binding;
    const from = nodes.ids[old.slot];
    return from === to && `${old.cards}` === `${gpus}` ? [] : [{ workload, replica, task, from, to, gpus }];
  });
}
