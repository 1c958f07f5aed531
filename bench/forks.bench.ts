// Makes 100,000 forks of a busy fleet in one synchronous loop, places on each once, and drops it.
import { createFleet } from "../sdk/index.js";
import { busyFleet, freshRequests } from "./support/fleets.js";
import { fullScan } from "./support/full-scan.js";
import { medians, round, verdict } from "./support/measure.js";

const FORKS = 100_000;
const fleet = createFleet(busyFleet(10_000, true));
const next = freshRequests();
const { scan } = medians({ scan: fullScan(fleet) });

const rows: { forks: number; "MB held": number }[] = [];
let ms = 0;
for (let forks = FORKS / 5; forks <= FORKS; forks += FORKS / 5) {
  const start = performance.now();
  for (let fork = 0; fork < FORKS / 5; fork++) fleet.fork().place(next());
  ms += performance.now() - start;
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  rows.push({ forks, "MB held": round((heapUsed + external) / 1e6) });
}
console.log(`\nA fork and a decision for a new request: ${round((1000 * ms) / FORKS)} µs`);
console.table(rows);
verdict("a fork and its decision, in full scans", ms / FORKS / scan, "at most", 20, "");
