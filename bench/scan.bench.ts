// Times one search of a busy fleet in which no two nodes are alike, on each engine and on the baselines.
import { createFleet } from "../sdk/index.js";
import { bareSum } from "./support/bare-sum.js";
import { busyFleet, freshRequests } from "./support/fleets.js";
import { fullScan, SCANNED } from "./support/full-scan.js";
import { medians, round, verdict } from "./support/measure.js";
import { bestPlainNode, plainNode } from "./support/object-loop.js";

/** The requests repeat in a pattern of four kinds, so each sample takes one of each. */
const KINDS = 4;

async function measure(count: number): Promise<Record<string, number>> {
  const document = busyFleet(count, true);
  const [wasm, js] = (["wasm", "js"] as const).map((engine) => createFleet(document, { engine }));
  const plain = wasm.nodes().map(plainNode);
  const fresh = (decide: (workload: typeof SCANNED) => unknown): (() => void) => {
    const next = freshRequests();
    return () => {
      for (let kind = 0; kind < KINDS; kind++) decide(next());
    };
  };
  const ms = medians({
    objects: () => bestPlainNode(plain, SCANNED),
    js: fullScan(js),
    wasm: fullScan(wasm),
    sum: await bareSum(4 * 4 * count),
    newObjects: fresh((workload) => bestPlainNode(plain, workload)),
    newSdk: fresh((workload) => wasm.plan(workload)),
  });
  return { ...ms, newObjects: ms.newObjects / KINDS, newSdk: ms.newSdk / KINDS };
}

const results = new Map<number, Record<string, number>>();
for (const count of [1e3, 1e4, 1e5, 1e6]) results.set(count, await measure(count));

console.log("\nOne search, in microseconds");
console.table(
  [...results].map(([nodes, ms]) => ({
    nodes,
    "scan: objects": round(1000 * ms.objects),
    "scan: JS": round(1000 * ms.js),
    "scan: Wasm": round(1000 * ms.wasm),
    "bare sum": round(1000 * ms.sum),
    "new request: objects": round(1000 * ms.newObjects),
    "new request: SDK": round(1000 * ms.newSdk),
  })),
);
const [large, huge] = [results.get(1e5) ?? {}, results.get(1e6) ?? {}];
verdict("full scan, 100k nodes, Wasm against JS", large.js / large.wasm, "at least", 5);
verdict("full scan, 100k nodes, JS against objects", large.objects / large.js, "at least", 2);
verdict("a new request through the SDK, 100k nodes, against objects", large.newObjects / large.newSdk, "at least", 20);
verdict("full scan, 100k nodes, time against a bare sum", large.wasm / large.sum, "at most", 2.5);
verdict("full scan, 1M nodes, time against a bare sum", huge.wasm / huge.sum, "at most", 2);
