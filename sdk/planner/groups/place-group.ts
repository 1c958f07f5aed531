import type { Definition } from "../../model/definition.js";
import type { ReasonCount } from "../../model/results.js";
import { cardChoiceMatters } from "../decision/card-search.js";
import { ANYWHERE, Request, type Scope } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { Backtracking, type Strategy } from "./backtracking.js";

export interface GroupFailure {
  /** How many of the replicas would have had a place. */
  readonly fitted: number;
  /** Why the next had none. */
  readonly reasons: ReasonCount[];
}

export const SEARCH_LIMIT: ReasonCount = { reason: "search-limit", nodes: 0 };

/** Whether taking the best place for each, domain by domain, places them all. It never evicts. */
export function placeGroupGreedily(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope,
): boolean {
  return new Backtracking(builder, definition, replicas, scope, "greedy").run();
}

/** Places all of these replicas or none, with ever dearer strategies. Returns nothing on success. */
export function placeGroup(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope = ANYWHERE,
): GroupFailure | undefined {
  if (replicas.length === 0) return undefined;
  const pass = (strategy: Strategy): Backtracking => new Backtracking(builder, definition, replicas, scope, strategy);
  const greedy = pass("greedy");
  if (greedy.run()) return undefined;

  const { fitted = 0, step = 0, reasons = [] } = greedy.deadEnd ?? {};
  const probe = new Request(builder.evaluation, definition, replicas[0], definition.parts[0], scope);
  const provisions = probe.tiers.some((tier) => probe.mayProvision(tier));
  let { gaveUp } = greedy;
  // Alike replicas that no relation touches take the same room wherever they go, so for them greedy is exact.
  const isAlike = definition.parts.length === 1 && !probe.isRelated && !cardChoiceMatters(probe.part);
  if (step > 0 && (!isAlike || provisions)) {
    if (provisions && pass("roomy").run()) return undefined;
    const exhaustive = pass("exhaustive");
    if (exhaustive.run()) return undefined;
    gaveUp = exhaustive.gaveUp;
  }
  if (builder.evaluation.options.preempt) {
    const preempting = pass("preempting");
    if (preempting.run()) return undefined;
    gaveUp ||= preempting.gaveUp;
  }
  const isSaid = reasons.some(({ reason }) => reason === SEARCH_LIMIT.reason);
  return { fitted, reasons: gaveUp && !isSaid ? [{ ...SEARCH_LIMIT }, ...reasons] : reasons };
}
