// Reads NodeResourceTopology objects: each node's NUMA zones, and the policy of its kubelet's topology manager.
import * as v from "valibot";
import { LIMITS } from "../../../../model/limits.js";
import { quantityProblem, scaleOf, toUnits } from "../../../../model/quantity.js";
import { list, name, numberOrText, text } from "../../../../model/schema-parts.js";
import type { ApiKind } from "../../api-kind.js";
import type { Cluster } from "../../cluster.js";
import { resourceName } from "../../labels.js";
import { metadata, scalar, someFields } from "../../schema-parts.js";
import { unchecked } from "../../warnings.js";

export const TOPOLOGIES: ApiKind = {
  group: "topology.node.k8s.io",
  kind: "NodeResourceTopology",
  resource: "noderesourcetopologies",
  isClusterScoped: true,
};

/** These are exact amounts by resource. */
export type Units = ReadonlyMap<string, number>;

export interface Zone {
  readonly allocatable: Units;
  readonly available: Units;
}

/** This describes a node whose kubelet refuses a pod that it cannot align. */
export interface Topology {
  /** Under `restricted`, a pod that no one zone could ever hold may take several. */
  readonly isRestricted: boolean;
  /** In the scope `container`, each container is aligned on its own. */
  readonly alignsContainers: boolean;
  /** The zones are in the order of their numbers. */
  readonly zones: readonly Zone[];
  /** Each of these resources is allocatable in some zone. */
  readonly resources: ReadonlySet<string>;
}

const UNKNOWN_POLICY = unchecked(
  "numa-policy",
  "a NodeResourceTopology states no topology manager policy that is known, so pods are not aligned there",
  "node",
);

const optional = v.optional;
const quantity = numberOrText((value) => quantityProblem(value, "memory"));
const zone = someFields({
  name: scalar,
  type: optional(text),
  resources: optional(list(someFields({ name, allocatable: quantity, available: quantity }), LIMITS.resources)),
});
const schema = someFields({
  metadata,
  attributes: optional(list(someFields({ name, value: optional(scalar) }))),
  topologyPolicies: optional(list(text)),
  zones: optional(list(zone)),
});

type TopologyObject = v.InferOutput<typeof schema>;

const OLDER_POLICIES = {
  SingleNUMANode: "single-numa-node",
  Restricted: "restricted",
  BestEffort: "best-effort",
  None: "none",
};

/** The attributes replace `topologyPolicies`, whose one word holds both, as in `SingleNUMANodePodLevel`. */
function policyOf({ attributes = [], topologyPolicies: [older = ""] = [] }: TopologyObject): {
  policy?: string;
  scope: string;
} {
  const attribute = (key: string): string | undefined => attributes.find((each) => each.name === key)?.value;
  return {
    policy:
      attribute("topologyManagerPolicy") ??
      Object.entries(OLDER_POLICIES).find(([word]) => older.startsWith(word))?.[1],
    scope: attribute("topologyManagerScope") ?? (older.endsWith("PodLevel") ? "pod" : "container"),
  };
}

function toZone({ resources = [] }: v.InferOutput<typeof zone>): Zone {
  const amounts = (field: keyof Zone): Units =>
    new Map(resources.map((each) => [resourceName(each.name), toUnits(each[field], scaleOf(each.name), "down")]));
  return { allocatable: amounts("allocatable"), available: amounts("available") };
}

function zonesOf({ zones = [] }: TopologyObject): Zone[] {
  const numberOf = (zoneName: string): number => Number(/\d+$/.exec(zoneName)?.[0] ?? 0);
  return zones
    .filter(({ type = "Node" }) => type === "Node")
    .sort((a, b) => numberOf(a.name) - numberOf(b.name))
    .map(toZone);
}

/** Returns the topologies that can refuse a pod, by the name of their node. */
export function readTopologies(cluster: Cluster): Map<string, Topology> {
  const topologies = new Map<string, Topology>();
  for (const object of cluster.read(TOPOLOGIES, schema)) {
    const { policy, scope } = policyOf(object);
    const zones = zonesOf(object);
    if (zones.length === 0 || policy === "none" || policy === "best-effort") continue;
    if (policy !== "single-numa-node" && policy !== "restricted") {
      if (cluster.reading === "fleet") cluster.warnings.add(UNKNOWN_POLICY, object.reference.name);
      continue;
    }
    const listed = zones.flatMap(({ allocatable }) => [...allocatable].filter(([, units]) => units > 0));
    topologies.set(object.reference.name, {
      isRestricted: policy === "restricted",
      alignsContainers: scope !== "pod",
      zones,
      resources: new Set(listed.map(([resource]) => resource)),
    });
  }
  return topologies;
}
