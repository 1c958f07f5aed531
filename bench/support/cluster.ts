// A cluster as platform teams run one: three sizes of node in three zones, and Deployments of which most are small.
import type { NodeSpec, Selector, Workload } from "../../sdk/index.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { HOSTNAME } from "../../sdk/model/well-known-labels.js";
import { GIB, MIB, picker, times, ZONES } from "./fleets.js";

const NODES_IN_A_RACK = 20;
export const PODS_ON_A_NODE = 27;
export const ANY_TAINT: Workload["tolerations"] = [{ operator: "Exists" }];

/** Returns the fields by which a Deployment keeps its own pods, which the selector matches, away from each other. */
export type Rules = (own: Selector) => Partial<Workload>;

export const RULES = {
  none: () => ({}),
  "zone spread and host anti-affinity": (own) => ({
    spread: [{ topology: "zone", workloads: own }],
    apart: [{ topology: HOSTNAME, workloads: own }],
  }),
  "zone spread": (own) => ({ spread: [{ topology: "zone", workloads: own }] }),
  "host anti-affinity": (own) => ({ apart: [{ topology: HOSTNAME, workloads: own }] }),
  "soft host spread": (own) => ({ spread: [{ topology: HOSTNAME, workloads: own, hard: false }] }),
  "soft zone anti-affinity": (own) => ({ apart: [{ topology: "zone", workloads: own, hard: false }] }),
  resilience: () => ({ resilience: ["node", "rack"] }),
} satisfies Record<string, Rules>;

/** Zones and sizes are mixed through the list, so no block of slots is all of one kind. One node in ten is tainted. */
export function clusterNodes(count: number): NodeSpec[] {
  const random = seededRandom(11);
  const pick = picker(random);
  return times(count, (index) => {
    const id = `node-${index}`;
    const cores = pick([32, 48, 64]);
    return {
      id,
      resources: { cpu: cores, memory: 4 * cores * GIB, pods: 110 },
      labels: { [HOSTNAME]: id, zone: ZONES[index % ZONES.length], rack: Math.floor(index / NODES_IN_A_RACK) },
      taints: random() < 0.1 ? [{ key: "team", value: "data" }] : [],
    };
  });
}

/** The Deployments have this many pods in all, and are the same under any rules. One in ten has tens of replicas. */
export function deployments(pods: number, rules: Rules, name = "service"): Workload[] {
  const random = seededRandom(12);
  const pick = picker(random);
  const upTo = (most: number): number => 1 + Math.floor(most * random());
  const made: Workload[] = [];
  let total = 0;
  while (total < pods) {
    const id = `${name}-${made.length}`;
    const labels = { app: id, team: `team-${upTo(100)}` };
    const replicas = Math.min(pods - total, random() < 0.1 ? 19 + upTo(60) : 1 + upTo(6));
    total += replicas;
    made.push({
      id,
      labels,
      replicas,
      priority: pick([0, 0, 100, 1000]),
      resources: { cpu: `${50 + 50 * upTo(40)}m`, memory: upTo(24) * 256 * MIB },
      optionalResources: { pods: 1 },
      ...(random() < 0.15 && { tolerations: ANY_TAINT }),
      ...rules(labels),
    });
  }
  return made;
}
