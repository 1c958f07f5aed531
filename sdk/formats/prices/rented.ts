// What a fleet's nodes say about where and how they were bought.
import { DEFAULT_POOL } from "../../model/catalog.js";
import { isElastic } from "../../model/consistency.js";
import { own } from "../../model/dictionary.js";
import { markedLaunchMode } from "../../model/launch-marks.js";
import { type TextLabels, textLabels } from "../../model/shape.js";
import type { FleetDocument, GpuGroup, LaunchMode, NodeSpec, Tier } from "../../model/types.js";
import { WELL_KNOWN } from "../../model/well-known-labels.js";
import type { Market } from "./price-book.js";

export const TYPE_LABELS = ["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"];
export const ZONE_ID = "topology.k8s.aws/zone-id";
const LAUNCH_MODES: readonly LaunchMode[] = ["on-demand", "spot", "reserved"];

export interface RentedNode extends Market {
  node: NodeSpec;
  tier: Tier | undefined;
  labels: TextLabels;
  instanceType: string | undefined;
}

export function rentedNodes({ nodes = [], pools = [] }: FleetDocument): RentedNode[] {
  const tiersByPool = new Map(pools.map(({ name, tiers }) => [name, tiers]));
  return nodes.map((node) => {
    const tiers = tiersByPool.get(node.pool ?? DEFAULT_POOL);
    const tier = tiers?.find((each) => (node.tier === undefined ? !isElastic(each) : each.name === node.tier));
    const labels = textLabels(tier?.labels ? { ...tier.labels, ...node.labels } : node.labels);
    const topology = (key: string): string | undefined => own(labels, key) ?? own(labels, WELL_KNOWN.get(key) ?? key);
    const stated = LAUNCH_MODES.find((mode) => mode === own(labels, "launchMode"));
    return {
      node,
      tier,
      labels,
      instanceType: node.instanceType ?? own(labels, TYPE_LABELS[0]) ?? own(labels, TYPE_LABELS[1]),
      launchMode: stated ?? markedLaunchMode(labels) ?? tier?.launchMode ?? "on-demand",
      region: topology("region") ?? tier?.region,
      zone: topology("zone"),
      zoneId: own(labels, ZONE_ID),
    };
  });
}

/** Returns the cards that another node of the same type would have, without what belongs to one card alone. */
export function cardsLike({ gpus }: NodeSpec): GpuGroup[] | undefined {
  return gpus?.map((group) =>
    Object.fromEntries(Object.entries(group).filter(([key]) => key !== "id" && key !== "state")),
  );
}
