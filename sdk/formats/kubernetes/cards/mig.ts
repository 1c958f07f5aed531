// Under the `mixed` strategy, a node counts its MIG instances by profile, and does not say which card has which.
import { memoize } from "../../../model/bounded-cache.js";
import { compareText, own } from "../../../model/dictionary.js";
import { FleetfitError } from "../../../model/errors.js";
import { migLayoutOf } from "../../../model/mig.js";
import { nominalShareOf } from "../../../model/mig-profiles.js";
import { WHOLE_CARD } from "../../../model/quantity.js";
import { sizesOf } from "../../../model/sizes.js";
import type { GpuGroup } from "../../../model/types.js";

const MIG_RESOURCE = /^nvidia\.com\/mig-([1-7]g\.\d+gb)(\.me)?$/;

export function profileOfResource(resource: string): string | undefined {
  const [, profile, mediaEngines] = MIG_RESOURCE.exec(resource) ?? [];
  return mediaEngines ? `${profile}+me` : profile;
}

function isPossible(card: GpuGroup): boolean {
  try {
    migLayoutOf(card, own(sizesOf(card.resources), "memory"), []);
    return true;
  } catch (error) {
    if (error instanceof FleetfitError) return false;
    throw error;
  }
}

const sharesOf = (profiles: readonly string[]): number => profiles.reduce((sum, one) => sum + nominalShareOf(one), 0);

const deal = memoize((key: string): GpuGroup[] => {
  const [instances, stated] = JSON.parse(key) as [string[], GpuGroup];
  // The labels describe one card of the node, and may not be those of the cards that are cut.
  const card = [...new Set(instances)].every((profile) => isPossible({ ...stated, mig: [profile] })) ? stated : {};
  for (let count = Math.ceil(sharesOf(instances) / WHOLE_CARD); ; count++) {
    const hands = Array.from({ length: count }, (): string[] => []);
    for (const [index, profile] of instances.entries()) hands[index % count].push(profile);
    if (hands.every((mig) => sharesOf(mig) <= WHOLE_CARD && isPossible({ ...card, mig })))
      return hands.map((mig) => ({ ...card, mig }));
  }
});

/** Deals the instances, largest first, to the fewest cards that can be cut alike. Each holds one task wherever it is. */
export function dealInstances(instances: readonly string[], card: GpuGroup): GpuGroup[] {
  const largestFirst = instances.toSorted((a, b) => compareText(b, a));
  return instances.length === 0 ? [] : structuredClone(deal(JSON.stringify([largestFirst, card])));
}
