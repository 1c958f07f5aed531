// `fgd` grades a drop in fragmentation by the sigmoid `floor(100 / (1 + exp(-drop / 1000)))`. Runtimes differ in the last
// bits of `exp`, so the grade is looked up in a table of thresholds instead.
import { GRADE_BUCKET_WIDTH, GRADE_BUCKETS } from "../engine/layout.js";
import { rankAmong } from "./levels.js";

export interface GradeTables {
  /** These are the smallest drops that earn the grades 1 to 100. A drop's grade is the number of them that it reaches. */
  readonly thresholds: Float64Array;
  /**
   * This is a shortcut for the kernel: every drop in a bucket has this grade or the next. That holds because thresholds
   * are at least 40 apart, and those of the grades 1 to 99 lie within 4,600 of 0.
   */
  readonly leastGrades: Int32Array;
}

/** Inverts the sigmoid: returns 2000 artanh(grade / 50 - 1), summed as a series. */
function threshold(grade: number): number {
  if (grade === 100) return Number.POSITIVE_INFINITY;
  const x = (grade - 50) / 50;
  let sum = 0;
  for (let power = x, odd = 1; sum + power / odd !== sum; power *= x * x, odd += 2) sum += power / odd;
  return 2000 * sum;
}

let built: GradeTables | undefined;

export function gradeTables(): GradeTables {
  if (built) return built;
  const thresholds = new Float64Array(100).map((_, index) => threshold(index + 1));
  // The grade is taken one below the start of the bucket, in case rounding puts a slightly smaller drop into it.
  const leastGrades = new Int32Array(GRADE_BUCKETS).map((_, at) =>
    rankAmong(thresholds, (at - GRADE_BUCKETS / 2) * GRADE_BUCKET_WIDTH - 1),
  );
  built = { thresholds, leastGrades };
  return built;
}
