/** Our topology labels, with the Kubernetes label that each stands for. */
export const WELL_KNOWN: ReadonlyMap<string, string> = new Map([
  ["zone", "topology.kubernetes.io/zone"],
  ["region", "topology.kubernetes.io/region"],
  ["arch", "kubernetes.io/arch"],
]);

export const HOSTNAME = "kubernetes.io/hostname";

/** Says whether each new node is a domain of its own in the topology. */
export function isPerMachine(topology: string): boolean {
  return topology === "node" || topology === "host" || topology === HOSTNAME;
}

/** Every workload that was read from Kubernetes has this label. */
export const NAMESPACE = "k8s:namespace";

/** On a running workload, the id of the one that it is another revision of. Placing that one replaces it too. */
export const VARIANT_OF = "fleetfit:variant-of";

/** A workload has this label, with its id as the value. The old replicas of a rollout have another value. */
export const REVISION = "fleetfit:revision";
