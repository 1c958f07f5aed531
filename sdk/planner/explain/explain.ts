import { isEmpty } from "../../inventory/mask.js";
import type { TierEntry } from "../../model/catalog.js";
import type { Definition } from "../../model/definition.js";
import { copyDeviceFields } from "../../model/device-fields.js";
import { resolutionOf } from "../../model/intent/profiles.js";
import type { ExplainOptions } from "../../model/options.js";
import type { Attempt, Explanation, Outcome } from "../../model/results.js";
import { fittingOfferings } from "../decision/cascade.js";
import type { Request } from "../decision/request.js";
import { withRunningCounts } from "../declare/autoscale.js";
import { EvaluationContext } from "../evaluation-context.js";
import type { SolverState } from "../solver-state.js";
import { attemptIn } from "./attempt.js";
import { fixesFor } from "./fixes/fixes.js";
import { type Goal, NEXT_REPLICA } from "./fixes/goals.js";
import { type NextReplica, requestToShow, tryNextReplica } from "./next-replica.js";
import { strategyFixes } from "./stalls.js";

function outcomeOf({ placement, provision }: NextReplica, request: Request, tier: TierEntry): Outcome {
  if (placement?.pool === tier.pool && placement.tier === tier.name) {
    if (!provision) return { kind: "placed", node: placement.node, ...copyDeviceFields(placement) };
    const { node, instanceType, zone, costPerHour } = provision;
    return { kind: "provisioned", node, instanceType, ...(zone !== undefined && { zone }), costPerHour };
  }
  return {
    kind: request.mayProvision(tier) && isEmpty(fittingOfferings(request, tier)) ? "no-instance-type" : "exhausted",
  };
}

/** It may change the inventory; the caller's transaction undoes that. */
export function explain(
  solver: SolverState,
  workload: Definition,
  { limit, advice, ...options }: ExplainOptions,
): Explanation {
  const [definition] = withRunningCounts(solver.inventory, [workload]);
  const evaluation = new EvaluationContext(solver, { options, batch: [definition], provisions: !definition.perNode });
  const explanation = explainFor(NEXT_REPLICA, evaluation, definition, limit);
  return advice ? explanation : { ...explanation, fixes: explanation.fixes.map(({ advice: _, ...fix }) => fix) };
}

/** Explains the first replica that stands between the workload and the goal. It too may change the inventory. */
export function explainFor(
  goal: Goal,
  evaluation: EvaluationContext,
  definition: Definition,
  limit: number | undefined,
): Explanation {
  const { solver, options } = evaluation;
  const { inventory } = solver;
  const mark = inventory.mark();
  const stall = goal.advance(evaluation, definition);
  const next: NextReplica = stall
    ? { replica: stall.replicas[0], reasons: [...stall.reasons], provisions: 0, evicts: false }
    : tryNextReplica(evaluation, definition);
  const request = requestToShow(evaluation, definition, next);
  // The cascade stops at the first tier that takes it, unless that breaks its resilience or evicts.
  const triedAll = next.evicts || next.placement?.degraded?.violated !== undefined;
  const attempts: Attempt[] = [];
  let stopped = false;
  for (const pool of evaluation.poolsOf(definition)) {
    const tiers = inventory.catalog.pools.get(pool);
    if (!tiers && !stopped)
      attempts.push({
        pool,
        tier: "",
        initialCandidates: 0,
        outcome: { kind: "missing-pool" },
        filtered: [],
        scored: [],
      });
    for (const tier of tiers ?? []) {
      if (stopped) break;
      const outcome = outcomeOf(next, request, tier);
      attempts.push(attemptIn(request, tier, outcome, limit ?? Number.POSITIVE_INFINITY));
      stopped = "node" in outcome && !triedAll;
    }
  }
  const applied = resolutionOf(definition.spec)?.applied;
  const heading = { workload: definition.id, ...(applied && { intent: { ...applied } }) };
  // Each fix is tried on the whole rollout or workload, from its start.
  if (stall || goal.isWhole) inventory.rollback(mark);
  if (next.reasons)
    return {
      ...heading,
      decision: "failure",
      attempts,
      reasons: next.reasons,
      ...(stall?.node !== undefined && { node: stall.node }),
      fixes: [
        ...(stall ? strategyFixes(evaluation, definition) : []),
        ...fixesFor(solver, definition, next.replica, options, goal),
      ],
    };
  return { ...heading, decision: next.provision ? "provision" : "place", attempts, fixes: [] };
}
