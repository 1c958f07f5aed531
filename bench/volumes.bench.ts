// Times a workload whose replicas each have a volume, at two sizes, to show that the time grows as the replicas do.
import { Bench } from "tinybench";
import { createFleet, type Selector, type Workload } from "../sdk/index.js";

const NODES = 5000;
const SIZES = [1000, 4000];

const nodes = Array.from({ length: NODES }, (_, index) => ({
  id: `node-${index}`,
  resources: { cpu: 16 },
  labels: { zone: `zone-${index % 3}` },
  volumeLimits: { ebs: 8 },
}));

const PLACES: Record<string, (replica: number) => Selector> = {
  zonal: (replica) => ({ zone: `zone-${replica % 3}` }),
  local: (replica) => ({ node: `node-${replica}` }),
};

function statefulSet(replicas: number, placeOf: (replica: number) => Selector): Workload {
  const byReplica = Array.from({ length: replicas }, (_, replica) => ({
    replica,
    name: `data-${replica}`,
    require: placeOf(replica),
    access: "one-node" as const,
    driver: "ebs",
  }));
  return { id: "db", replicas, resources: { cpu: 1 }, volumes: [{ byReplica }] };
}

function time(db: Workload): Map<string, number> {
  const [empty, running] = [createFleet({ nodes }), createFleet({ nodes })];
  running.place(db);
  const plan = empty.plan(db);
  const tasks = {
    plan: () => empty.plan(db),
    apply: () => empty.fork().apply(plan, db),
    replace: () => running.plan({ ...db, resources: { cpu: 2 } }),
    "update in place": () => running.plan({ ...db, volumes: [...(db.volumes ?? []), { driver: "nfs" }] }),
    "drain a zone": () => running.drain({ zone: "zone-0" }),
  };
  const bench = new Bench({ iterations: 3, time: 0, warmup: false, throws: true });
  for (const [name, task] of Object.entries(tasks)) bench.add(name, () => void task(), { async: false });
  return new Map(
    bench.runSync().map(({ name, result }) => [name, "latency" in result ? result.latency.min : Number.NaN]),
  );
}

const rows = Object.entries(PLACES).flatMap(([volumes, placeOf]) => {
  const [small, large] = SIZES.map((replicas) => time(statefulSet(replicas, placeOf)));
  return [...small].map(([task, ms]) => ({
    volumes,
    task,
    [`${SIZES[0]} replicas, ms`]: Math.round(ms),
    [`${SIZES[1]} ÷ ${SIZES[0]}`]: Number(((large.get(task) as number) / ms).toFixed(1)),
  }));
});
console.table(rows);
console.log(`Target: ratios near ${SIZES[1] / SIZES[0]}.`);
