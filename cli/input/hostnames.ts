import { HOSTNAME } from "../../sdk/formats/kubernetes/labels.js";
import { tally } from "../../sdk/formats/kubernetes/warnings.js";
import type { FleetDocument, Workload } from "../../sdk/model/types.js";

/** A node without the label passes anti-affinity, so on a fleet of another format the usual rule would do nothing. */
export function hostnameProblem({ nodes = [] }: FleetDocument, workloads: readonly Workload[]): string | undefined {
  const ids = workloads.filter(({ apart }) => apart?.some(({ topology }) => topology === HOSTNAME)).map(({ id }) => id);
  if (ids.length === 0 || nodes.some(({ labels }) => labels?.[HOSTNAME] !== undefined)) return undefined;
  return `no node has the label ${HOSTNAME}, so anti-affinity over it has no effect; this touches ${tally(ids, "workload")}`;
}
