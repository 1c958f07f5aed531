// A trace is a workload set seen as rows that arrive. Each replica is one row, but a gang is one row as a whole.
import type { FleetView } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import { shuffle } from "../../model/hash.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { asNew } from "../experiment.js";
import { chooseMeasure, loadOf, type Measure } from "./measure.js";

/** A class of rows that are interchangeable. */
export interface RowClass {
  readonly definition: Definition;
  /** Each row has this many replicas, and brings `load`. */
  readonly size: number;
  rows: number;
  readonly load: number;
  /**
   * A random copy arrives only if this much of the target load is left. For a pod of several cards it is the share of
   * one card.
   */
  readonly threshold: number;
  /** Says whether a row is one part of one replica, and so takes one decision. */
  readonly isSingle: boolean;
}

function classOf(definition: Definition, measure: Measure): RowClass {
  const { spec, tasks, parts, replicas } = definition;
  const size = spec.gang ? replicas : 1;
  const load = size * loadOf(measure, definition);
  const { cards } = parts[0].demand;
  const threshold = measure.name === "gpu" && size * tasks.length === 1 && cards.length > 0 ? cards[0].share : load;
  return { definition, size, rows: replicas / size, load, threshold, isSingle: !spec.gang && parts.length === 1 };
}

/** Merges the classes that ask for the same. Thousands of pods make a few hundred, and a run is then far quicker. */
function mergeAlike(classes: readonly RowClass[]): RowClass[] {
  const kinds = new Map<string | RowClass, RowClass>();
  for (const rowClass of classes) {
    const { constraints, tasks, parts, spec } = rowClass.definition;
    const [{ demand, equipmentKey }] = parts;
    const key =
      rowClass.isSingle && tasks.length === 1
        ? JSON.stringify([constraints.key, equipmentKey, demand.key, spec.pools, spec.policy])
        : rowClass;
    const kind = kinds.get(key);
    if (kind) kind.rows += rowClass.rows;
    else kinds.set(key, rowClass);
  }
  return [...kinds.values()];
}

export class Trace {
  readonly measure: Measure;
  /** Per-node workloads have no fixed load, so they are placed once, before the arrivals. */
  readonly perNodeWorkloads: readonly Definition[];
  readonly classes: readonly RowClass[];
  /** This gives each row's position in `classes`. */
  private readonly rows: Int32Array;

  constructor(fleet: FleetView, workloads: readonly Definition[], load: number) {
    this.perNodeWorkloads = workloads.filter(({ perNode }) => perNode);
    const arriving = workloads.filter(({ perNode, replicas }) => !perNode && replicas > 0);
    this.measure = chooseMeasure(fleet, arriving);
    const classes = arriving.map((definition) => classOf(asNew(definition, fleet), this.measure));
    // Only relations can tell apart workloads that ask for the same.
    const isRelated =
      fleet.hasAntiAffinity || fleet.hasQuotas || workloads.some(({ relations, spec }) => relations || spec.rejected);
    this.classes = isRelated ? classes : mergeAlike(classes);
    this.rows = new Int32Array(this.classes.reduce((sum, { rows }) => sum + rows, 0));
    let [row, total, tasks] = [0, 0, 0];
    this.classes.forEach((rowClass, index) => {
      this.rows.fill(index, row, row + rowClass.rows);
      row += rowClass.rows;
      total += rowClass.rows * rowClass.load;
      tasks += rowClass.rows * rowClass.size * rowClass.definition.tasks.length;
    });
    const expected = Math.ceil((tasks * load * this.measure.capacity(fleet)) / total);
    checkLimit(expected, LIMITS.arrivals, "tasks to reach this load (make the workloads larger, or the load lower)");
  }

  /**
   * Returns the arrivals as positions in `classes`: every row once in random order, then random copies, until their
   * load adds up to `target`.
   */
  arrivalOrder(target: number, random: () => number): number[] {
    const { rows, classes } = this;
    const arrivals: number[] = [];
    let left = target;
    for (const index of shuffle(rows.slice(), random)) {
      left -= classes[index].load;
      // Cutting the end off a shuffled list is the same as thinning it at random.
      if (left < 0) return arrivals;
      arrivals.push(index);
    }
    while (left > 0) {
      const index = rows[Math.floor(random() * rows.length)];
      if (classes[index].threshold > left) break;
      left -= classes[index].load;
      arrivals.push(index);
    }
    return arrivals;
  }
}
