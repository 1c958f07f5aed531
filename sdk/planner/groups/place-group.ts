// A group is a set of tasks that is placed whole or not at all: a gang, or one replica whose tasks span nodes.
import type { Definition } from "../../model/definition.js";
import type { ReasonCount } from "../../model/results.js";
import { admissionRefusal } from "../../rules/admission.js";
import { cardChoiceMatters } from "../decision/card-search.js";
import { ANYWHERE, Request, type Scope } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { Backtracking, type Strategy } from "./backtracking.js";
import { Hierarchy } from "./hierarchy.js";

export interface GroupFailure {
  /** This many of the replicas would have had a place. */
  readonly fitted: number;
  /** These say why the next replica had none. */
  readonly reasons: ReasonCount[];
}

export const SEARCH_LIMIT: ReasonCount = { reason: "search-limit", nodes: 0 };

function placeInHierarchy(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope,
): boolean {
  return definition.gangLevels.length > 0 && new Hierarchy(builder, definition, replicas, scope).place();
}

/** Takes the best node for each task, in one domain after another, and tells whether all were placed. It never evicts. */
export function placeGroupGreedily(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope,
): boolean {
  return (
    placeInHierarchy(builder, definition, replicas, scope) ||
    new Backtracking(builder, { definition, replicas, scope, strategy: "greedy" }).run()
  );
}

/** Places all of these replicas or none, trying the cheapest strategy first. Returns undefined on success. */
export function placeGroup(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope = ANYWHERE,
): GroupFailure | undefined {
  if (replicas.length === 0) return undefined;
  const search = (strategy: Strategy): Backtracking =>
    new Backtracking(builder, { definition, replicas, scope, strategy });

  // 1. Take the best node for each task, in the fewest domains if the gang has levels. This places most groups.
  if (placeInHierarchy(builder, definition, replicas, scope)) return undefined;
  const greedy = search("greedy");
  if (greedy.run()) return undefined;
  const { fitted = 0, step: stuckAt = 0, reasons = [] } = greedy.deadEnd ?? {};
  let { gaveUp } = greedy;

  // 2. Revise the choices, unless the very first task had no node or no other choice can do better.
  const first = new Request(builder.evaluation, definition, replicas[0], definition.parts[0], scope);
  const mayProvision = first.tiers.some((tier) => first.mayProvision(tier));
  if (admissionRefusal(first, replicas.length)) return { fitted, reasons };
  if (stuckAt > 0 && (mayProvision || !isGreedyExact(first))) {
    if (mayProvision && search("large-nodes").run()) return undefined;
    const exhaustive = search("exhaustive");
    if (exhaustive.run()) return undefined;
    gaveUp = exhaustive.gaveUp;
  }

  // 3. Evict replicas of lower priority.
  if (builder.evaluation.options.preempt) {
    const preempting = search("preempting");
    if (preempting.run()) return undefined;
    gaveUp ||= preempting.gaveUp;
  }
  return { fitted, reasons: gaveUp ? withSearchLimit(reasons) : reasons };
}

/** Equal replicas that no relation touches fill the existing nodes to the same count in any order. */
function isGreedyExact({ definition, inventory, isRelated, part }: Request): boolean {
  return (
    definition.parts.length === 1 &&
    !isRelated &&
    !definition.constraints.variesByReplica &&
    !cardChoiceMatters(inventory, part)
  );
}

function withSearchLimit(reasons: ReasonCount[]): ReasonCount[] {
  return reasons.some(({ reason }) => reason === SEARCH_LIMIT.reason) ? reasons : [{ ...SEARCH_LIMIT }, ...reasons];
}
