// Measures how well the policies pack. The figures are points of allocation, which do not depend on the machine.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { readFleet, readWorkloads } from "../sdk/formats/index.js";
import type { FleetDocument, PolicyName, Workload } from "../sdk/index.js";
import { simulate } from "../sdk/simulate/index.js";
import { verdict } from "./support/measure.js";
import { inventedFleets } from "./support/mixes.js";

const PUBLISHED_NAMES: Record<string, PolicyName> = {
  FGD: "fgd",
  BestFit: "best-fit",
  DotProd: "dot-product",
  GpuPacking: "gpu-packing",
  GpuClustering: "gpu-clustering",
  Random: "random",
};
const PUBLISHED_SEEDS = Array.from({ length: 10 }, (_, index) => 42 + index);

/** An allocation is in percent, and is the mean over the seeds. */
interface Allocation {
  at100: number;
  at130: number;
}

async function fill(
  fleet: FleetDocument,
  workloads: Workload[],
  policies: PolicyName[],
  seeds: number[],
): Promise<Map<PolicyName, Allocation>> {
  const result = await simulate({ kind: "fill", fleet, workloads, policies, seeds });
  return new Map(
    result.policies.map(({ policy, measure, utilization, atFullLoad }) => [
      policy,
      { at100: 100 * (atFullLoad?.mean ?? Number.NaN), at130: 100 * utilization[measure].mean },
    ]),
  );
}

/** Prints and returns the lead of `least-stranding` over `fgd`. */
function lead(name: string, allocations: Map<PolicyName, Allocation>): Allocation {
  const [ours, theirs] = [allocations.get("least-stranding"), allocations.get("fgd")] as Allocation[];
  const points = { at100: ours.at100 - theirs.at100, at130: ours.at130 - theirs.at130 };
  const cells = (["at100", "at130"] as const).flatMap((load) => [theirs[load], ours[load], points[load]]);
  console.log(name.padEnd(30) + cells.map((value) => value.toFixed(2).padStart(9)).join(""));
  return points;
}

function heading(title: string): void {
  const columns = ["fgd 100%", "ours", "lead", "fgd 130%", "ours", "lead"];
  console.log(`\n${title.padEnd(30)}${columns.map((column) => column.padStart(9)).join("")}`);
}

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

async function onInventedFleets(): Promise<void> {
  heading("invented fleet");
  const leads: Allocation[] = [];
  for (const { name, nodes, workloads } of inventedFleets(4)) {
    leads.push(lead(name, await fill({ nodes }, workloads, ["fgd", "least-stranding"], PUBLISHED_SEEDS.slice(0, 4))));
  }
  for (const [load, label] of [
    ["at100", "100%"],
    ["at130", "130%"],
  ] as const) {
    const points = leads.map((each) => each[load]);
    verdict(`least lead at ${label}`, Math.min(...points), "at least", -0.3, " points");
    verdict(`mean lead at ${label}`, mean(points), "at least", 1, " points");
  }
}

async function onPublicTrace(folder: string): Promise<void> {
  const read = (name: string): string => readFileSync(join(folder, `${name}.csv`), "utf8");
  const fleet = readFleet(read("openb_node_list_gpu_node"));
  const files = readdirSync(folder);
  const traces = files.flatMap((file) => /^openb_pod_list_(.+)\.csv$/.exec(file)?.[1] ?? []);
  const table = files.includes("published_allocation.csv") ? read("published_allocation") : "";
  const published = Papa.parse<Record<string, string>>(table, { header: true, skipEmptyLines: true }).data;
  const policies: PolicyName[] = [...(table ? Object.values(PUBLISHED_NAMES) : ["fgd" as const]), "least-stranding"];
  heading("public trace");
  const leads: Allocation[] = [];
  const gaps: { row: string; gap: number; tolerance: number }[] = [];
  for (const trace of traces) {
    const allocations = await fill(fleet, readWorkloads(read(`openb_pod_list_${trace}`)), policies, PUBLISHED_SEEDS);
    leads.push(lead(trace, allocations));
    for (const { policy, at130_mean, at130_stdev } of published.filter((row) => row.trace === trace)) {
      const gap = Math.abs((allocations.get(PUBLISHED_NAMES[policy]) as Allocation).at130 - Number(at130_mean));
      gaps.push({ row: `${trace} ${policy}`, gap, tolerance: Math.max(0.5, 1.57 * Number(at130_stdev)) });
    }
  }
  verdict("least lead at 130%", Math.min(...leads.map(({ at130 }) => at130)), "at least", 0.01, " points");
  verdict("mean lead at 130%", mean(leads.map(({ at130 }) => at130)), "at least", 1.2, " points");
  verdict("mean lead at 100%", mean(leads.map(({ at100 }) => at100)), "at least", 1, " points");
  if (!table) {
    console.log("Skipped the published table: there is no published_allocation.csv. docs/policies.md describes it.");
    return;
  }
  const within = gaps.filter(({ gap, tolerance }) => gap <= tolerance);
  verdict("published rows that we agree with", within.length, "at least", gaps.length, "");
  for (const { row, gap, tolerance } of gaps.sort((a, b) => b.gap / b.tolerance - a.gap / a.tolerance).slice(0, 3)) {
    console.log(`  furthest off: ${row}, by ${gap.toFixed(2)} points where ${tolerance.toFixed(2)} are allowed`);
  }
}

await onInventedFleets();
if (process.env.OPENB_DIR) await onPublicTrace(process.env.OPENB_DIR);
else {
  console.log("\nSkipped the public trace. To run it, set OPENB_DIR to a folder with the CSV files of");
  console.log("https://github.com/hkust-adsl/kubernetes-scheduler-simulator (data/csv).");
}
