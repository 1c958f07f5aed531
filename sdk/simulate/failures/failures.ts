import type { FailureDomain, OutageTester } from "../../handle/index.js";
import { mapValues } from "../../model/dictionary.js";
import type { Warning } from "../../model/errors.js";
import { seededRandom } from "../../model/hash.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { type Experiment, type RunInputs, roundShare, type Stepwise, settingsFor } from "../experiment.js";
import type { FailureCase, RunResults } from "../results.js";
import type { Scenario } from "../sweep.js";
import { casesOf, checkDomains, unlabelledNodes, unlabelledWarning } from "./cases.js";

/** The worst cases are run again to give their reasons. */
const EXPLAINED_CASES = 100;

const NOTHING_RUNS: Warning = {
  code: "nothing-runs",
  message: "nothing runs on this fleet and no workloads were given, so every case is survived; give the workloads",
  unchecked: true,
};

function worstFirst(a: FailureCase, b: FailureCase): number {
  return b.unplaced - a.unplaced || b.preempted - a.preempted || b.displaced - a.displaced;
}

function absorbedCase(lost: readonly FailureDomain[], displaced: number): FailureCase {
  return {
    lost: lost.map(({ name }) => name),
    nodes: lost.reduce((sum, { nodes }) => sum + nodes.length, 0),
    displaced,
    unplaced: 0,
    preempted: 0,
    provisioned: 0,
    costPerHour: 0,
    leadMs: 0,
    workloads: [],
  };
}

/** A case does not say where the replicas go, so they are placed only if there is doubt that all have room. */
function tryCase(tester: OutageTester, lost: readonly FailureDomain[], options: { withReasons: boolean }): FailureCase {
  const absorbed = tester.absorbs(lost);
  if (absorbed !== undefined) return absorbedCase(lost, absorbed);
  const { displaced, plan, stranded } = tester.test(lost, options);
  const { unplaced, costPerHour, leadMs } = plan.summary;
  return {
    ...absorbedCase(lost, displaced),
    unplaced,
    preempted: new Set(plan.evictions.map(({ workload, replica }) => `${replica} ${workload}`)).size,
    provisioned: plan.provisions.length,
    costPerHour,
    leadMs,
    workloads: stranded,
  };
}

function* run(inputs: RunInputs, scenario: Scenario): Stepwise<RunResults["failures"]> {
  const { config } = inputs;
  const { definitions } = inputs.workloads;
  const { policy, seed } = scenario;
  // As in `place`, policies expect more of what is running, as well as of the workloads.
  const settings = { ...settingsFor(inputs, scenario), mix: undefined };
  const options = { policy, seed, preempt: config.preempt };
  const { view, tester } = inputs.fleet.forOutages(settings, { options, batch: definitions });
  const utilization = mapValues(view.utilization(), roundShare);

  const domains = view.failureDomains(config.by);
  checkDomains(domains.length, config);
  const chosen = casesOf(domains.length, config, seededRandom(seed));
  const tried: { lost: FailureDomain[]; found: FailureCase }[] = [];
  for (const positions of chosen) {
    yield tried.length / chosen.length;
    const lost = positions.map((position) => domains[position]);
    tried.push({ lost, found: tryCase(tester, lost, { withReasons: false }) });
  }
  const cases = tried
    .sort((a, b) => worstFirst(a.found, b.found))
    .map(({ lost, found }, rank) =>
      rank < EXPLAINED_CASES && found.unplaced > 0 ? tryCase(tester, lost, { withReasons: true }) : found,
    );

  const curve = cases.map(({ unplaced }) => unplaced);
  const summary = {
    utilization,
    unplacedBefore: tester.unplacedBefore,
    cases: cases.length,
    survived: curve.filter((unplaced) => unplaced === 0).length,
    worstUnplaced: curve[0],
    meanUnplaced: curve.reduce((sum, unplaced) => sum + unplaced) / curve.length,
    unlabelled: unlabelledNodes(view, config.by).length,
  };
  return { summary, curve, cases };
}

export const failures: Experiment<"failures"> = (inputs) => {
  const { config, fleet } = inputs;
  checkLimit(config.lose * (config.samples ?? 1), LIMITS.nodes, "domains lost in one run", ["samples"]);
  const domains = fleet.failureDomains(config.by);
  // Where the workloads may add nodes, only a run can tell what there is to lose.
  if (fleet.offerings.length === 0) checkDomains(domains.length, config);
  const warning = unlabelledWarning(fleet, config.by);
  if (warning) inputs.onWarning?.(warning);
  const { definitions } = inputs.workloads;
  const unchecked = [
    ...fleet.outageWarnings(),
    ...fleet.lingeringNodeWarnings({ domains, lose: config.lose }, definitions),
  ];
  for (const each of unchecked) inputs.onWarning?.(each);
  if (fleet.taskCount === 0 && definitions.length === 0) inputs.onWarning?.(NOTHING_RUNS);
  return (scenario) => run(inputs, scenario);
};
