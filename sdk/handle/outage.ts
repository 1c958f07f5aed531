import { withRunningCounts } from "../planner/declare/autoscale.js";
import { declareAll } from "../planner/declare/batch.js";
import { placingOrder } from "../planner/declare/order.js";
import { EvaluationContext, type EvaluationOptions } from "../planner/evaluation-context.js";
import type { FailureDomain } from "../planner/failure-domains.js";
import { loseDomains, type Recovery } from "../planner/moves/outage.js";
import { SurvivalProof } from "../planner/moves/survival-proof.js";
import { PlanBuilder } from "../planner/plan-builder.js";
import type { SolverState } from "../planner/solver-state.js";

/** Tries one outage after another on a fleet. Each starts from the same state, and leaves the fleet in it. */
export class OutageTester {
  /** This counts the replicas of the batch that did not fit even before any outage. */
  readonly unplacedBefore: number;
  readonly #evaluation: EvaluationContext;
  readonly #proof: SurvivalProof;

  /** Places the batch first, as `place` would. That is never undone. */
  constructor(solver: SolverState, options: EvaluationOptions) {
    this.#evaluation = new EvaluationContext(solver, options);
    solver.inventory.begin();
    const builder = new PlanBuilder(this.#evaluation, true);
    declareAll(builder, placingOrder(withRunningCounts(solver.inventory, options.batch ?? [])));
    this.unplacedBefore = builder.unplaced.length;
    this.#proof = new SurvivalProof(this.#evaluation);
  }

  /** Returns how many replicas the outage displaces, if the other nodes are sure to have room for all. This is quick. */
  absorbs(domains: readonly FailureDomain[]): number | undefined {
    return this.#proof.absorbs(domains);
  }

  /** Loses the domains, and then undoes that. Counting reasons visits every node, so it is optional. */
  test(domains: readonly FailureDomain[], { withReasons }: { readonly withReasons: boolean }): Recovery {
    const { inventory } = this.#evaluation.solver;
    const mark = inventory.mark();
    try {
      return loseDomains(new PlanBuilder(this.#evaluation, !withReasons), domains);
    } finally {
      inventory.rollback(mark);
    }
  }
}
