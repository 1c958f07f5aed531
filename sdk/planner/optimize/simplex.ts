// The revised simplex method, for a small dense linear program: minimize the cost of a non-negative mix of columns that
// meets each row's target exactly. Invariant: the basis is feasible, and `inverse` is the inverse of its matrix.
const TOLERANCE = 1e-9;

export interface LpColumn {
  readonly cost: number;
  /** One unit of the column adds this much to each row. */
  readonly coefficients: readonly number[];
  /** These are the rows whose coefficients are not 0. Most are, so sums skip them. */
  readonly rows: readonly number[];
}

export function lpColumn(cost: number, coefficients: readonly number[]): LpColumn {
  return { cost, coefficients, rows: [...coefficients.keys()].filter((row) => coefficients[row] !== 0) };
}

/** Returns the dot product of the column's coefficients and the values. */
function weigh({ coefficients, rows }: LpColumn, values: ArrayLike<number>): number {
  let sum = 0;
  for (const row of rows) sum += coefficients[row] * values[row];
  return sum;
}

/** The caller brings in one column at a time, so the columns need not all be known. */
export class Simplex<C extends LpColumn> {
  /** The solution has `amounts[row]` units of the column `basis[row]`. */
  readonly basis: C[];
  readonly amounts: number[];
  private readonly inverse: Float64Array[];

  /** The first basis must be the identity matrix, and no target may be negative. */
  constructor(identity: readonly C[], targets: readonly number[]) {
    this.basis = [...identity];
    this.amounts = [...targets];
    this.inverse = identity.map(({ coefficients }) => Float64Array.from(coefficients));
  }

  /** Returns the dual price of each row: what raising its target by one would cost. */
  duals(): number[] {
    const duals = new Float64Array(this.basis.length);
    this.basis.forEach(({ cost }, row) => {
      if (cost === 0) return;
      const values = this.inverse[row];
      for (let index = 0; index < duals.length; index++) duals[index] += cost * values[index];
    });
    return Array.from(duals);
  }

  /** Brings the column into the basis, in place of the column that the ratio test picks. */
  pivot(column: C): void {
    const { amounts, inverse } = this;
    const direction = inverse.map((row) => weigh(column, row));
    const leaving = this.ratioTest(direction);
    if (leaving < 0) return;
    amounts[leaving] /= direction[leaving];
    const pivotRow = inverse[leaving];
    for (let index = 0; index < pivotRow.length; index++) pivotRow[index] /= direction[leaving];
    direction.forEach((rate, row) => {
      if (row === leaving || rate === 0) return;
      amounts[row] = Math.max(0, amounts[row] - rate * amounts[leaving]);
      const values = inverse[row];
      for (let index = 0; index < values.length; index++) values[index] -= rate * pivotRow[index];
    });
    this.basis[leaving] = column;
  }

  /** Returns the row whose amount reaches 0 first as the entering column grows, or -1 if none does. */
  private ratioTest(direction: readonly number[]): number {
    const { amounts } = this;
    let leaving = -1;
    direction.forEach((rate, row) => {
      if (rate <= TOLERANCE) return;
      if (leaving < 0 || amounts[row] / rate < amounts[leaving] / direction[leaving]) leaving = row;
    });
    return leaving;
  }
}

/** Dantzig's rule: returns the column with the most negative reduced cost, or undefined if none would save anything. */
export function enteringColumn<C extends LpColumn>(columns: readonly C[], duals: readonly number[]): C | undefined {
  let best: C | undefined;
  let bestSaving = TOLERANCE;
  for (const column of columns) {
    const saving = weigh(column, duals) - column.cost;
    if (saving > bestSaving) {
      best = column;
      bestSaving = saving;
    }
  }
  return best;
}

export function dot(a: readonly number[], b: readonly number[]): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index] * b[index];
  return sum;
}
