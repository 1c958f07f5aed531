// Compares `consolidate` with the proven optimum and with Karpenter's method, and its time with that of `place`.
import { createFleet, type Fleet } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { picker, times } from "./support/fleets.js";
import { karpenterCost } from "./support/karpenter.js";
import { medianOnFresh, round, verdict } from "./support/measure.js";
import { provenOptimum, resourcesOf, seededPurchase } from "./support/optimum.js";
import { type Cluster, rentedCluster, sizeOf, TYPES } from "./support/rented-clusters.js";

const CASES = Number(process.env.CASES ?? 30);
const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value) / values.length;
const percentOver = (cost: number, base: number): number => Number((100 * (cost / base - 1)).toFixed(2)) + 0;

/** Odd seeds can buy any type again. Even ones own their nodes, and can only switch some off. */
function smallCase(seed: number): { fleet: Fleet; optimum: number | undefined } {
  const { types, shapes } = seededPurchase(seed);
  const pick = picker(seededRandom(seed));
  const isRented = seed % 2 === 1;
  const candidateInstanceTypes = types.map(({ size, cost }, index) => ({
    instanceType: `type-${index}`,
    costPerHour: cost,
    resources: resourcesOf(size),
  }));
  const workloads = shapes.map(({ size, count }, index) => ({
    id: `w${index}`,
    replicas: count,
    resources: resourcesOf(size),
  }));
  const fleet = createFleet(
    isRented ? { pools: [{ name: "cloud", tiers: [{ name: "on-demand", candidateInstanceTypes }] }] } : {},
  );
  const owned = types.map(() => 0);
  const onOwnNodes = workloads.map((workload) => ({ ...workload, pools: ["default"] }));
  while (fleet.plan(onOwnNodes, { policy: "spread" }).unplaced.length > 0) {
    const type = pick([...types.keys()]);
    const { costPerHour, resources } = candidateInstanceTypes[type];
    fleet.addNodes({ id: `n${type}-${owned[type]++}`, costPerHour, resources });
  }
  fleet.place(workloads, { policy: "spread" });
  const limited = types.map((type, index) => ({ ...type, most: isRented ? undefined : owned[index] }));
  return { fleet, optimum: provenOptimum({ shapes, types: limited.filter(({ most }) => most !== 0) }) };
}

function againstOptimum(): void {
  const rows = [];
  let skipped = 0;
  for (let seed = 1; rows.length < CASES; seed++) {
    const { fleet, optimum } = smallCase(seed);
    if (optimum === undefined) {
      skipped++;
      continue;
    }
    const start = performance.now();
    const { summary, moves, obstacles } = fleet.consolidate();
    const { before, after, lowerBound } = summary.fleetCostPerHour;
    rows.push({
      nodes: seed % 2 === 1 ? "rented" : "owned",
      replicas: fleet.nodes().flatMap(({ replicas }) => replicas).length,
      "before %": percentOver(before, optimum),
      "after %": percentOver(after, optimum),
      "bound %": percentOver(lowerBound, optimum),
      "too full to move": obstacles.some(({ reason }) => reason === "no-room"),
      moves: moves.length,
      ms: round(performance.now() - start),
    });
  }
  console.log(`\nCost over the proven optimum (${skipped} more cases were passed over: HiGHS could not prove theirs)`);
  console.table(rows);
  const gaps = rows.map((row) => row["after %"]);
  verdict("mean gap to the optimum", mean(gaps), "at most", 1, "%");
  verdict("worst gap to the optimum", Math.max(...gaps), "at most", 3, "%");
}

function costAfterKarpenter({ busy, workloads }: Cluster): number {
  const sizes = new Map(workloads.map((workload) => [workload.id, sizeOf(workload)]));
  const daemon = sizes.get("agent") as number[];
  const types = new Map(
    TYPES.map((type) => [
      type.instanceType,
      { cost: type.costPerHour ?? 0, size: sizeOf(type).map((amount, at) => amount - daemon[at]) },
    ]),
  );
  const typeNames = new Map(busy.toJSON().nodes.map(({ id, instanceType }) => [id, instanceType as string]));
  const nodes = busy.nodes().map(({ id, free, replicas }) => ({
    cost: types.get(typeNames.get(id) as string)?.cost as number,
    free: sizeOf({ resources: free }),
    pods: replicas
      .filter(({ workload }) => workload !== "agent")
      .map(({ workload }) => sizes.get(workload) as number[]),
  }));
  return karpenterCost(nodes, [...types.values()]);
}

function againstKarpenter(): void {
  const rows = times(CASES, (index) => {
    const nodes = Math.round(50 * 10 ** (index / (CASES - 1)));
    const cluster = rentedCluster({ seed: index + 1, nodes });
    const karpenter = costAfterKarpenter(cluster);
    const { summary, provisions, obstacles } = cluster.busy.consolidate({ placedBy: "cluster" });
    const { before, after: byCluster, lowerBound } = summary.fleetCostPerHour;
    const byPlan = byCluster - (obstacles.find(({ reason }) => reason === "placed-by")?.costPerHour ?? 0);
    return {
      nodes,
      before: round(before),
      Karpenter: round(karpenter),
      "plan: gain %": -percentOver(byPlan, karpenter),
      "plan: over bound %": percentOver(byPlan, lowerBound),
      "cluster: gain %": -percentOver(byCluster, karpenter),
      "cluster: new nodes": provisions.length,
    };
  });
  console.log(`\nCost an hour, with ${TYPES.length} instance types. A gain is against Karpenter's method`);
  console.table(rows);
  verdict("least gain on Karpenter", Math.min(...rows.map((row) => row["plan: gain %"])), "at least", 0, "%");
  verdict("mean gap to the lower bound", mean(rows.map((row) => row["plan: over bound %"])), "at most", 5, "%");
  for (const key of ["plan: gain %", "cluster: gain %"] as const)
    console.log(`mean ${key}: ${round(mean(rows.map((row) => row[key])))}`);
}

function timeAgainstPlace(): void {
  const [small, large] = [500, 5000].map((nodes) => {
    const { empty, busy, workloads } = rentedCluster({ seed: 2, nodes, relations: true });
    const placeMs = medianOnFresh(
      () => empty,
      () => empty.plan(workloads),
    );
    let gap = 0;
    const run = (): void => {
      const { after, lowerBound } = busy.consolidate().summary.fleetCostPerHour;
      gap = percentOver(after, lowerBound);
    };
    const ms = medianOnFresh(() => busy, run, nodes > 500 ? 1 : 3);
    return { nodes, pods: 30 * nodes, "place ms": round(placeMs), "consolidate ms": round(ms), "over bound %": gap };
  });
  console.log("\nWith a zone spread and host anti-affinity");
  console.table([small, large]);
  verdict("consolidate against place", small["consolidate ms"] / small["place ms"], "at most", 20);
  verdict("ten times the cluster", large["consolidate ms"] / small["consolidate ms"], "at most", 15);
}

againstOptimum();
againstKarpenter();
timeAgainstPlace();
