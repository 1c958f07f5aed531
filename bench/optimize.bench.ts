// Compares the cost of provisioning with `optimize` to the proven optimum, on seeded catalogues and batches.
import { createFleet } from "../sdk/index.js";
import { medianOnFresh, round, verdict } from "./support/measure.js";
import { provenOptimum, resourcesOf, seededPurchase } from "./support/optimum.js";

const CASES = 30;

const percentOver = (cost: number, optimum: number): number => Number((100 * (cost / optimum - 1)).toFixed(2)) + 0;

const rows = [];
let skipped = 0;
for (let seed = 1; rows.length < CASES; seed++) {
  const purchase = seededPurchase(seed);
  const start = performance.now();
  const optimum = provenOptimum(purchase);
  const mipMs = performance.now() - start;
  if (optimum === undefined) {
    skipped++;
    continue;
  }
  const candidateInstanceTypes = purchase.types.map(({ size, cost }, index) => ({
    instanceType: `type-${index}`,
    costPerHour: cost,
    resources: resourcesOf(size),
  }));
  const fleet = createFleet({ pools: [{ name: "cloud", tiers: [{ name: "on-demand", candidateInstanceTypes }] }] });
  const workloads = purchase.shapes.map(({ size, count }, index) => ({
    id: `w${index}`,
    replicas: count,
    resources: resourcesOf(size),
  }));
  const [plain, optimized] = [false, true].map((optimize) => ({
    ...fleet.plan(workloads, { optimize }).summary,
    ms: medianOnFresh(
      () => fleet,
      () => fleet.plan(workloads, { optimize }),
      optimize ? 3 : 21,
    ),
  }));
  rows.push({
    replicas: optimized.placed,
    shapes: workloads.length,
    types: purchase.types.length,
    "plain %": percentOver(plain.costPerHour, optimum),
    "optimized %": percentOver(optimized.costPerHour, optimum),
    "bound %": percentOver(optimized.costLowerBound ?? 0, optimum),
    ms: round(optimized.ms),
    "× plain": round(optimized.ms / plain.ms),
    "MIP ms": round(mipMs),
  });
}

console.log(`\nCost over the proven optimum (${skipped} more cases were passed over: HiGHS could not prove theirs)`);
console.table(rows);
const gaps = rows.map((row) => row["optimized %"]);
verdict("mean gap", gaps.reduce((sum, gap) => sum + gap) / CASES, "at most", 2, "%");
verdict("worst gap", Math.max(...gaps), "at most", 5, "%");
verdict("worst time against a plain plan", Math.max(...rows.map((row) => row["× plain"])), "at most", 200);
