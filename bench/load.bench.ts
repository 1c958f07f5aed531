// Times `createFleet` on nodes that are listed one by one, and share their hardware and all labels but the hostname.
import { createFleet, type Fleet, type NodeSpec } from "../sdk/index.js";
import { freshRequests, mixedNodes, times } from "./support/fleets.js";
import { medianOnFresh, retainedBytes, round, verdict } from "./support/measure.js";

function nodesOf(count: number): NodeSpec[] {
  return mixedNodes(count, false).map((node) => ({ ...node, labels: { ...node.labels, hostname: node.id } }));
}

/** Columns are built on first use, so a load counts the requests that build them all. */
function load(nodes: readonly NodeSpec[]): Fleet {
  const fleet = createFleet({ nodes });
  fleet.plan(times(4, freshRequests()));
  return fleet;
}

const before = await retainedBytes();
const kept = load(nodesOf(1e6));
const bytes = ((await retainedBytes()) - before) / 1e6;
kept.plan([]);

const microseconds = new Map<number, number>();
for (const count of [1e3, 1e4, 1e5, 1e6]) {
  const nodes = nodesOf(count);
  microseconds.set(count, (1000 * medianOnFresh(() => nodes, load)) / count);
}
console.log("\ncreateFleet and the first decisions");
console.table([...microseconds].map(([nodes, each]) => ({ nodes, "µs a node": round(each) })));
verdict("time a node, 1M against 100k", (microseconds.get(1e6) ?? 0) / (microseconds.get(1e5) ?? 0), "at most", 2);
verdict("retained at 1M nodes, Wasm memory included", bytes, "at most", 300, " bytes a node");
