// A NUMA domain is the part of a node that is near one memory controller: some of its cores, memory, NICs and cards.
import { mapValues, own, put } from "./dictionary.js";
import { FleetfitError, type Segments, show } from "./errors.js";
import { checkLimit, LIMITS } from "./limits.js";
import { toQuantity } from "./quantity.js";
import { type Sizes, sizesOf } from "./sizes.js";
import type { Hardware, Resources } from "./types.js";

const NO_DOMAINS: readonly Sizes[] = [];

/** Returns each domain's sizes. All have the same names: a resource that only others list is there with 0. */
export function numaDomainsOf(numa: Hardware["numa"]): readonly Sizes[] {
  if (!numa?.length) return NO_DOMAINS;
  const listed = numa.map(sizesOf);
  const names = Object.fromEntries(listed.flatMap((sizes) => Object.entries(sizes)));
  return listed.map((sizes) => mapValues(names, (_, name) => own(sizes, name) ?? 0));
}

/** Tells whether a node that lists no domains, and so counts as one, has cards that name several. */
export function hasUnlistedDomains({
  numa,
  cards,
}: {
  numa: readonly Sizes[];
  cards: readonly { numa?: number }[];
}): boolean {
  const named = cards.find((card) => card.numa !== undefined)?.numa;
  return numa.length === 0 && cards.some((card) => (card.numa ?? named) !== named);
}

/** Says which domains a node has, for a message about one that it lacks. */
export function noSuchNumaDomain(domain: number, domains: number): string {
  return `there is no NUMA domain ${domain}; the node has ${Math.max(1, domains)}, numbered from 0`;
}

/** Refuses domains that together hold more than their node, and a card in a domain that does not exist. */
export function checkNumaDomains({ resources, numa, gpus = [] }: Hardware, at: Segments): void {
  if (!numa?.length) return;
  const ofNode = sizesOf(resources);
  const held = new Map<string, number>();
  numa.forEach((domain, index) => {
    checkLimit(Object.keys(domain).length, LIMITS.resources, "resources", [...at, "numa", index]);
    for (const [name, units] of Object.entries(sizesOf(domain))) {
      const total = units + (held.get(name) ?? 0);
      held.set(name, total);
      const size = own(ofNode, name);
      if (total <= (size ?? 0)) continue;
      const problem =
        size === undefined
          ? `the node has no ${show(name)}; state the total of its NUMA domains under resources`
          : `the NUMA domains up to here hold ${toQuantity(total, name)} of ${show(name)}, but the node has ${toQuantity(size, name)}; make them agree`;
      throw new FleetfitError("contradiction", problem, { segments: [...at, "numa", index, name] });
    }
  });
  gpus.forEach(({ numa: domain = 0 }, index) => {
    if (domain < numa.length) return;
    const segments = [...at, "gpus", index, "numa"];
    throw new FleetfitError("invalid-value", noSuchNumaDomain(domain, numa.length), { segments });
  });
}

/** Makes the domains fit a node that holds less than they do. The first domain gives way first, as it does to the OS. */
export function trimNumaDomains(numa: readonly Resources[], resources: Resources | undefined): Resources[] {
  const left = { ...sizesOf(resources) };
  const trim = (units: number, name: string): Resources[string] => {
    const available = own(left, name) ?? 0;
    put(left, name, Math.max(0, available - units));
    return toQuantity(Math.min(units, available), name);
  };
  return numa
    .toReversed()
    .map((domain) => mapValues(sizesOf(domain), trim))
    .reverse();
}
