// The kubelet's topology manager refuses a pod that it cannot align, after kube-scheduler has bound it.
//
// The policy belongs to the node and the need to the pod. So a pod that has something to align asks for one NUMA domain,
// and only a node whose policy would refuse it gets domains: any other node is one domain, which holds all that fits.
import { memoize } from "../../../../model/bounded-cache.js";
import { groupBy } from "../../../../model/group-by.js";
import type { FleetDocument, Workload } from "../../../../model/types.js";
import { PODS } from "../../api-kind.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import type { Template } from "../../template.js";
import { unchecked } from "../../warnings.js";
import type { Feature, FeatureReader, Origin } from "../feature.js";
import { type Alignment, alignmentOf } from "./alignment.js";
import { addDomains } from "./domains.js";
import { type AlignedPod, findOccupancy } from "./occupancy.js";
import { readTopologies, TOPOLOGIES, type Topology, type Units } from "./topologies.js";

const SEVERAL_ZONES = unchecked(
  "numa-restricted",
  "whether the policy restricted admits a pod that needs several NUMA zones is not evaluated",
);
const CONTAINER_SCOPE = unchecked(
  "numa-scope",
  "the containers of a pod are kept in one NUMA zone, though the scope container lets them part",
);
const OVERSTATED = unchecked(
  "numa-shared-cores",
  "a pod's overhead and fractions of a core count against its NUMA zone, though the kubelet does not align them",
);
const STALE_ZONES = unchecked(
  "numa-stale",
  "the NUMA zones show less in use than the running pods hold, so they count as fuller than they say",
  "node",
);
const GUESSED_ZONES = unchecked(
  "numa-running",
  "no object says which NUMA zone a running pod is in, so what its leaving frees is inferred from the zones' use",
  "node",
);
const NOT_SAVED = unchecked(
  "numa-saved",
  "a saved fleet keeps the NUMA zones, but does not align the pods of a later manifest to them",
  "node",
);
const PODS_APART = unchecked(
  "numa-pods-apart",
  "with nodes and pods in different files, the NUMA zones count only those pods, and not what they show as available",
  "node",
);

/** Tells whether the amounts fit the node, but no single zone of it even when that is empty. */
function needsSeveralZones({ zones, resources }: Topology, amounts: Units): boolean {
  const listed = [...amounts].filter(([name]) => resources.has(name));
  const hold = (some: Topology["zones"]): boolean =>
    listed.every(([name, units]) => units <= some.reduce((sum, zone) => sum + (zone.allocatable.get(name) ?? 0), 0));
  return hold(zones) && !zones.some((zone) => hold([zone]));
}

class NumaReader implements FeatureReader {
  readonly #cluster: Cluster;
  readonly #topologies: ReadonlyMap<string, Topology>;
  /** This has one of each kind of topology, whatever is in use there. */
  readonly #kinds: readonly Topology[];
  readonly #alignmentOf: (template: Template) => Alignment | undefined;
  /** These are the workloads that have got `numa`, by id. */
  readonly #aligned = new Map<string, Alignment>();

  constructor(cluster: Cluster, topologies: ReadonlyMap<string, Topology>) {
    this.#cluster = cluster;
    this.#topologies = topologies;
    const kindOf = ({ isRestricted, alignsContainers, zones }: Topology): string =>
      JSON.stringify([isRestricted, alignsContainers, zones.map(({ allocatable }) => [...allocatable])]);
    this.#kinds = [...groupBy([...topologies.values()], kindOf).values()].map(([first]) => first);
    const listed = new Set(this.#kinds.flatMap(({ resources }) => [...resources]));
    this.#alignmentOf = memoize(({ spec }: Template) => alignmentOf(spec, listed));
  }

  workload(workload: Workload, { id, namespace, template, manifest, mayBePlaced }: Origin): void {
    const alignment = this.#alignmentOf(template);
    if (!alignment) return;
    const { amounts, except, isOverstated, hasSeveralContainers } = alignment;
    const { warnings } = this.#cluster;
    const spanned = this.#kinds.filter((kind) => kind.isRestricted && needsSeveralZones(kind, amounts));
    if (mayBePlaced && spanned.length > 0) warnings.add(SEVERAL_ZONES, id);
    // Where some node would keep the pod in one zone, that rule must stay, although it is too strict for the others.
    if (spanned.length === this.#kinds.length) return;
    workload.numa = { mode: "single", ...(except.length > 0 && { except }), pick: "lowest" };
    this.#aligned.set(id, alignment);
    if (!mayBePlaced) return;
    if (hasSeveralContainers && this.#kinds.some((kind) => kind.alignsContainers)) warnings.add(CONTAINER_SCOPE, id);
    if (isOverstated) warnings.add(OVERSTATED, id);
    // A manifest may replace its running pods, which then free their zones.
    for (const pod of manifest ? this.#cluster.livePods.of({ id, namespace }) : []) {
      const node = String(dig(pod, "spec", "nodeName"));
      const topology = this.#topologies.get(node);
      if (topology && isAmbiguous(topology)) warnings.add(GUESSED_ZONES, node);
    }
  }

  fleet({ nodes = [], running = [] }: FleetDocument): void {
    const { warnings, disruptsRunning } = this.#cluster;
    const pods = running.flatMap(({ id, at }): AlignedPod[] => {
      const amounts = this.#aligned.get(id)?.amounts;
      return amounts ? at.map((location) => ({ location, amounts })) : [];
    });
    const podsByNode = groupBy(pods, ({ location }) => location.node);
    const nodesById = new Map(nodes.map((node) => [node.id, node]));
    const arePodsElsewhere = running.length === 0 && this.#cluster.objects(PODS).length > 0;
    for (const [name, topology] of this.#topologies) {
      const here = podsByNode.get(name) ?? [];
      const occupancy = findOccupancy(topology, here);
      for (const [index, { location }] of here.entries()) location.numa = occupancy.zoneOf[index];
      if (disruptsRunning && here.length > 0 && isAmbiguous(topology)) warnings.add(GUESSED_ZONES, name);
      if (occupancy.unexplained.some((zone) => [...zone.values()].some((units) => units < 0)))
        warnings.add(STALE_ZONES, name);
      const node = nodesById.get(name);
      if (!node) continue;
      if (arePodsElsewhere && topology.zones.some(isInUse)) {
        warnings.add(PODS_APART, name);
        for (const zone of occupancy.unexplained) zone.clear();
      }
      warnings.addForSaving(NOT_SAVED, name);
      addDomains(node, topology, occupancy, warnings);
    }
  }
}

function isInUse({ allocatable, available }: Topology["zones"][number]): boolean {
  return [...allocatable].some(([name, units]) => units > (available.get(name) ?? 0));
}

/** Where only one zone is in use, the running pods can be in no other. */
function isAmbiguous({ zones }: Topology): boolean {
  return zones.filter(isInUse).length > 1;
}

export const numa: Feature = {
  kinds: [TOPOLOGIES],
  start(cluster) {
    const topologies = readTopologies(cluster);
    return topologies.size > 0 ? new NumaReader(cluster, topologies) : {};
  },
};
