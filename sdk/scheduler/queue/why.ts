import { ANYWHERE } from "../../planner/decision/request.js";
import { EvaluationContext } from "../../planner/evaluation-context.js";
import { PlanBuilder } from "../../planner/plan-builder.js";
import type { SolverState } from "../../planner/solver-state.js";
import { placeNext } from "./attempt.js";
import type { Job } from "./job.js";
import type { Wait } from "./types.js";

/** What the nodes say to the job's next replicas; undefined if they fit. The caller's transaction undoes the trial. */
export function whyNoPlace(
  solver: SolverState,
  job: Job,
  { provisions = false }: { provisions?: boolean },
): Wait | undefined {
  const builder = new PlanBuilder(new EvaluationContext(solver, { options: { policy: "binpack" }, provisions }));
  if (placeNext(builder, job, job.batchSize, ANYWHERE)) return undefined;
  const { code = "no-capacity", reasons = [] } = builder.unplaced.at(-1) ?? {};
  return { reason: code, reasons };
}
