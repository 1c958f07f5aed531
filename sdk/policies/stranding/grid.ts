// The soft dynamic programming of `card-value.ts` in two dimensions, for a node. A row says how much is left to fill,
// and a column how much of one resource is free. Each task moves a node toward row 0 and column 0. A sequence that
// stops short of row 0, because the resource ran out, is penalized.
import { clamp, exp, log, sumOf } from "./math.js";

/** This is a node's position on the grid, or the distance that a task moves it. Both numbers may be fractions. */
export interface GridVector {
  readonly rows: number;
  readonly columns: number;
  /** This many nodes start at the position, or this many tasks make the move. */
  readonly count: number;
  /** This many tasks make their moves as one. The default is 1. */
  readonly together?: number;
}

export interface GridSpec {
  readonly rows: number;
  readonly columns: number;
  /** The logarithm of a sequence's weight falls by this for each row that it leaves unfilled. */
  readonly rowCost: number;
  /** There is one start for each node type, and one move for each task type. */
  readonly starts: readonly GridVector[];
  readonly moves: readonly GridVector[];
}

/** A jump is a move by whole cells. A fractional move is split among the four nearest jumps, with bilinear weights. */
interface Jump {
  readonly rows: number;
  readonly columns: number;
  weight: number;
  /** The jump is expected to be made this often, for each unit of its weight. */
  uses: number;
}

/** A task type gives a jump this much weight, and one such jump stands for `copies` of its tasks. */
interface Contribution {
  readonly task: number;
  readonly jump: Jump;
  readonly weight: number;
  readonly copies: number;
}

const MAX_ROUNDS = 30;
/** This limits cells times jumps, over all rounds, so a very varied mix gets fewer rounds. */
const MAX_WORK = 12e6;
const DECAY = 0.02;
/** With these bounds no sum on a grid of 17 by 129 cells, or 33 by 33, leaves the range of a double. */
const MAX_ROW_COST = 20;
const [MIN_BIAS, MAX_BIAS] = [-8, 3];

export class ValueGrid {
  /** For each cell, this is the total weight of all the sequences that start there. */
  private readonly sums: Float64Array;
  private readonly reached: Float64Array;
  private readonly spec: GridSpec;
  /** These jumps use up the resource but fill nothing, as a task without cards does. */
  private readonly withinRow: Jump[];
  private readonly acrossRows: Jump[];
  private readonly contributions: Contribution[] = [];

  constructor(spec: GridSpec) {
    this.spec = spec;
    this.sums = new Float64Array(spec.rows * spec.columns);
    this.reached = new Float64Array(this.sums.length);
    const bundles = spec.moves.map(({ rows, columns, count, together = 1 }) => {
      // Small tasks are bundled until their move is at least one cell long.
      const copies = Math.max(together, 1 / Math.max(rows, columns));
      return { rows: rows * copies, columns: columns * copies, count: count / copies, copies };
    });
    const total = sumOf(bundles, ({ count }) => count);
    const jumps = new Map<number, Jump>();
    bundles.forEach((bundle, task) => {
      for (let corner = 0; corner < 4 && bundle.count > 0; corner++) {
        const [rows, columns] = [Math.floor(bundle.rows) + (corner & 1), Math.floor(bundle.columns) + (corner >> 1)];
        const nearness = (1 - Math.abs(rows - bundle.rows)) * (1 - Math.abs(columns - bundle.columns));
        const cell = rows * spec.columns + columns;
        if (nearness < 1e-9 || cell === 0 || rows >= spec.rows || columns >= spec.columns) continue;
        const jump = jumps.get(cell) ?? { rows, columns, weight: 0, uses: 0 };
        jumps.set(cell, jump);
        this.contributions.push({ task, jump, weight: (nearness * bundle.count) / total, copies: bundle.copies });
      }
    });
    this.withinRow = [...jumps.values()].filter(({ rows }) => rows === 0);
    this.acrossRows = [...jumps.values()].filter(({ rows }) => rows > 0);
  }

  get work(): number {
    return this.sums.length * (this.withinRow.length + this.acrossRows.length);
  }

  /** Adds to `taken` how many tasks of each type the nodes would take, with their weights scaled by `factors`. */
  weigh(factors: Float64Array, taken: Float64Array): void {
    for (const { jump } of this.contributions) {
      jump.weight = 0;
      jump.uses = 0;
    }
    for (const { task, jump, weight } of this.contributions) jump.weight += weight * factors[task];
    this.sumBackward();
    this.flowForward();
    for (const { task, jump, weight, copies } of this.contributions)
      taken[task] += weight * factors[task] * jump.uses * copies;
  }

