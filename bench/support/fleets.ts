// Seeded fleets and requests for the benchmarks.
import type { FleetDocument, Location, NodeSpec, RunningWorkload, Workload } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";

export const GIB = 2 ** 30;
export const MIB = 2 ** 20;
export const ZONES = ["a", "b", "c"];

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function picker(random: () => number): <T>(choices: readonly T[]) => T {
  return (choices) => choices[Math.floor(random() * choices.length)];
}

/** Nodes have four resources and three labels, and a third have cards. With `unique`, no two have the same sizes. */
export function mixedNodes(count: number, unique: boolean, seed = 1): NodeSpec[] {
  const pick = picker(seededRandom(seed));
  return times(count, (index) => {
    const cores = pick([16, 32, 48, 64, 96, 128]);
    const jitter = unique ? index : 0;
    return {
      id: `node-${index}`,
      resources: {
        cpu: cores - (jitter % 997) / 1000,
        memory: cores * pick([2, 4, 8]) * GIB - jitter * 1024,
        disk: pick([500, 1000, 4000]) * GIB - jitter * 4096,
        "network-in": pick([10, 25, 100]) * 125e6 - jitter,
      },
      ...(pick([true, false, false]) && { gpus: [{ model: pick(["T4", "A10", "H100"]), count: pick([2, 4, 8]) }] }),
      labels: { zone: pick(ZONES), rack: `rack-${index >> 5}`, arch: pick(["amd64", "amd64", "amd64", "arm64"]) },
    };
  });
}

/** Puts one replica on every node. It has one of a few thousand sizes, and takes up to nine tenths of each resource. */
export function partFill(nodes: readonly NodeSpec[], seed = 2): RunningWorkload[] {
  const random = seededRandom(seed);
  const running = new Map<number, RunningWorkload & { at: Location[] }>();
  for (const { id, resources = {}, gpus } of nodes) {
    const cores = Math.ceil(Number(resources.cpu));
    const kind = Math.floor(random() * 500) * 1024 + cores * 2 + (gpus ? 1 : 0);
    const part = (whole: number): number => Math.floor(0.9 * random() * whole);
    const workload = running.get(kind) ?? {
      id: `old-${kind}`,
      resources: {
        cpu: part(1000 * cores) / 1000,
        memory: part(2 * cores * GIB),
        disk: part(500 * GIB),
        "network-in": part(1.25e9),
      },
      ...(gpus && { gpu: { count: 1 + part(2.2), share: (100 + part(1000)) / 1000 } }),
      at: [],
    };
    running.set(kind, workload);
    workload.at.push({ node: id });
  }
  return [...running.values()].map((workload) => ({ ...workload, replicas: workload.at.length }));
}

export function busyFleet(count: number, unique: boolean): Required<Pick<FleetDocument, "nodes" | "running">> {
  const nodes = mixedNodes(count, unique);
  return { nodes, running: partFill(nodes) };
}

/** Makes requests that are all different: four resources, a selector on half and a share of a card on a quarter. */
export function freshRequests(scale = 1, seed = 3): () => Workload {
  const random = seededRandom(seed);
  const pick = picker(random);
  let count = 0;
  const upTo = (most: number): number => 1 + Math.floor(random() * most * scale);
  return () => ({
    id: `new-${count++}`,
    resources: { cpu: upTo(8000) / 1000, memory: upTo(32 * GIB), disk: upTo(100 * GIB), "network-in": upTo(5e8) },
    ...(count % 2 === 0 && {
      require: { zone: ZONES.filter((_, index) => index !== count % 3), arch: pick(["amd64", "arm64"]) },
    }),
    ...(count % 4 === 1 && { gpu: { share: upTo(999) / 1000 } }),
  });
}
