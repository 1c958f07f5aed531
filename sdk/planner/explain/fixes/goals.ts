// What a fix must achieve: that the next replica fits, or that all of them do.
import type { Definition } from "../../../model/definition.js";
import type { PlanOptions } from "../../../model/options.js";
import type { Fix } from "../../../model/results.js";
import { declare } from "../../declare/declare.js";
import type { EvaluationContext } from "../../evaluation-context.js";
import { PlanBuilder } from "../../plan-builder.js";
import type { SolverState } from "../../solver-state.js";
import { adopt } from "../next-replica.js";
import { tryWhatIf, tryWhole } from "./what-if.js";
import { fixOf } from "./wording.js";

export interface Goal {
  /** Brings the fleet to the moment at which a replica is refused. Returns what stalls a rollout or a daemon. */
  advance: typeof adopt;
  attempt: typeof tryWhatIf;
  /** Returns how many replicas must fit. */
  replicasOf(definition: Definition): number;
  /** If this is true, a fix may leave no replica unplaced. */
  isWhole: boolean;
}

export const NEXT_REPLICA: Goal = {
  advance: adopt,
  attempt: tryWhatIf,
  replicasOf: ({ gangSize }) => Math.max(1, gangSize),
  isWhole: false,
};

/** Where a gang needs all its replicas, the next one brings the rest, and the quick try of that will do. */
export const WHOLE_GANG: Goal = { ...NEXT_REPLICA, isWhole: true };

export const WHOLE_WORKLOAD: Goal = {
  advance(evaluation: EvaluationContext, definition: Definition) {
    const stall = adopt(evaluation, definition);
    if (!stall) declare(new PlanBuilder(evaluation, true), definition);
    return stall;
  },
  attempt: tryWhole,
  replicasOf: ({ replicas }) => replicas,
  isWhole: true,
};

/** Offers to ask for only the replicas that fit. */
export function fewerReplicas(solver: SolverState, { spec }: Definition, fitting: number, options: PlanOptions): Fix[] {
  if (fitting < 1 || spec.autoscale) return [];
  const success = tryWhole(solver, { spec: { ...spec, replicas: fitting }, options });
  return success ? [fixOf([{ text: `lower replicas to ${fitting}` }], success)] : [];
}
