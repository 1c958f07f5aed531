// Records the fleet over time in a fixed amount of memory. When the intervals run out, neighbours are merged in pairs.
import type { FleetView } from "../../handle/index.js";
import { compareResources } from "../../model/demand.js";
import { put } from "../../model/dictionary.js";
import { roundShare } from "../experiment.js";
import type { ReplayGauges, ReplayPoint } from "../results.js";

const MAX_INTERVALS = 256;
const HOUR_MS = 3_600_000;

// These are positions in a row of gauges. From RESOURCES on, each resource has two: allocated, then total.
const [WAITING, NODES, COST, SHARES, CARDS, RESOURCES] = [0, 1, 2, 3, 4, 5];

const roundAmount = (amount: number): number => Math.round(amount * 10_000) / 10_000;

export class TimeSeries {
  now = 0;
  private readonly resources: readonly string[];
  /** These values have held since `now`. */
  private readonly gauges: Float64Array;
  /** Each interval has a row here, with the integral of each gauge over time, in milliseconds. */
  private readonly areas: Float64Array;
  /** These rows have the highest value of each gauge. An allocated amount is kept as its share of the total. */
  private readonly peaks: Float64Array;
  private intervalMs = 1;

  constructor(fleet: FleetView) {
    const names = new Set([
      ...fleet.resourceNames(),
      ...fleet.offerings.flatMap(({ shape }) => Object.keys(shape.sizes)),
    ]);
    this.resources = [...names].sort(compareResources);
    this.gauges = new Float64Array(RESOURCES + 2 * names.size);
    this.areas = new Float64Array(MAX_INTERVALS * this.gauges.length);
    this.peaks = new Float64Array(this.areas.length);
  }

  /** Sets the gauges, which hold until the next sample. */
  sample(fleet: FleetView, waiting: number, costPerHour: number): void {
    const { gauges, resources } = this;
    gauges[WAITING] = waiting;
    gauges[NODES] = fleet.nodeCount;
    gauges[COST] = costPerHour;
    gauges[SHARES] = fleet.allocatedGpuShares;
    gauges[CARDS] = fleet.totalGpuShares;
    for (let index = 0; index < resources.length; index++) {
      gauges[RESOURCES + 2 * index] = fleet.allocated(resources[index]);
      gauges[RESOURCES + 2 * index + 1] = fleet.total(resources[index]);
    }
  }

  advanceTo(time: number): void {
    while (time > MAX_INTERVALS * this.intervalMs) this.coarsen();
    const { gauges, areas, intervalMs } = this;
    while (this.now < time) {
      const interval = Math.floor(this.now / intervalMs);
      const end = Math.min(time, (interval + 1) * intervalMs);
      const row = interval * gauges.length;
      for (let gauge = 0; gauge < gauges.length; gauge++) areas[row + gauge] += gauges[gauge] * (end - this.now);
      this.notePeaks(row);
      this.now = end;
    }
  }

  curve(): ReplayPoint[] {
    const { intervalMs, now } = this;
    return Array.from({ length: Math.ceil(now / intervalMs) }, (_, interval) => {
      const timeMs = interval * intervalMs;
      const means = this.gaugesOf(this.row(this.areas, interval), Math.min(intervalMs, now - timeMs));
      return { timeMs, ...means, peak: this.gaugesOf(this.row(this.peaks, interval), 1) };
    });
  }

  /** Returns the figures for the whole time. If no time has passed, utilization is the present one. */
  totals(): { utilization: Record<string, number>; cost: number; peakWaiting: number } {
    const sums = new Float64Array(this.gauges.length);
    this.areas.forEach((area, index) => {
      sums[index % sums.length] += area;
    });
    return {
      utilization: this.utilizationOf(this.now > 0 ? sums : this.gauges),
      cost: roundAmount(sums[COST] / HOUR_MS),
      peakWaiting: Math.max(this.gauges[WAITING], ...this.peaks.filter((_, index) => index % sums.length === WAITING)),
    };
  }

  private notePeaks(row: number): void {
    const { gauges, peaks } = this;
    for (let gauge = 0; gauge < SHARES; gauge++) peaks[row + gauge] = Math.max(peaks[row + gauge], gauges[gauge]);
    for (let used = SHARES; used < gauges.length; used += 2) {
      if (gauges[used + 1] === 0) continue;
      peaks[row + used] = Math.max(peaks[row + used], gauges[used] / gauges[used + 1]);
      peaks[row + used + 1] = 1;
    }
  }

  private gaugesOf(row: Float64Array, divisor: number): ReplayGauges {
    const [waiting, nodes, costPerHour] = [WAITING, NODES, COST].map((gauge) => roundAmount(row[gauge] / divisor));
    return { utilization: this.utilizationOf(row), waiting, nodes, costPerHour };
  }

  private row(rows: Float64Array, interval: number): Float64Array {
    return rows.subarray(interval * this.gauges.length, (interval + 1) * this.gauges.length);
  }

  private utilizationOf(row: Float64Array): Record<string, number> {
    const shares: Record<string, number> = {};
    const add = (name: string, used: number): void => {
      if (row[used + 1] > 0) put(shares, name, roundShare(Math.min(1, row[used] / row[used + 1])));
    };
    for (const [index, name] of this.resources.entries()) add(name, RESOURCES + 2 * index);
    add("gpu", SHARES);
    return shares;
  }

  private coarsen(): void {
    const { areas, peaks } = this;
    const width = this.gauges.length;
    for (let index = 0; index < areas.length / 2; index++) {
      const first = 2 * index - (index % width);
      areas[index] = areas[first] + areas[first + width];
      peaks[index] = Math.max(peaks[first], peaks[first + width]);
    }
    areas.fill(0, areas.length / 2);
    peaks.fill(0, peaks.length / 2);
    this.intervalMs *= 2;
  }
}
