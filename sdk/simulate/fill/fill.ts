// The fill experiment of Weng et al., "Beware of Fragmentation" (USENIX ATC 2023), for any fleet and workloads.
import type { FleetView } from "../../handle/index.js";
import { mapValues } from "../../model/dictionary.js";
import { seededRandom } from "../../model/hash.js";
import { type Experiment, type RunInputs, roundShare, type Stepwise, settingsFor } from "../experiment.js";
import type { FillSummary, RunResults } from "../results.js";
import type { Scenario } from "../sweep.js";
import { Arrivals } from "./arrivals.js";
import { Curve } from "./curve.js";
import { detailOf } from "./detail.js";
import { Trace } from "./trace.js";

const ARRIVALS_PER_STEP = 256;

/** A sum that left out the nodes with no price would make their fleet look cheap. */
function priceOf(fleet: FleetView): Pick<FillSummary, "costPerHour"> {
  let sum = 0;
  fleet.forEachNode((_, { costPerHour, isPriced }) => {
    sum += isPriced ? costPerHour : Number.NaN;
  });
  return Number.isNaN(sum) ? {} : { costPerHour: Number(sum.toPrecision(12)) };
}

function* run(inputs: RunInputs, trace: Trace, scenario: Scenario): Stepwise<RunResults["fill"]> {
  const { measure, classes } = trace;
  const { load } = inputs.config;
  const { policy, seed } = scenario;
  const random = seededRandom(seed);
  const evaluation = { options: { policy, seed }, provisions: false };
  const { view, filler } = inputs.fleet.copyToFill(settingsFor(inputs, scenario), evaluation, random);
  const arrivals = new Arrivals(filler, trace);

  const capacity = measure.capacity(view);
  let arrived = measure.allocated(view);
  const curve = new Curve(capacity, load, arrived);
  // Rounding to 15 digits removes floating-point noise, so that 1.15 × 6000 is exactly 6900.
  const order = trace.arrivalOrder(Number((load * capacity).toPrecision(15)) - arrived, random);
  const advance = (from: number, to: number): void => {
    for (let next = from; next < to; next++) {
      arrivals.arrive(order[next]);
      arrived += classes[order[next]].load;
      curve.sample(arrived, measure.allocated(view));
    }
  };
  for (let from = 0; from < order.length; from += ARRIVALS_PER_STEP) {
    yield from / order.length;
    advance(from, Math.min(from + ARRIVALS_PER_STEP, order.length));
  }

  const values = curve.values();
  const { placed, unplaced } = arrivals;
  const utilization = mapValues(view.utilization(), roundShare);
  utilization[measure.name] = values[values.length - 1];
  const atFullLoad = values.at(100);
  return {
    summary: {
      measure: measure.name,
      placed,
      unplaced,
      utilization,
      ...(atFullLoad !== undefined && { atFullLoad }),
      nodes: view.nodeCount,
      capacity: capacity / measure.unitsPerWhole,
      ...priceOf(inputs.fleet),
    },
    curve: values,
    ...(scenario.detail && { detail: detailOf(filler, trace, inputs.fleet) }),
  };
}

export const fill: Experiment<"fill"> = (inputs) => {
  const trace = new Trace(inputs.fleet, inputs.workloads.definitions, inputs.config.load);
  return (scenario) => run(inputs, trace, scenario);
};
