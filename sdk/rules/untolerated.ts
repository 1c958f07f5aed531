// Finds the nodes whose taints a workload does not tolerate. Where each team has a taint of its own, both the taints and
// the lists of tolerations are many, so no list may need a look at every taint.
import type { Inventory } from "../inventory/inventory.js";
import type { Mask } from "../inventory/mask.js";
import type { Trait } from "../inventory/node-index.js";
import type { Partition, TraitPartition } from "../inventory/partition.js";
import { Multimap } from "../model/multimap.js";
import type { ShapeTaint } from "../model/shape.js";
import type { Toleration } from "../model/types.js";
import { TAINTS } from "./traits.js";

/** A hard taint refuses a workload, and a soft one only ranks its node lower. */
export type TaintKind = "hard" | "soft";

function tolerates({ key, operator, value = "", effect }: Toleration, taint: ShapeTaint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === "Exists" || String(value) === taint.value;
}

export function untolerated(
  taints: readonly ShapeTaint[],
  tolerations: readonly Toleration[],
  kind: TaintKind,
): ShapeTaint[] {
  const isOfKind = ({ effect }: ShapeTaint): boolean => (effect === "PreferNoSchedule") === (kind === "soft");
  return taints.filter((taint) => isOfKind(taint) && !tolerations.some((each) => tolerates(each, taint)));
}

/** The nodes that have the same taints form a group, which is a domain of the trait `TAINTS`. */
interface Group {
  readonly domain: string;
  readonly taints: readonly ShapeTaint[];
}

/** A toleration is broad if it has no key, or names a taint of more groups than this. */
const FEW_GROUPS = 16;

const nameOf = (key: string, value?: string): string => JSON.stringify([key, value]);

/** Lists each group under the key of each of its taints, and under the key with the value. A group may have emptied. */
class GroupIndex {
  readonly groups = new Map<string, Group>();
  private readonly byName = new Multimap<string, Group>();
  private domainsMade = 0;

  catchUp({ nodes }: Inventory, domains: TraitPartition): void {
    if (domains.domainsMade === this.domainsMade) return;
    this.domainsMade = domains.domainsMade;
    for (const domain of domains.values()) {
      if (this.groups.has(domain)) continue;
      const group = { domain, taints: nodes.shape(domains.first(domain)).taints };
      this.groups.set(domain, group);
      for (const { key, value } of group.taints)
        for (const name of [nameOf(key), nameOf(key, value)]) this.byName.add(name, group);
    }
  }

  /** Returns the groups in which the toleration may match a taint, or undefined if it is broad. */
  namedBy({ key, operator, value = "" }: Toleration): Iterable<Group> | undefined {
    const name = key && nameOf(key, operator === "Exists" ? undefined : String(value));
    return name && this.byName.count(name) <= FEW_GROUPS ? this.byName.get(name) : undefined;
  }
}

const indexes = new WeakMap<Partition, GroupIndex>();

function indexOf(inventory: Inventory, domains: TraitPartition): GroupIndex {
  let index = indexes.get(domains);
  // An index starts again once most of its groups have emptied, so that it cannot grow without end.
  if (!index || index.groups.size > 2 * domains.domainCount + FEW_GROUPS) {
    index = new GroupIndex();
    indexes.set(domains, index);
  }
  index.catchUp(inventory, domains);
  return index;
}

function countTrait(tolerations: readonly Toleration[], kind: TaintKind): Trait {
  return {
    name: `untolerated ${kind} ${JSON.stringify(tolerations)}`,
    read: ({ taints }) => (untolerated(taints, tolerations, kind).length || undefined)?.toString(),
  };
}

/**
 * Counts each node's untolerated taints of one kind. Most workloads have the same broad tolerations, so the counts under
 * those alone are a trait. They are corrected for the few groups that the other tolerations name.
 */
export class Untolerated {
  private readonly domains: TraitPartition;
  private readonly underBroad: Partition | undefined;
  /** These groups' counts, by domain, take the place of those in `underBroad`. */
  private readonly exact = new Map<string, number>();

  constructor(inventory: Inventory, tolerations: readonly Toleration[], kind: TaintKind) {
    this.domains = inventory.index.byTrait(TAINTS);
    if (this.domains.domainCount === 0) return;
    const index = indexOf(inventory, this.domains);
    const countExactly = (groups: Iterable<Group>): void => {
      for (const { domain, taints } of groups) this.exact.set(domain, untolerated(taints, tolerations, kind).length);
    };
    if (index.groups.size <= FEW_GROUPS) {
      countExactly(index.groups.values());
      return;
    }
    const broad: Toleration[] = [];
    for (const toleration of tolerations) {
      const named = index.namedBy(toleration);
      if (named) countExactly(named);
      else broad.push(toleration);
    }
    this.underBroad = inventory.index.byTrait(countTrait(broad, kind));
  }

  /** Returns every count above 0 that some node has, and perhaps more. */
  counts(): number[] {
    const counts = new Set([...(this.underBroad?.values() ?? [])].map(Number));
    for (const count of this.exact.values()) if (count > 0) counts.add(count);
    return [...counts].sort((a, b) => a - b);
  }

  /** Sets the bits of the nodes that have this count, in an empty mask. */
  setBits(count: number, mask: Mask): void {
    this.underBroad?.setBits(String(count), mask);
    for (const [domain, exact] of this.exact) {
      if (exact === count) this.domains.setBits(domain, mask);
      else if (this.underBroad) this.domains.clearBits(domain, mask);
    }
  }
}
