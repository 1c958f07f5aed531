// Finds the nodes whose taints a workload does not tolerate. Where each team has a taint of its own, both the taints and
// the lists of tolerations are many, so no list may need a look at every taint.
import type { Inventory } from "../inventory/inventory.js";
import type { Mask } from "../inventory/mask.js";
import type { Partition } from "../inventory/partition.js";
import { BoundedCache } from "../model/bounded-cache.js";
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

/** For each number of untolerated taints above 0, these are the nodes that have so many. */
export type NodesByCount = ReadonlyMap<number, Mask>;

/** A toleration is broad if it has no key, or names a taint of more groups than this. */
const FEW_GROUPS = 8;
const MAX_BROAD_LISTS = 32;

const nameOf = (key: string, value?: string): string => JSON.stringify([key, value]);

/** The index is valid until a node changes. */
class TaintIndex {
  readonly nodesVersion: number;
  private readonly inventory: Inventory;
  private readonly domains: Partition;
  private readonly groups: Group[] = [];
  /** Each group is listed under the key of each of its taints, and under the key with the value. */
  private readonly byName = new Multimap<string, Group>();
  /** Most workloads have the same broad tolerations, so what those leave is kept. */
  private readonly byBroad = new BoundedCache<string, NodesByCount>({ limit: MAX_BROAD_LISTS });

  constructor(inventory: Inventory) {
    this.inventory = inventory;
    this.nodesVersion = inventory.nodesVersion;
    this.domains = inventory.index.byTrait(TAINTS);
    for (const domain of this.domains.values())
      this.groups.push({ domain, taints: inventory.nodes.shape(this.domains.first(domain)).taints });
    if (this.groups.length <= FEW_GROUPS) return;
    for (const group of this.groups) {
      for (const { key, value } of group.taints)
        for (const name of [nameOf(key), nameOf(key, value)]) this.byName.add(name, group);
    }
  }

  nodesByCount(tolerations: readonly Toleration[], kind: TaintKind): NodesByCount {
    const broad: Toleration[] = [];
    const named: Group[] = [];
    for (const toleration of tolerations) {
      const groups = this.fewGroupsNamedBy(toleration);
      if (groups) named.push(...groups);
      else broad.push(toleration);
    }
    const compute = (): NodesByCount => this.recounted(new Map(), this.groups, broad, kind);
    const afterBroad = this.byBroad.getOrCompute(kind + JSON.stringify(broad), compute);
    return named.length > 0 ? this.recounted(afterBroad, named, tolerations, kind) : afterBroad;
  }

  /** Returns the groups in which the toleration may match a taint, or undefined if it is broad. */
  private fewGroupsNamedBy({ key, operator, value = "" }: Toleration): Iterable<Group> | undefined {
    if (!key || this.byName.isEmpty) return undefined;
    const name = nameOf(key, operator === "Exists" ? undefined : String(value));
    return this.byName.count(name) <= FEW_GROUPS ? this.byName.get(name) : undefined;
  }

  /** Returns a copy of `before` in which these groups are counted under these tolerations. */
  private recounted(
    before: NodesByCount,
    groups: readonly Group[],
    tolerations: readonly Toleration[],
    kind: TaintKind,
  ): NodesByCount {
    const after = new Map<number, Mask>([...before].map(([count, nodes]) => [count, nodes.slice()]));
    for (const { domain, taints } of groups) {
      for (const count of before.keys()) this.domains.clearBits(domain, after.get(count) as Mask);
      const count = untolerated(taints, tolerations, kind).length;
      if (count === 0) continue;
      const nodes = after.get(count) ?? this.inventory.emptyMask();
      this.domains.setBits(domain, nodes);
      after.set(count, nodes);
    }
    return after;
  }
}

const NONE: NodesByCount = new Map();
const indexes = new WeakMap<Inventory, TaintIndex>();

/** The caller must not write to the masks. Some of them may be empty. */
export function nodesByUntolerated(
  inventory: Inventory,
  tolerations: readonly Toleration[],
  kind: TaintKind,
): NodesByCount {
  if (inventory.index.byTrait(TAINTS).domainCount === 0) return NONE;
  let index = indexes.get(inventory);
  if (index?.nodesVersion !== inventory.nodesVersion) {
    index = new TaintIndex(inventory);
    indexes.set(inventory, index);
  }
  return index.nodesByCount(tolerations, kind);
}
