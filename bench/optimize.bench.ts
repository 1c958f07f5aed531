// Compares the cost of provisioning with `optimize` to the proven optimum, on seeded catalogues and batches.
import { createFleet, type Resources } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { picker, times } from "./support/fleets.js";
import { medianOnFresh, round, verdict } from "./support/measure.js";
import { type Purchase, provenOptimum } from "./support/optimum.js";

const CASES = 30;

/** Sizes are cores and GiB. Prices follow size, each off by up to a fifth. */
function purchaseOf(seed: number): Purchase {
  const random = seededRandom(seed);
  const pick = picker(random);
  const between = (least: number, most: number): number => least + Math.floor(random() * (most - least + 1));
  const types = times(between(3, 20), (index) => {
    const [cores, ratio] = index === 0 ? [32, 4] : [pick([2, 4, 8, 16, 32, 48]), pick([2, 4, 8])];
    return {
      size: [cores, cores * ratio],
      cost: Number((cores * (0.03 + 0.004 * ratio) * (0.8 + 0.4 * random())).toFixed(3)),
    };
  });
  const shapes = times(between(2, 10), () => {
    const cores = between(2, 28) / 2;
    return { size: [cores, Math.ceil(cores * (1 + 6 * random()))], count: 1 };
  });
  for (let left = between(20, 200) - shapes.length; left > 0; left--) pick(shapes).count++;
  return { types, shapes };
}

const resourcesOf = ([cpu, memory]: readonly number[]): Resources => ({ cpu, memory: `${memory}Gi` });
const percentOver = (cost: number, optimum: number): number => Number((100 * (cost / optimum - 1)).toFixed(2)) + 0;

const rows = [];
let skipped = 0;
for (let seed = 1; rows.length < CASES; seed++) {
  const purchase = purchaseOf(seed);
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
