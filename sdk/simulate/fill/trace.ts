// A workload set as the rows that arrive: each replica is one, except that a gang is one as a whole.
import type { FleetView } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import { shuffle } from "../../model/hash.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { asNew } from "../experiment.js";
import { chooseMeasure, loadOf, type Measure } from "./measure.js";

/** Rows that are alike. */
export interface Source {
  readonly definition: Definition;
  /** Replicas in a row. */
  readonly size: number;
  rows: number;
  readonly load: number;
  /** What must be left of the target for a copy to arrive: for a pod of several cards, that of one card. */
  readonly threshold: number;
  /** Whether a row takes just one decision. */
  readonly isSingle: boolean;
}

function sourceOf(definition: Definition, measure: Measure): Source {
  const { spec, tasks, parts } = definition;
  const replicas = typeof spec.replicas === "number" ? spec.replicas : 1;
  const size = spec.gang ? replicas : 1;
  const load = size * loadOf(measure, definition);
  const { cards } = parts[0].demand;
  const threshold = measure.name === "gpu" && size * tasks.length === 1 && cards.length > 0 ? cards[0].share : load;
  return { definition, size, rows: replicas / size, load, threshold, isSingle: !spec.gang && parts.length === 1 };
}

/** A trace of thousands of pods has a few hundred kinds, and a run is far quicker with one workload for each. */
function mergeAlike(sources: readonly Source[]): Source[] {
  const kinds = new Map<string | Source, Source>();
  for (const source of sources) {
    const { constraints, tasks, parts, spec } = source.definition;
    const [{ demand, equipmentKey }] = parts;
    const key =
      source.isSingle && tasks.length === 1
        ? JSON.stringify([constraints.key, equipmentKey, demand.key, spec.pools, spec.policy])
        : source;
    const kind = kinds.get(key);
    if (kind) kind.rows += source.rows;
    else kinds.set(key, source);
  }
  return [...kinds.values()];
}

export class Trace {
  readonly measure: Measure;
  /** `replicas: all` has no size of its own, so it is placed once, before the arrivals. */
  readonly everywhere: readonly Definition[];
  readonly sources: readonly Source[];
  /** The position in `sources` of each row. */
  private readonly rows: Int32Array;

  constructor(fleet: FleetView, workloads: readonly Definition[], load: number) {
    this.everywhere = workloads.filter(({ spec }) => spec.replicas === "all");
    const arriving = workloads.filter(({ spec }) => spec.replicas !== "all" && spec.replicas !== 0);
    this.measure = chooseMeasure(fleet, arriving);
    const sources = arriving.map((definition) => sourceOf(asNew(definition, fleet), this.measure));
    // Only relations can tell apart workloads that ask for the same.
    const isRelated = fleet.hasAntiAffinity || workloads.some(({ relations }) => relations);
    this.sources = isRelated ? sources : mergeAlike(sources);
    this.rows = new Int32Array(this.sources.reduce((sum, { rows }) => sum + rows, 0));
    let [row, total, tasks] = [0, 0, 0];
    this.sources.forEach((source, index) => {
      this.rows.fill(index, row, row + source.rows);
      row += source.rows;
      total += source.rows * source.load;
      tasks += source.rows * source.size * source.definition.tasks.length;
    });
    const expected = Math.ceil((tasks * load * this.measure.capacity(fleet)) / total);
    checkLimit(expected, LIMITS.arrivals, "tasks to reach this load (make the workloads larger, or the load lower)");
  }

  /** Positions in `sources`: every row once in random order, then random copies, until the load adds up to `target`. */
  arrivalOrder(target: number, random: () => number): number[] {
    const { rows, sources } = this;
    const arrivals: number[] = [];
    let left = target;
    for (const index of shuffle(rows.slice(), random)) {
      left -= sources[index].load;
      // Cutting the end off a shuffled list is the same as thinning it at random.
      if (left < 0) return arrivals;
      arrivals.push(index);
    }
    while (left > 0) {
      const index = rows[Math.floor(random() * rows.length)];
      if (sources[index].threshold > left) break;
      left -= sources[index].load;
      arrivals.push(index);
    }
    return arrivals;
  }
}
