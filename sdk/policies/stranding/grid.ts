// The same soft maximum as for a card, for a node. A row is how much is left to fill, and a column how much there is of
// one resource to fill it with. Each task moves a node up and to the left, and stopping short of row 0 costs.
import { clamp, exp, log, sumOf } from "./math.js";

/** Positions and distances on the grid may be fractions. */
export interface Move {
  readonly rows: number;
  readonly columns: number;
  /** How many nodes start this far from the corner, or how many tasks make this move. */
  readonly count: number;
  /** How many tasks move as one. Default: 1. */
  readonly together?: number;
}

export interface GridPlan {
  readonly rows: number;
  readonly columns: number;
  /** The logarithm of a sequence's weight falls by this for each row that it leaves unfilled. */
  readonly rowCost: number;
  readonly starts: readonly Move[];
  /** By task type. */
  readonly moves: readonly Move[];
}

/** A move of whole cells. Tasks share their moves out among the four nearest. */
interface Jump {
  readonly rows: number;
  readonly columns: number;
  weight: number;
  uses: number;
}

const MAX_ROUNDS = 30;
/** Cells times jumps, over all rounds. A very varied mix gets fewer rounds. */
const MAX_WORK = 12e6;
const DECAY = 0.02;
/** With these bounds no sum on a grid of 17 by 129 cells, or 33 by 33, leaves the range of a double. */
const MAX_ROW_COST = 20;
const [MIN_BIAS, MAX_BIAS] = [-8, 3];

export class Grid {
  /** By cell: the sum of the weights of all sequences from there. */
  private readonly sums: Float64Array;
  private readonly reached: Float64Array;
  private readonly plan: GridPlan;
  /** The jumps that stay in their row, and the others. */
  private readonly level: Jump[];
  private readonly rising: Jump[];
  private readonly parts: { task: number; jump: Jump; weight: number; copies: number }[] = [];

  constructor(plan: GridPlan) {
    this.plan = plan;
    this.sums = new Float64Array(plan.rows * plan.columns);
    this.reached = new Float64Array(this.sums.length);
    const bundles = plan.moves.map(({ rows, columns, count, together = 1 }) => {
      // No move may be shorter than a cell.
      const copies = Math.max(together, 1 / Math.max(rows, columns));
      return { rows: rows * copies, columns: columns * copies, count: count / copies, copies };
    });
    const total = sumOf(bundles, ({ count }) => count);
    const jumps = new Map<number, Jump>();
    bundles.forEach((bundle, task) => {
      for (let corner = 0; corner < 4 && bundle.count > 0; corner++) {
        const [rows, columns] = [Math.floor(bundle.rows) + (corner & 1), Math.floor(bundle.columns) + (corner >> 1)];
        const nearness = (1 - Math.abs(rows - bundle.rows)) * (1 - Math.abs(columns - bundle.columns));
        const cell = rows * plan.columns + columns;
        if (nearness < 1e-9 || cell === 0 || rows >= plan.rows || columns >= plan.columns) continue;
        const jump = jumps.get(cell) ?? { rows, columns, weight: 0, uses: 0 };
        jumps.set(cell, jump);
        this.parts.push({ task, jump, weight: (nearness * bundle.count) / total, copies: bundle.copies });
      }
    });
    this.level = [...jumps.values()].filter(({ rows }) => rows === 0);
    this.rising = [...jumps.values()].filter(({ rows }) => rows > 0);
  }

  get work(): number {
    return this.sums.length * (this.level.length + this.rising.length);
  }

  /** Adds to `taken` how many tasks of each type the nodes would take, with their weights scaled by `factors`. */
  weigh(factors: Float64Array, taken: Float64Array): void {
    for (const { jump } of this.parts) jump.weight = jump.uses = 0;
    for (const { task, jump, weight } of this.parts) jump.weight += weight * factors[task];
    this.sumBackward();
    this.flowForward();
    for (const { task, jump, weight, copies } of this.parts) taken[task] += weight * factors[task] * jump.uses * copies;
  }

  /** By cell, under the last weights. */
  worth(): Float64Array {
    return this.sums.map(log);
  }

  private sumBackward(): void {
    const { sums } = this;
    const { columns: width, rowCost } = this.plan;
    for (let row = 0, start = 0; start < sums.length; row++, start += width) {
      const end = start + width;
      sums.fill(exp(-row * Math.min(rowCost, MAX_ROW_COST)), start, end);
      for (const { rows, columns, weight } of this.rising) {
        if (rows > row) continue;
        const back = rows * width + columns;
        for (let cell = start + columns; cell < end; cell++) sums[cell] += weight * sums[cell - back];
      }
      for (let cell = start; cell < end; cell++) {
        for (const { columns, weight } of this.level)
          if (cell - columns >= start) sums[cell] += weight * sums[cell - columns];
      }
    }
  }

  private flowForward(): void {
    const { sums, reached } = this;
    const { columns: width, starts } = this.plan;
    reached.fill(0);
    for (const { rows, columns, count } of starts) {
      const cell = Math.round(rows) * width + Math.round(columns);
      reached[cell] += count / sums[cell];
    }
    for (let row = this.plan.rows - 1, start = row * width; row >= 0; row--, start -= width) {
      const end = start + width;
      for (let cell = end - 1; cell > start; cell--) {
        if (reached[cell] === 0) continue;
        for (const jump of this.level) {
          if (cell - jump.columns < start) continue;
          reached[cell - jump.columns] += reached[cell] * jump.weight;
          jump.uses += reached[cell] * sums[cell - jump.columns];
        }
      }
      for (const jump of this.rising) {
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

/** The worth of each grid's cells, with the tasks weighted as they come, and then so as to be taken in proportion. */
export interface GridWorth {
  readonly natural: Float64Array;
  readonly balanced: Float64Array;
}

/** The grids share the tasks. `loads` is how much each type fills of what the rows count. */
export function fitGrids(
  plans: readonly GridPlan[],
  wanted: readonly number[],
  loads: readonly number[],
  balances: boolean,
): GridWorth[] {
  const grids = plans.map((plan) => new Grid(plan));
  const bias = new Float64Array(wanted.length);
  let natural: Float64Array[] = [];
  const affordable = MAX_WORK / (1 + sumOf(grids, ({ work }) => work));
  const rounds = balances ? Math.min(MAX_ROUNDS, affordable) : 0;
  for (let round = 0; round <= rounds; round++) {
    const factors = bias.map(exp);
    const taken = new Float64Array(wanted.length);
    for (const grid of grids) grid.weigh(factors, taken);
    if (round === 0) natural = grids.map((grid) => grid.worth());
    const loadOf = (counts: ArrayLike<number>): number =>
      sumOf(loads, (load, task) => (taken[task] > 0 ? load * counts[task] : 0));
    const copies = loadOf(taken) / loadOf(wanted) || 1;
    for (let task = 0; task < wanted.length; task++) {
      if (taken[task] === 0) continue;
      // Nothing limits how many tasks without load a node takes, so their numbers answer more strongly.
      const push = log((copies * wanted[task]) / taken[task]) / (loads[task] > 0 ? 2 : 4);
      bias[task] = clamp((1 - DECAY) * bias[task] + push, MIN_BIAS, MAX_BIAS);
    }
  }
  return grids.map((grid, index) => ({
    natural: natural[index],
    balanced: rounds < 1 ? natural[index] : grid.worth(),
  }));
}
