// Seeded clusters of rented nodes. PRICE_LIST names a price list to buy from; without it, one is made up.
import { readFileSync } from "node:fs";
import { withPrices } from "../../sdk/formats/index.js";
import { createFleet, type Fleet, type InstanceType, type Pool, type Workload } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { toUnits } from "../../sdk/model/quantity.js";
import { picker, times, ZONES } from "./fleets.js";

function madeUpTypes(): InstanceType[] {
  const random = seededRandom(1);
  return times(150, (family) => {
    const ratio = [2, 4, 8][family % 3];
    const perCore = (0.028 + 0.0045 * ratio) * (0.8 + 0.8 * random());
    return [1, 2, 4, 8, 16, 32, 48, 64, 96].map((cores) => ({
      instanceType: `f${family}.${cores}`,
      costPerHour: Number((cores * perCore).toFixed(4)),
      resources: {
        cpu: cores - 0.07,
        memory: `${Math.floor(cores * ratio * 940) - 500}Mi`,
        pods: Math.min(234, 12 * cores),
      },
    }));
  }).flat();
}

function listedTypes(path: string): readonly InstanceType[] {
  const pools = [{ name: "default", tiers: [{ name: "cloud", typeSelector: {}, kubelet: {} }] }];
  return withPrices({ pools }, readFileSync(path, "utf8")).pools?.[0].tiers[0].candidateInstanceTypes ?? [];
}

export const TYPES = process.env.PRICE_LIST ? listedTypes(process.env.PRICE_LIST) : madeUpTypes();
const POOLS: Pool[] = [{ name: "default", tiers: [{ name: "cloud", zones: ZONES, candidateInstanceTypes: TYPES }] }];

/** Returns millicores, bytes and pods. */
export function sizeOf({ resources = {} }: Pick<Workload, "resources">): number[] {
  return [
    toUnits(resources.cpu ?? 0, 1000, "up"),
    toUnits(resources.memory ?? 0, 1, "up"),
    Number(resources.pods ?? 0),
  ];
}

export interface ClusterOptions {
  readonly seed: number;
  readonly nodes: number;
  /** Each workload spreads over zones and keeps off its own nodes. */
  readonly relations?: boolean;
}

export interface Cluster {
  /** The nodes are there, and nothing runs. */
  readonly empty: Fleet;
  readonly busy: Fleet;
  readonly workloads: Workload[];
}

/** There are 30 pods for each node. Odd seeds take their sizes from a short menu, and even ones have about 1,000 sizes. */
export function rentedCluster({ seed, nodes: count, relations = false }: ClusterOptions): Cluster {
  const random = seededRandom(seed);
  const pick = picker(random);
  const between = (least: number, most: number): number => least + Math.floor(random() * (most - least + 1));
  const usual = TYPES.filter((type) => {
    const [cpu, memory] = sizeOf(type);
    return !type.gpus?.length && cpu > 30_000 && cpu < 65_000 && memory > 3e6 * cpu && memory < 9e6 * cpu;
  }).sort((a, b) => (a.costPerHour ?? 0) / sizeOf(a)[0] - (b.costPerHour ?? 0) / sizeOf(b)[0]);
  const kinds = times(4, () => pick(usual.slice(0, usual.length >>> 1)));
  const nodes = times(count, (index) => {
    const { instanceType, resources, labels } = pick(kinds);
    return { id: `n${index}`, tier: "cloud", instanceType, resources, labels: { ...labels, zone: ZONES[index % 3] } };
  });

  const workloads: Workload[] = [
    { id: "agent", replicas: "all", daemon: true, resources: { cpu: 0.2, memory: "300Mi", pods: 1 } },
  ];
  for (let left = 30 * count; left > 0; ) {
    const replicas = Math.min(left, random() < 0.9 ? between(2, 7) : between(10, Math.min(80, count / 2)));
    left -= replicas;
    const id = `app${workloads.length}`;
    const [cpu, mebibytes] =
      seed % 2 === 1
        ? [pick([0.1, 0.25, 0.5, 0.5, 1, 1, 2, 4]), pick([128, 256, 512, 1024, 2048, 4096, 8192])]
        : [between(2, 41) / 20, 256 * between(1, 24)];
    const related = relations && { spread: [{ topology: "zone" }], apart: [{ workloads: { workload: id } }] };
    workloads.push({ id, replicas, resources: { cpu, memory: `${mebibytes}Mi`, pods: 1 }, ...related });
  }
  const [empty, busy] = times(2, () => createFleet({ pools: POOLS, nodes }));
  busy.place(workloads, { policy: "spread" });
  return { empty, busy, workloads };
}
