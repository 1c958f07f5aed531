// Turns the output of nvidia-smi into a node's cards, links and NUMA domains.
import type { GpuLink } from "../../model/card-types.js";
import { FleetfitError } from "../../model/errors.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { migLayoutOf } from "../../model/mig.js";
import type { GpuGroup, Hardware, Resources } from "../../model/types.js";
import { compact } from "../compact.js";
import { type ListedCard, type MatrixRow, numbersIn, type Output } from "./output.js";

/** Returns groups in which every two cards share an NVLink. A mesh such as the DGX-1's falls into several. */
function linkedGroups(matrix: readonly MatrixRow[]): number[][] {
  const areLinked = (a: number, b: number): boolean => matrix[a].links[b]?.startsWith("NV") ?? false;
  const groups: number[][] = [];
  for (let left = [...matrix.keys()]; left.length > 0; ) {
    const partners = left.filter((card) => areLinked(left[0], card));
    let best = [left[0]];
    for (const partner of partners) {
      if (best.includes(partner)) continue;
      const group = [left[0], partner];
      for (const card of partners) if (group.every((member) => areLinked(member, card))) group.push(card);
      if (group.length > best.length) best = group;
    }
    if (best.length > 1) groups.push(best);
    left = left.filter((card) => !best.includes(card));
  }
  return groups;
}

/** Returns each card's NUMA domain. Old drivers give only the cores, and Linux numbers domains in their order. */
function domainsOf(matrix: readonly MatrixRow[]): (number | undefined)[] {
  if (matrix.some(({ numa }) => numa !== undefined)) {
    return matrix.map(({ numa = "" }) => (/^\d+$/.test(numa) ? Number(numa) : undefined));
  }
  const lists = [...new Set(matrix.flatMap(({ cpus }) => cpus ?? []))];
  const areDisjoint = numbersIn(lists.join()).size === lists.reduce((sum, list) => sum + numbersIn(list).size, 0);
  lists.sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
  return matrix.map(({ cpus }) => (cpus && areDisjoint && lists.length > 1 ? lists.indexOf(cpus) : undefined));
}

/** Returns the fields for a card's instances. They exist, so they are right even where our tables lack them. */
function migOf({ model, instances }: ListedCard): Pick<GpuGroup, "mig" | "migProfiles"> {
  if (instances.length === 0) return {};
  checkLimit(instances.length, LIMITS.migSlices, "MIG instances on one card");
  try {
    migLayoutOf({ model, mig: instances }, undefined, []);
    return { mig: instances };
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
    const migProfiles = [...new Set(instances.map(({ profile }) => profile))].map((name) => ({
      name,
      size: 1,
      starts: [...instances.keys()].filter((position) => instances[position].profile === name),
    }));
    return { mig: instances, migProfiles };
  }
}

/** Describes the cards that have the numbers in `kept`, in that order. The default is all of them. */
export function cardsOf(
  { cards, matrix }: Output,
  kept: readonly number[] = [...(cards.length > 0 ? cards : matrix).keys()],
): { gpus: GpuGroup[]; gpuLinks: GpuLink[] } {
  const groups = linkedGroups(matrix);
  const domains = domainsOf(matrix);
  const hasDomains = domains.some(Boolean);
  const gpus = kept.map((number): GpuGroup => {
    const card = cards.at(number);
    const group = groups.findIndex((members) => members.includes(number));
    return compact({
      model: card?.model,
      id: card?.id,
      numa: hasDomains ? domains[number] : undefined,
      labels: group < 0 ? undefined : { nvlink: `group-${group}` },
      ...(card && migOf(card)),
    });
  });
  const gpuLinks = kept.flatMap((number, a) =>
    kept.flatMap((other, b) => {
      const link = matrix.at(number)?.links[other];
      return a < b && link && link !== "SYS" ? [{ cards: [a, b], link }] : [];
    }),
  );
  return { gpus, gpuLinks };
}

/** Returns the cores that the matrix names, in all and by domain. It omits those that are near no card. */
export function coresOf(matrix: readonly MatrixRow[]): Pick<Hardware, "resources" | "numa"> {
  const domains = domainsOf(matrix);
  const count = Math.max(0, ...domains.map((domain = 0) => domain)) + 1;
  checkLimit(count, LIMITS.numaDomains, "NUMA domains");
  const coresNear = (rows: readonly MatrixRow[]): number => numbersIn(rows.map(({ cpus }) => cpus).join()).size;
  const cpu = coresNear(matrix);
  const sizes = Array.from({ length: count }, (_, domain) =>
    coresNear(matrix.filter((_row, card) => domains[card] === domain)),
  );
  // Where domains name the same cores, the matrix does not say whose they are.
  const areSplit = cpu > 0 && sizes.reduce((sum, size) => sum + size) <= cpu;
  return {
    ...(cpu > 0 && { resources: { cpu } }),
    ...(count > 1 && { numa: sizes.map((size): Resources => (areSplit ? { cpu: size } : {})) }),
  };
}
