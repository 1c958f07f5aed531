// A fleet with no pool is taken to grow as node groups do: by more nodes of the kinds that it has.
import { own } from "../../model/dictionary.js";
import { groupBy } from "../../model/group-by.js";
import { OWN_KINDS_POOL } from "../../model/launch-marks.js";
import { sizesOf } from "../../model/sizes.js";
import type { FleetDocument, InstanceType, LaunchMode, Taint, Tier } from "../../model/types.js";
import { compact } from "../compact.js";
import { cardsLike, type RentedNode, rentedNodes } from "./rented.js";

const GROUP_LABELS = [
  "eks.amazonaws.com/nodegroup",
  "alpha.eksctl.io/nodegroup-name",
  "cloud.google.com/gke-nodepool",
  "kubernetes.azure.com/agentpool",
  "kops.k8s.io/instancegroup",
  "karpenter.sh/nodepool",
];
const CONTROL_PLANE_LABELS = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];

/** These labels say where one node is, so a new node does not inherit them. */
const PLACE_LABEL = /^(?:node|host|rack|socket)$|(?:^|[/.:])(?:zone|zone-id|hostname|instance-id)$/;
/** These taints say what is happening to one node. */
const PASSING_TAINT = /^(?:node\.(?:cloudprovider\.)?kubernetes\.io\/|karpenter\.sh\/)|ClusterAutoscaler$/;

/** Spot comes last, so that nothing is put on it while other capacity would do. */
const LAUNCH_MODES: readonly LaunchMode[] = ["on-demand", "spot"];

const lastingTaints = ({ node }: RentedNode): Taint[] =>
  node.taints?.filter(({ key }) => !PASSING_TAINT.test(key)) ?? [];

function kindOf(rented: RentedNode): string {
  const { node, labels, instanceType, launchMode, region } = rented;
  const hardware = instanceType ?? [sizesOf(node.resources), cardsLike(node), node.capabilities];
  const groups = GROUP_LABELS.map((key) => own(labels, key));
  return JSON.stringify([hardware, launchMode, region, groups, lastingTaints(rented)]);
}

/** A new node has the labels that all nodes of its kind share, the least of their memory, and the highest price. */
function candidateOf(kind: readonly RentedNode[], zones: readonly string[]): InstanceType {
  const memoryOf = ({ node }: RentedNode): number => sizesOf(node.resources).memory ?? 0;
  const sample = kind.reduce((a, b) => (memoryOf(a) <= memoryOf(b) ? a : b));
  const { node, instanceType = `like-${node.id}` } = sample;
  const shared = Object.entries(sample.labels).filter(
    ([key, value]) =>
      !PLACE_LABEL.test(key) && value !== node.id && kind.every(({ labels }) => own(labels, key) === value),
  );
  const highest = (nodes: readonly RentedNode[]): number =>
    nodes.reduce((most, each) => Math.max(most, each.node.costPerHour ?? 0), 0);
  const byZone = [...groupBy(kind, ({ zone }) => zone)].flatMap(([zone, nodes]) =>
    zone ? [[zone, highest(nodes)] as const] : [],
  );
  const isUniform = byZone.length === zones.length && byZone.every(([, price]) => price === highest(kind));
  const { resources, numa, gpuLinks, volumeLimits, capabilities } = node;
  return compact({
    instanceType,
    costPerHour: node.costPerHour === undefined ? undefined : highest(kind),
    costByZone: isUniform ? undefined : Object.fromEntries(byZone),
    resources,
    numa,
    gpus: cardsLike(node),
    gpuLinks,
    volumeLimits,
    capabilities,
    labels: Object.fromEntries(shared),
    taints: lastingTaints(sample),
  });
}

/** A tier lists a type once, so a second kind of the same type goes in a tier of its own. */
function tiersOf(launchMode: LaunchMode, kinds: readonly RentedNode[][]): Tier[] {
  const layers: RentedNode[][][] = [];
  for (const sameType of groupBy(kinds, (kind) => kind[0].instanceType ?? kind).values()) {
    for (const [depth, kind] of sameType.entries()) {
      layers[depth] ??= [];
      layers[depth].push(kind);
    }
  }
  return layers.map((layer, depth) => {
    const zones = [...new Set(layer.flat().flatMap(({ zone }) => zone ?? []))].sort();
    const name = depth === 0 ? launchMode : `${launchMode}-${depth + 1}`;
    return compact({ name, launchMode, zones, candidateInstanceTypes: layer.map((kind) => candidateOf(kind, zones)) });
  });
}

/** Gives a fleet that has no pool one that buys its own kinds of node. Where any node has a price, only those that do. */
export function withOwnKinds<Document extends FleetDocument>(fleet: Document): Document {
  if (fleet.pools?.length) return fleet;
  const workers = rentedNodes(fleet).filter(
    ({ labels }) => !CONTROL_PLANE_LABELS.some((key) => Object.hasOwn(labels, key)),
  );
  const priced = workers.filter(({ node }) => node.costPerHour !== undefined);
  const kinds = [...groupBy(priced.length > 0 ? priced : workers, kindOf).values()];
  const tiers = LAUNCH_MODES.flatMap((mode) =>
    tiersOf(
      mode,
      kinds.filter(([{ launchMode }]) => launchMode === mode),
    ),
  );
  return tiers.length > 0 ? { ...fleet, pools: [{ name: OWN_KINDS_POOL, tiers }] } : fleet;
}
