import type { FleetView, MeasuredResource } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import { type Demand, totalShare } from "../../model/demand.js";
import { FleetfitError } from "../../model/errors.js";
import { WHOLE_CARD } from "../../model/quantity.js";
import type { Shape } from "../../model/shape.js";

/** Counts load and allocation in one resource, in exact units. */
export interface Measure {
  readonly name: MeasuredResource;
  /** One card, or one core, is this many units. */
  readonly unitsPerWhole: number;
  of(demand: Demand): number;
  capacity(fleet: FleetView): number;
  allocated(fleet: FleetView): number;
  sizeOf(shape: Shape): number;
}

const GPU: Measure = {
  name: "gpu",
  unitsPerWhole: WHOLE_CARD,
  of: totalShare,
  capacity: (fleet) => fleet.totalGpuShares,
  allocated: (fleet) => fleet.allocatedGpuShares,
  sizeOf: ({ cards }) => cards.length * WHOLE_CARD,
};

const CPU: Measure = {
  name: "cpu",
  unitsPerWhole: 1000,
  of: ({ amounts }) => amounts.find(({ resource }) => resource === "cpu")?.units ?? 0,
  capacity: (fleet) => fleet.total("cpu"),
  allocated: (fleet) => fleet.allocated("cpu"),
  sizeOf: ({ sizes }) => sizes.cpu ?? 0,
};

/** Returns the load of one replica. */
export function loadOf(measure: Measure, { tasks }: Definition): number {
  let load = 0;
  for (const { demand } of tasks) load += measure.of(demand);
  return load;
}

/** Chooses GPU shares, or `cpu` if the fleet or the arriving workloads have none. */
export function chooseMeasure(fleet: FleetView, arriving: readonly Definition[]): Measure {
  const offered = [GPU, CPU].filter((measure) => measure.capacity(fleet) > 0);
  const measure = offered.find((each) => arriving.some((definition) => loadOf(each, definition) > 0));
  if (measure) return measure;
  if (offered.length === 0) {
    const problem = "there is nothing to fill: no node has cards or cpu, and a fill provisions none; list some nodes";
    throw new FleetfitError("invalid-value", problem, { segments: ["nodes"] });
  }
  const wanted = offered.map(({ name }) => (name === "gpu" ? "a gpu share" : name)).join(" or ");
  const problem = `no workload with a count of replicas asks for ${wanted}, so the fleet would never fill; add one that does`;
  throw new FleetfitError("invalid-value", problem, { segments: ["workloads"] });
}
