// Describes the node that a tier would get for one type of a price list.
import { mapValues, own } from "../../model/dictionary.js";
import type { Kubelet } from "../../model/pool-types.js";
import { toQuantity } from "../../model/quantity.js";
import { sizesOf } from "../../model/sizes.js";
import type { Hardware, Tier } from "../../model/types.js";
import { compact } from "../compact.js";
import { isTuned, type Machine, STORAGE, sizesUnder } from "./allocatable.js";
import { cardsLike, type RentedNode } from "./rented.js";
import { DERIVED_TRAITS, devicesOf, providerOf, TRAIT_PREFIXES } from "./type-names.js";

export interface Buyer {
  tier: Tier;
  /** It is undefined where the nodes join no Kubernetes cluster. */
  kubelet: Kubelet | undefined;
  /** These are the fleet's nodes, by type. */
  seen: ReadonlyMap<string | undefined, readonly RentedNode[]>;
  isMember(node: RentedNode): boolean;
}

const LABELLED_TRAITS = [...DERIVED_TRAITS, "local-nvme", "network-bandwidth"];
const AZURE_TRAITS = {
  family: "family",
  generation: "version",
  cpu: "cpu",
  memory: "memory",
  "gpu-count": "gpu-count",
};

/** Karpenter labels a node with its type's traits, and pods select by them. */
function traitLabels(
  { instanceType }: Machine,
  traits: Record<string, string>,
  { labels = {} }: Tier,
): [string, string][] {
  if (!Object.hasOwn(labels, "karpenter.sh/nodepool")) return [];
  const provider = providerOf(instanceType);
  const isAutoMode = own(labels, "eks.amazonaws.com/compute-type") === "auto";
  const prefix = provider === "aks" ? TRAIT_PREFIXES.azure : TRAIT_PREFIXES[isAutoMode ? "autoMode" : "karpenter"];
  const names = provider === "aks" ? Object.entries(AZURE_TRAITS) : LABELLED_TRAITS.map((trait) => [trait, trait]);
  if (provider !== "aks" && provider !== "eks") return [];
  return names.filter(([trait]) => Object.hasOwn(traits, trait)).map(([trait, name]) => [prefix + name, traits[trait]]);
}

/** Returns the node that best shows what the type really gives: one of the pool's own, and of those the smallest. */
export function sampleOf(type: string, { tier, kubelet, seen, isMember }: Buyer): RentedNode | undefined {
  // A tier with an overhead says itself what is kept back, and would take it off a second time.
  if (tier.overhead) return undefined;
  const all = seen.get(type)?.filter(({ node }) => sizesOf(node.resources).memory > 0) ?? [];
  const members = all.filter(isMember);
  const alike = members.length > 0 || (kubelet && isTuned(kubelet)) ? members : all;
  const memoryOf = ({ node }: RentedNode): number => sizesOf(node.resources).memory;
  return alike.reduce<RentedNode | undefined>((a, b) => (a && memoryOf(a) <= memoryOf(b) ? a : b), undefined);
}

export function hardwareOf(machine: Machine, traits: Record<string, string>, buyer: Buyer): Hardware {
  const { kubelet } = buyer;
  const whole = { cpu: machine.cpu, memory: machine.memory };
  const provider = kubelet?.provider ?? providerOf(machine.instanceType);
  const { capacity, allocatable } = kubelet
    ? sizesUnder({ ...kubelet, provider }, { ...machine, arch: traits.arch })
    : { capacity: whole, allocatable: whole };
  const sample = sampleOf(machine.instanceType, buyer);
  const devices = devicesOf(machine);
  const cards = devices &&
    !devices.resource && {
      count: devices.count,
      model: devices.name,
      resources: machine.gpuMemory ? { memory: toQuantity(machine.gpuMemory, "memory") } : undefined,
    };
  const estimated = mapValues(allocatable, toQuantity);
  const hasOwnDisk = kubelet?.disk !== undefined && sample && !buyer.isMember(sample);
  const discovered = Object.entries(sample?.labels ?? {}).filter(([key]) => key.startsWith("nvidia.com/"));
  return compact({
    resources: {
      ...(devices?.resource && { [devices.resource]: devices.count }),
      ...estimated,
      ...sample?.node.resources,
      ...(hasOwnDisk && { [STORAGE]: estimated[STORAGE] }),
    },
    capacity: kubelet || sample ? mapValues(capacity, toQuantity) : undefined,
    gpus: (sample && cardsLike(sample.node)) ?? (cards ? [compact(cards)] : undefined),
    volumeLimits: sample?.node.volumeLimits,
    labels: Object.fromEntries([
      ...(traits.arch ? [["arch", traits.arch]] : []),
      ...traitLabels(machine, traits, buyer.tier),
      ...discovered,
    ]),
  });
}
