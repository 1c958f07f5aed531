import type { ReplaySummary } from "../results.js";

const float = new Float32Array(1);
const bits = new Int32Array(float.buffer);

/** A wait's bin is its 32-bit float without these low bits. Ten bits of mantissa remain, so a bin spans 0.1%. */
const DROPPED_BITS = 13;

/** A histogram, whose size does not grow with the number of waits. */
export class WaitHistogram {
  count = 0;
  private readonly bins = new Map<number, { count: number; longest: number }>();

  add(milliseconds: number): void {
    float[0] = milliseconds;
    const key = bits[0] >> DROPPED_BITS;
    const bin = this.bins.get(key) ?? { count: 0, longest: 0 };
    if (bin.count === 0) this.bins.set(key, bin);
    bin.count++;
    bin.longest = Math.max(bin.longest, milliseconds);
    this.count++;
  }

  /** Each percentile is a wait that really occurred: the one of the nearest rank, or one up to 0.1% longer. */
  percentiles(): ReplaySummary["waitMs"] {
    const bins = [...this.bins.values()].sort((a, b) => a.longest - b.longest);
    const at = (percent: number): number => {
      let rank = Math.ceil((percent * this.count) / 100);
      for (const { count, longest } of bins) {
        rank -= count;
        if (rank <= 0) return longest;
      }
      return 0;
    };
    return { median: at(50), p99: at(99), max: at(100) };
  }
}
