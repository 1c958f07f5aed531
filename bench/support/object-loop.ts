// The baseline: the filter-and-score loop that one would write over node objects, with no allocation or look-up by name.
import type { NodeView, Workload } from "../../sdk/index.js";

export interface PlainNode {
  zone: string;
  arch: string;
  cpu: number;
  memory: number;
  disk: number;
  network: number;
  freeCpu: number;
  freeMemory: number;
  freeDisk: number;
  freeNetwork: number;
  freeShares: number[];
}

export function plainNode({ labels, resources, free, gpus }: NodeView): PlainNode {
  return {
    zone: labels.zone,
    arch: labels.arch,
    cpu: resources.cpu,
    memory: resources.memory,
    disk: resources.disk,
    network: resources["network-in"],
    freeCpu: free.cpu,
    freeMemory: free.memory,
    freeDisk: free.disk,
    freeNetwork: free["network-in"],
    freeShares: gpus.map(({ share }) => share),
  };
}

export function bestPlainNode(nodes: readonly PlainNode[], workload: Workload): PlainNode | undefined {
  const { cpu, memory, disk, "network-in": network } = workload.resources as Record<string, number>;
  const required = workload.require as { zone: string[]; arch: string } | undefined;
  const share = Number(workload.gpu?.share ?? 0);
  let best: PlainNode | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const node of nodes) {
    if (required && (node.arch !== required.arch || !required.zone.includes(node.zone))) continue;
    if (node.freeCpu < cpu || node.freeMemory < memory || node.freeDisk < disk || node.freeNetwork < network) continue;
    let left =
      (node.freeCpu - cpu) / node.cpu +
      (node.freeMemory - memory) / node.memory +
      (node.freeDisk - disk) / node.disk +
      (node.freeNetwork - network) / node.network;
    const { freeShares } = node;
    if (share > 0) {
      let [total, largest] = [0, 0];
      for (const free of freeShares) {
        total += free;
        if (free > largest) largest = free;
      }
      if (largest < share) continue;
      left += (total - share) / freeShares.length;
    } else if (freeShares.length > 0) {
      // The penalty exceeds any sum of four fractions, so a node without cards comes first.
      left += 8;
    }
    if (left < least) {
      least = left;
      best = node;
    }
  }
  return best;
}
