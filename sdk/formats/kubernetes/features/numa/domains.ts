// Gives a node one NUMA domain for each of its zones.
import { own, put } from "../../../../model/dictionary.js";
import { trimNumaDomains } from "../../../../model/numa.js";
import { fromUnits, type Quantity, toQuantity } from "../../../../model/quantity.js";
import { sizesOf } from "../../../../model/sizes.js";
import type { GpuGroup, NodeSpec } from "../../../../model/types.js";
import { type Cause, unchecked, type Warnings } from "../../warnings.js";
import type { Occupancy } from "./occupancy.js";
import type { Topology } from "./topologies.js";

const LARGER_THAN_NODE = unchecked(
  "numa-zones",
  "the NUMA zones hold more than their node has allocatable, so the first zone counts as smaller",
  "node",
);

const notAligned = (resource: string): Cause =>
  unchecked("numa-resources", `the NUMA zones' ${resource} is not what the node lists, so it is not aligned`, "node");

const sum = (amounts: readonly number[]): number => amounts.reduce((a, b) => a + b, 0);

/** Deals the node's cards to the zones in order. A card that is in use by a pod that we do not know is cordoned. */
function dealCards(group: GpuGroup, counts: readonly number[], usable: readonly number[]): GpuGroup[] {
  return counts.flatMap((count, numa): GpuGroup[] =>
    [
      { ...group, count: usable[numa], numa },
      { ...group, count: count - usable[numa], numa, state: "cordoned" as const },
    ].filter((part) => part.count > 0),
  );
}

/**
 * A domain is as large as what its zone has available and what the pods that we know hold there, so that it has exactly
 * the available amounts free.
 */
export function addDomains(
  node: NodeSpec,
  { zones, resources }: Topology,
  { unexplained }: Occupancy,
  warnings: Warnings,
): void {
  const { resources: ofNode = {}, gpus = [] } = node;
  const nodeSizes = sizesOf(ofNode);
  const domains = zones.map((): Record<string, Quantity> => ({}));
  for (const resource of resources) {
    const allocatable = zones.map((zone) => zone.allocatable.get(resource) ?? 0);
    const sizes = allocatable.map((units, zone) => units - Math.max(0, unexplained[zone].get(resource) ?? 0));
    const size = own(nodeSizes, resource);
    if (size !== undefined) {
      for (const [zone, domain] of domains.entries()) put(domain, resource, toQuantity(sizes[zone], resource));
      if (sum(sizes) > size) warnings.add(LARGER_THAN_NODE, node.id);
    } else if (
      node.gpus === gpus &&
      gpus.length === 1 &&
      (gpus[0].count ?? 1) === fromUnits(sum(allocatable), resource)
    ) {
      // The reader has turned this resource into cards.
      const toCount = (units: number): number => Math.floor(fromUnits(units, resource));
      node.gpus = dealCards(gpus[0], allocatable.map(toCount), sizes.map(toCount));
    } else warnings.add(notAligned(resource), node.id);
  }
  node.numa = trimNumaDomains(domains, ofNode);
}
