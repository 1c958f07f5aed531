// Measures what a second thread gains, on a sweep of whole scenarios and on one very large fleet.
import assert from "node:assert/strict";
import { createFleet, type Workload } from "../sdk/index.js";
import { seededRandom } from "../sdk/model/hash.js";
import { createShardedFleet, createWorkerPool } from "../workers/node.js";
import { busyFleet, freshRequests, GIB, mixedNodes, picker, times } from "./support/fleets.js";
import { round, verdict } from "./support/measure.js";

async function timed<T>(work: () => T | Promise<T>): Promise<{ ms: number; result: T }> {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

const pick = picker(seededRandom(6));
const workloads = times(
  4000,
  (index): Workload => ({
    id: `pod-${index}`,
    resources: { cpu: pick([1, 2, 4, 8]), memory: pick([4, 8, 16]) * GIB },
    gpu: { share: pick([0.2, 0.3, 0.45, 0.6, 0.8, 1]) },
  }),
);
const sweep = {
  kind: "fill",
  fleet: { nodes: mixedNodes(2400, false) },
  workloads,
  policies: ["binpack", "fgd", "best-fit"],
  seeds: times(400, (seed) => seed),
} as const;
const sweeps = [];
for (const threads of [1, 2]) {
  const pool = createWorkerPool({ threads });
  sweeps.push(await timed(() => pool.simulate(sweep)));
  await pool.close();
}
assert.deepEqual(sweeps[1].result, sweeps[0].result);
console.log(
  `\nA sweep of 1,200 runs, starting the threads included: ${round(sweeps[0].ms / 1000)} s on one, ${round(sweeps[1].ms / 1000)} s on two`,
);
verdict("two threads against one", sweeps[0].ms / sweeps[1].ms, "at least", 1.7);

const rows = [];
for (const nodes of [1e4, 3e4, 1e5, 1e6]) {
  const document = busyFleet(nodes, false);
  const [single, sharded, next] = [
    createFleet(document),
    await createShardedFleet(document, { threads: 2 }),
    freshRequests(),
  ];
  const rounds: number[][] = [];
  for (let turn = 0; turn < 6; turn++) {
    const batch = times(1000, next);
    const [alone, fanned] = [await timed(() => single.place(batch)), await timed(() => sharded.place(batch))];
    assert.deepEqual(fanned.result, alone.result);
    // The first batch builds the columns and sends them to the shards.
    if (turn > 0) rounds.push([alone.ms, fanned.ms]);
  }
  await sharded.close();
  const [alone, fanned] = [0, 1].map((side) => rounds.map((times) => times[side]).sort((a, b) => a - b)[2]);
  rows.push({ nodes, "createFleet ms": round(alone), "2 shards ms": round(fanned), gain: round(alone / fanned) });
}
console.log("\n1,000 different requests, with identical plans");
console.table(rows);
verdict("a sharded fleet of 1M nodes against createFleet", rows[3].gain, "at least", 1.4);
