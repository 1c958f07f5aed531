import { roundShare } from "../experiment.js";

/** Rounds to the nearest integer, and halves to the even one. */
function nearestWhole(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 ? rounded - (rounded % 2) : rounded;
}

/** Records allocation against load. It takes a sample after every arrival, and gives a value for each percent. */
export class Curve {
  private readonly capacity: number;
  private readonly initial: number;
  // These arrays are indexed by percent of load. They have one extra entry, as a neighbour for the last value.
  private readonly sums: Float64Array;
  private readonly counts: Float64Array;
  private readonly latest: Float64Array;

  /** `allocated` is what is in use before the first arrival. */
  constructor(capacity: number, load: number, allocated: number) {
    const length = nearestWhole(100 * load) + 2;
    this.capacity = capacity;
    this.initial = roundShare(allocated / capacity);
    this.sums = new Float64Array(length);
    this.counts = new Float64Array(length);
    this.latest = new Float64Array(length);
  }

  sample(arrived: number, allocated: number): void {
    const percent = nearestWhole((100 * arrived) / this.capacity);
    if (percent >= this.sums.length) return;
    const share = roundShare(allocated / this.capacity);
    this.sums[percent] += share;
    this.counts[percent]++;
    this.latest[percent] = share;
  }

  /**
   * A percent's value is the mean of its samples. If it has none, it is the mean of its two neighbours' samples, and
   * failing that, the last earlier sample.
   */
  values(): number[] {
    const { sums, counts, latest } = this;
    const around = (values: Float64Array, percent: number): number => (values[percent - 1] ?? 0) + values[percent + 1];
    let lastSample = this.initial;
    return Array.from({ length: sums.length - 1 }, (_, percent) => {
      if (counts[percent] > 0) lastSample = latest[percent];
      const [sum, count] =
        counts[percent] > 0 ? [sums[percent], counts[percent]] : [around(sums, percent), around(counts, percent)];
      // A fleet may be over-committed from the start.
      return Math.min(1, count > 0 ? roundShare(sum / count) : lastSample);
    });
  }
}
