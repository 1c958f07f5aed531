// Times every reader at two sizes, ten times apart, and YAML against JSON.
import { Bench } from "tinybench";
import { readFleet, readWorkloads, writeFleet, writeWorkloads } from "../sdk/formats/index.js";
import type { NodeSpec, Workload } from "../sdk/model/types.js";

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, i) => make(i));

const node = (i: number): NodeSpec => ({
  id: `node-${i}`,
  resources: { cpu: 16 << (i % 4), memory: `${64 + (i % 97)}Gi` },
  gpus: [{ model: `model-${i % 5}`, count: 1 + (i % 8) }],
  labels: { zone: `zone-${i % 3}`, rack: `rack-${i >> 5}` },
});

const job = (i: number): Workload => ({
  id: `job-${i}`,
  resources: { cpu: (1 + (i % 4001)) / 1000, memory: `${1 + (i % 3001)}Mi` },
  labels: { team: `team-${i % 20}` },
  duration: 1000 * i,
});

const metrics = (i: number): string =>
  `Prometheus,workload_${i % 2 ? "cpu_cores" : "memory_bytes"},native,avg=${i % 99};min=0;max=99,{},1,service-${i >> 3}`;

interface Reader {
  read: (text: string) => unknown;
  /** The smaller of the two inputs has this many entries. */
  entries: number;
  text: (entries: number) => string;
}

const YAML = "nodes, YAML";
const JSON_NODES = "nodes, JSON";

const READERS: Record<string, Reader> = {
  [JSON_NODES]: { read: readFleet, entries: 5000, text: (n) => JSON.stringify({ nodes: times(n, node) }) },
  [YAML]: { read: readFleet, entries: 5000, text: (n) => writeFleet({ nodes: times(n, node) }) },
  "nodes, CSV": {
    read: readFleet,
    entries: 5000,
    text: (n) => writeFleet({ nodes: times(n, node) }, { format: "csv" }),
  },
  "jobs, CSV": { read: readWorkloads, entries: 5000, text: (n) => writeWorkloads(times(n, job), { format: "csv" }) },
  "needs tokens": {
    read: readWorkloads,
    entries: 500,
    text: (n) => writeWorkloads(times(n, job), { format: "needs" }),
  },
  "CRM manifests": { read: readWorkloads, entries: 500, text: (n) => writeWorkloads(times(n, job), { format: "crm" }) },
  "profiling rows": {
    read: readWorkloads,
    entries: 5000,
    text: (n) => ["category,metric,unit,value,scope,session,role", ...times(n, metrics)].join("\n"),
  },
};

/** Returns the median time, in milliseconds. */
function measure(run: () => unknown): number {
  const bench = new Bench({ time: 500, iterations: 5, warmupTime: 200, warmupIterations: 1, throws: true });
  const [{ result }] = bench.add("read", run).runSync();
  return "latency" in result ? result.latency.p50 : Number.NaN;
}

const round = (value: number): number => Number(value.toFixed(1));

const rows = Object.fromEntries(
  Object.entries(READERS).map(([name, { read, entries, text }]) => {
    const [small, large] = [text(entries), text(10 * entries)].map((input) => measure(() => read(input)));
    return [name, { entries, ms: round(small), "ms for 10× the entries": round(large), growth: round(large / small) }];
  }),
);
console.table(rows);

const largest = (name: string): number => rows[name]["ms for 10× the entries"];
console.log(`The same nodes take ${round(largest(YAML) / largest(JSON_NODES))}× as long from YAML as from JSON.`);
