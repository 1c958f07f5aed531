// The fill experiment of Weng et al., "Beware of Fragmentation" (USENIX ATC 2023), for any fleet and workloads.
import { slotsOf } from "../../inventory/mask.js";
import { mapValues } from "../../model/dictionary.js";
import { seededRandom, shuffle } from "../../model/hash.js";
import { EvaluationContext } from "../../planner/evaluation-context.js";
import { createSolverState } from "../../planner/solver-state.js";
import { type Experiment, roundShare, type Steps, type Subject, settingsFor } from "../experiment.js";
import type { Findings } from "../results.js";
import type { Scenario } from "../study.js";
import { Curve } from "./curve.js";
import { detailOf } from "./detail.js";
import { Filling } from "./filling.js";
import { Trace } from "./trace.js";

const ARRIVALS_PER_STEP = 256;

function* run(subject: Subject, trace: Trace, scenario: Scenario): Steps<Findings["fill"]> {
  const { measure, sources } = trace;
  const { load } = subject.study;
  const { policy, seed } = scenario;
  const random = seededRandom(seed);
  // Ties go to the node listed first, so the order of the nodes is the run's tie-break.
  const inventory = subject.inventory.clone(shuffle(slotsOf(subject.inventory.index.real), random));
  const solver = createSolverState(inventory, settingsFor(subject, scenario));
  const evaluation = new EvaluationContext(solver, { options: { policy, seed }, provisions: false });
  const filling = new Filling(evaluation, trace);

  const capacity = measure.capacity(inventory);
  let arrived = measure.taken(inventory);
  const curve = new Curve(capacity, load, arrived);
  // Fifteen digits make 1.15 × 6000 the 6900 that it means.
  const arrivals = trace.arrivals(Number((load * capacity).toPrecision(15)) - arrived, random);
  const advance = (from: number, to: number): void => {
    for (let next = from; next < to; next++) {
      filling.arrive(arrivals[next]);
      arrived += sources[arrivals[next]].load;
      curve.sample(arrived, measure.taken(inventory));
    }
  };
  for (let from = 0; from < arrivals.length; from += ARRIVALS_PER_STEP) {
    yield from / arrivals.length;
    advance(from, Math.min(from + ARRIVALS_PER_STEP, arrivals.length));
  }

  const values = curve.values();
  const { placed, unplaced } = filling;
  const utilization = mapValues(inventory.totals.utilization(), roundShare);
  utilization[measure.name] = values[values.length - 1];
  const atFullLoad = values.at(100);
  return {
    summary: { measure: measure.name, placed, unplaced, utilization, ...(atFullLoad !== undefined && { atFullLoad }) },
    curve: values,
    ...(scenario.detail && { detail: detailOf(evaluation, trace, subject.inventory) }),
  };
}

export const fill: Experiment<"fill"> = (subject) => {
  const trace = new Trace(subject.inventory, subject.workloads.definitions, subject.study.load);
  return (scenario) => run(subject, trace, scenario);
};
