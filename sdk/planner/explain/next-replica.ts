// An explanation starts from what the planner really does with the workload's next replica.
import { intersect, isEmpty } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import type { Placement, Provision, ReasonCount } from "../../model/results.js";
import { gangConfinements } from "../../rules/together.js";
import { inTiers } from "../../rules/traits.js";
import { findPlace } from "../decision/cascade.js";
import { ANYWHERE, Request } from "../decision/request.js";
import { addReplicas, lowestFree } from "../declare/add-replicas.js";
import { changeInPlace } from "../declare/change-in-place.js";
import { classifyUpdate } from "../declare/diff.js";
import type { Stall } from "../declare/rollout/steps.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { placeGroupGreedily } from "../groups/place-group.js";
import { PlanBuilder } from "../plan-builder.js";
import { firstMiss, runUntilStall } from "./stalls.js";

export interface NextReplica {
  readonly replica: number;
  /** This is the placement of the replica's first task. */
  readonly placement?: Placement;
  readonly provision?: Provision;
  /** The number of nodes that are provisioned. */
  readonly provisions: number;
  readonly evicts: boolean;
  /** There are reasons only after a failure. */
  readonly reasons?: ReasonCount[];
}

/**
 * If the workload is running, its replicas take the new definition, or make way for it, as they would in a plan.
 * Returns what keeps its rollout from finishing, or its daemon from a node.
 */
export function adopt(evaluation: EvaluationContext, definition: Definition): Stall | undefined {
  const stall = runUntilStall(evaluation, definition);
  if (stall) return stall;
  const miss = firstMiss(evaluation, definition);
  const builder = new PlanBuilder(evaluation);
  const active = builder.inventory.running.get(definition.id);
  if (active && classifyUpdate(active.definition, definition) !== "destructive")
    changeInPlace(builder, active, definition);
  else if (active) builder.evict(active.bindings(), "replaced");
  return miss;
}

/** Where replicas have volumes of their own, the first that is missing and fits nowhere is the one to explain. */
function stuckReplica(
  evaluation: EvaluationContext,
  definition: Definition,
  taken: ReadonlySet<number>,
): number | undefined {
  if (!definition.constraints.variesByReplica) return undefined;
  return lowestFree(definition.replicas - taken.size, taken).find((replica) => {
    const request = new Request(evaluation, definition, replica, definition.parts[0]);
    return request.isSingular && findPlace(request) < 0;
  });
}

/**
 * Places the workload's next replica, with the rest of its gang if that is not whole yet, and undoes it. A `quick`
 * try neither backtracks nor evicts, and gives no reasons for a failure. Whatever it places, the planner would too.
 */
export function tryNextReplica(
  evaluation: EvaluationContext,
  definition: Definition,
  { quick = false } = {},
): NextReplica {
  const builder = new PlanBuilder(evaluation, quick);
  const mark = builder.mark();
  const taken = new Set(builder.inventory.running.get(definition.id)?.replicas());
  const stuck = definition.gangSize > taken.size ? undefined : stuckReplica(evaluation, definition, taken);
  const replicas = stuck === undefined ? lowestFree(Math.max(1, definition.gangSize - taken.size), taken) : [stuck];
  (quick ? placeGroupGreedily : addReplicas)(builder, definition, replicas, ANYWHERE);
  const placement = builder.placements.at(0);
  const provision = builder.provisions.find(({ node }) => node === placement?.node);
  const next = {
    replica: replicas[0],
    placement,
    provision,
    provisions: builder.provisions.length,
    evicts: builder.evictions.length > 0,
    reasons: builder.unplaced.at(-1)?.reasons,
  };
  builder.rollback(mark);
  return next;
}

/** Returns the request whose nodes are listed: that of the first task, or after a failure, of one that fits nowhere. */
export function requestToShow(
  evaluation: EvaluationContext,
  definition: Definition,
  { replica, reasons }: Pick<NextReplica, "replica" | "reasons">,
): Request {
  const { inventory } = evaluation.solver;
  const { together, parts } = definition;
  const confinements = [
    ...gangConfinements(inventory, definition),
    ...(parts.length === 1 || together === "none" ? [] : [{ topology: together, value: undefined }]),
  ];
  const requests = parts.map((part) => new Request(evaluation, definition, replica, part, { confinements }));
  const fitsNowhere = (request: Request): boolean =>
    isEmpty(request.keepFitting(intersect(inTiers(inventory, request.tiers), request.allowed)));
  return (reasons && parts.length > 1 && requests.find(fitsNowhere)) || requests[0];
}
