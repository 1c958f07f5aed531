// Says where a filled fleet has capacity left, and why the workloads cannot use it.
import type { Filler, FleetView, WeightedPart } from "../../handle/index.js";
import { roundShare } from "../experiment.js";
import type { FillDetail } from "../results.js";
import type { RowClass, Trace } from "./trace.js";

/** Each class of rows costs a pass over the nodes that have anything left. */
const MAX_CLASSES = 512;

/** Returns the largest part of each of the classes that bring most load, weighted by that load. */
function heaviestParts({ classes, measure }: Trace): WeightedPart[] {
  const totalLoad = ({ rows, load }: RowClass): number => rows * load;
  const heaviest = classes
    .filter(({ load }) => load > 0)
    .sort((a, b) => totalLoad(b) - totalLoad(a))
    .slice(0, MAX_CLASSES);
  const total = heaviest.reduce((sum, rowClass) => sum + totalLoad(rowClass), 0);
  return heaviest.map((rowClass) => {
    const { definition } = rowClass;
    const part = definition.parts.reduce((a, b) => (measure.of(b.demand) > measure.of(a.demand) ? b : a));
    return { definition, part, weight: totalLoad(rowClass) / total };
  });
}

/** `original` is the fleet before its nodes were shuffled. The result lists them in that order. */
export function detailOf(filler: Filler, trace: Trace, original: FleetView): FillDetail {
  const { measure } = trace;
  const nodes: FillDetail["nodes"] = [];
  original.forEachNode((id, shape) => {
    const size = measure.sizeOf(shape);
    if (size === 0) return;
    const free = Math.max(0, filler.freeOn(id, measure.name));
    nodes.push({ id, utilization: roundShare(1 - free / size) });
  });
  const stranded = filler
    .strandedCapacity(heaviestParts(trace), measure.name, measure.capacity(original))
    .map((cause) => ({ ...cause, share: roundShare(cause.share) }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
  return { stranded, nodes };
}