  /** Returns each cell's value under the latest weights. */
  values(): Float64Array {
    return this.sums.map(log);
  }

  private sumBackward(): void {
    const { sums } = this;
    const { columns: width, rowCost } = this.spec;
    for (let row = 0, start = 0; start < sums.length; row++, start += width) {
      const end = start + width;
      sums.fill(exp(-row * Math.min(rowCost, MAX_ROW_COST)), start, end);
      for (const { rows, columns, weight } of this.acrossRows) {
        if (rows > row) continue;
        const back = rows * width + columns;
        for (let cell = start + columns; cell < end; cell++) sums[cell] += weight * sums[cell - back];
      }
      for (let cell = start; cell < end; cell++) {
        for (const { columns, weight } of this.withinRow)
          if (cell - columns >= start) sums[cell] += weight * sums[cell - columns];
      }
    }
  }

  private flowForward(): void {
    const { sums, reached } = this;
    const { columns: width, starts } = this.spec;
    reached.fill(0);
    for (const { rows, columns, count } of starts) {
      const cell = Math.round(rows) * width + Math.round(columns);
      reached[cell] += count / sums[cell];
    }
    for (let row = this.spec.rows - 1, start = row * width; row >= 0; row--, start -= width) {
      const end = start + width;
      for (let cell = end - 1; cell > start; cell--) {
        if (reached[cell] === 0) continue;
        for (const jump of this.withinRow) {
          if (cell - jump.columns < start) continue;
          reached[cell - jump.columns] += reached[cell] * jump.weight;
          jump.uses += reached[cell] * sums[cell - jump.columns];
        }
      }
      for (const jump of this.acrossRows) {
        if (jump.rows > row) continue;
        const { weight } = jump;
        const back = jump.rows * width + jump.columns;
        let uses = 0;
        for (let cell = start + jump.columns; cell < end; cell++) {
          reached[cell - back] += reached[cell] * weight;
          uses += reached[cell] * sums[cell - back];
        }
        jump.uses += uses;
      }
    }
  }
}

export interface GridValues {
  /** These are the cells' values if each task type weighs as much as its count in the mix. */
  readonly natural: Float64Array;
  /** These are their values once the weights are adjusted so that the nodes would take the types in proportion. */
  readonly balanced: Float64Array;
}

export interface GridTasks {
  /** The mix has this many tasks of each type. */
  readonly wanted: readonly number[];
  /** A task of each type fills this much of what the rows count. */
  readonly loads: readonly number[];
  /** If this is false, the weights are not adjusted, and `balanced` is the same as `natural`. */
  readonly balances: boolean;
}

/** Computes the values of several grids that compete for the same tasks, balancing the weights by iterative scaling. */
export function fitGrids(specs: readonly GridSpec[], { wanted, loads, balances }: GridTasks): GridValues[] {
  const grids = specs.map((spec) => new ValueGrid(spec));
  const bias = new Float64Array(wanted.length);
  let natural: Float64Array[] = [];
  const affordable = MAX_WORK / (1 + sumOf(grids, ({ work }) => work));
  const rounds = balances ? Math.min(MAX_ROUNDS, affordable) : 0;
  for (let round = 0; round <= rounds; round++) {
    const factors = bias.map(exp);
    const taken = new Float64Array(wanted.length);
    for (const grid of grids) grid.weigh(factors, taken);
    if (round === 0) natural = grids.map((grid) => grid.values());
    const loadOf = (counts: ArrayLike<number>): number =>
      sumOf(loads, (load, task) => (taken[task] > 0 ? load * counts[task] : 0));
    const copies = loadOf(taken) / loadOf(wanted) || 1;
    for (let task = 0; task < wanted.length; task++) {
      if (taken[task] === 0) continue;
      // The rows do not limit tasks that fill nothing, so their number reacts more strongly, and they take half the step.
      const step = log((copies * wanted[task]) / taken[task]) / (loads[task] > 0 ? 2 : 4);
      bias[task] = clamp((1 - DECAY) * bias[task] + step, MIN_BIAS, MAX_BIAS);
    }
  }
  return grids.map((grid, index) => ({
    natural: natural[index],
    balanced: rounds < 1 ? natural[index] : grid.values(),
  }));
}
