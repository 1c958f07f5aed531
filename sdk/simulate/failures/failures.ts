import { mapValues } from "../../model/dictionary.js";
import { seededRandom } from "../../model/hash.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { declare } from "../../planner/declare/declare.js";
import { placingOrder } from "../../planner/declare/order.js";
import { EvaluationContext } from "../../planner/evaluation-context.js";
import { PlanBuilder } from "../../planner/plan-builder.js";
import { createSolverState } from "../../planner/solver-state.js";
import { type Experiment, roundShare, type Steps, type Subject, settingsFor } from "../experiment.js";
import type { FailureCase, Findings } from "../results.js";
import type { Scenario } from "../study.js";
import { casesOf, checkDomains, type Domain, domainsOf } from "./domains.js";
import { sufferOutage } from "./outage.js";

/** The worst cases are run again to give their reasons. */
const EXPLAINED_CASES = 10;

function worstFirst(a: FailureCase, b: FailureCase): number {
  return b.unplaced - a.unplaced || b.preempted - a.preempted || b.displaced - a.displaced;
}

function* run(subject: Subject, scenario: Scenario): Steps<Findings["failures"]> {
  const { study } = subject;
  const { definitions } = subject.workloads;
  const { policy, seed } = scenario;
  const inventory = subject.inventory.clone();
  // As in `place`, policies expect what is running as well as the workloads.
  const solver = createSolverState(inventory, { ...settingsFor(subject, scenario), mix: undefined });
  const evaluation = new EvaluationContext(solver, {
    options: { policy, seed, preempt: study.preempt },
    batch: definitions,
  });
  inventory.begin();
  const start = new PlanBuilder(evaluation, true);
  for (const definition of placingOrder(definitions)) declare(start, definition);
  const utilization = mapValues(inventory.totals.utilization(), roundShare);

  const domains = domainsOf(inventory, study.by);
  checkDomains(domains.length, study);
  const chosen = casesOf(domains.length, study, seededRandom(seed));
  const tried: { lost: Domain[]; found: FailureCase }[] = [];
  for (const positions of chosen) {
    yield tried.length / chosen.length;
    const lost = positions.map((position) => domains[position]);
    tried.push({ lost, found: sufferOutage(new PlanBuilder(evaluation, true), lost) });
  }
  const cases = tried
    .sort((a, b) => worstFirst(a.found, b.found))
    .map(({ lost, found }, rank) =>
      rank < EXPLAINED_CASES && found.unplaced > 0 ? sufferOutage(new PlanBuilder(evaluation), lost) : found,
    );

  const curve = cases.map(({ unplaced }) => unplaced);
  const summary = {
    utilization,
    unplacedBefore: start.unplaced.length,
    cases: cases.length,
    survived: curve.filter((unplaced) => unplaced === 0).length,
    worstUnplaced: curve[0],
    meanUnplaced: curve.reduce((sum, unplaced) => sum + unplaced) / curve.length,
  };
  return { summary, curve, cases };
}

export const failures: Experiment<"failures"> = (subject) => {
  const { study, inventory } = subject;
  checkLimit(study.lose * (study.samples ?? 1), LIMITS.nodes, "domains lost in one run", ["samples"]);
  // Where the workloads may add nodes, only a run can tell what there is to lose.
  if (inventory.offerings.length === 0) checkDomains(domainsOf(inventory, study.by).length, study);
  return (scenario) => run(subject, scenario);
};
