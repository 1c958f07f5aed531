// Nodes of a few made-up instance types, the list that prices them, and a NodePool that buys them.
import { ZONES } from "./nodes.js";
import { HOSTNAME, object, ZONE } from "./objects.js";

/** The prices are out of proportion to the sizes, so that replacing a node often pays. */
const TYPES = {
  "m5.large": { price: 0.11, cpu: 2, gib: 8 },
  "m5.xlarge": { price: 0.2, cpu: 4, gib: 16 },
  "m5.2xlarge": { price: 0.43, cpu: 8, gib: 32 },
  "c5.large": { price: 0.09, cpu: 2, gib: 4 },
  "c5.xlarge": { price: 0.17, cpu: 4, gib: 8 },
  "c5.2xlarge": { price: 0.31, cpu: 8, gib: 16 },
};
const MAX_PODS = 30;

export const PRICE_LIST = [
  "instance_type,cost_per_hour,vcpus,memory_gib,allocatable_cpu,allocatable_memory_mib,max_pods",
  ...Object.entries(TYPES).map(([type, { price, cpu, gib }]) => [type, price, cpu, gib, cpu, gib * 1024, MAX_PODS]),
].join("\n");

export function rentedNode({ node, instanceType, zone }) {
  const { cpu, gib } = TYPES[instanceType];
  const resources = { cpu, memory: `${gib}Gi`, pods: MAX_PODS };
  const status = { capacity: resources, allocatable: resources, conditions: [{ type: "Ready", status: "True" }] };
  const labels = { [HOSTNAME]: node, [ZONE]: zone, "node.kubernetes.io/instance-type": instanceType };
  return object("Node", node, { spec: {}, status }, labels);
}

export function randomRentedNodes(random, count) {
  const zones = ZONES.slice(0, random.between(2, 3));
  const types = random.some(Object.keys(TYPES), random.between(1, 3));
  return Array.from({ length: count }, (_, index) =>
    rentedNode({ node: `n${index}`, instanceType: random.pick(types), zone: zones[index % zones.length] }),
  );
}

export function nodePool(zones) {
  const requirements = [
    { key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] },
    { key: ZONE, operator: "In", values: zones },
  ];
  const spec = { template: { spec: { requirements } } };
  return { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata: { name: "general" }, spec };
}
