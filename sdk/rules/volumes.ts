// The four rules of `volumes`. No fix gets past them, since a workload cannot do without its data.
import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask, setBit, subtract } from "../inventory/mask.js";
import type { SlotCounts } from "../inventory/mounted-volumes.js";
import type { Constraints } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { compileSelector } from "../model/selector.js";
import type { VolumeMount } from "../model/volumes.js";
import { blockedOutside, type Obstacle } from "./remedy.js";
import { compiledOnce, nodesPassing, type RelationRule, type ReplicaRule, type RuleContext } from "./rule.js";
import { keepSelected } from "./select-nodes.js";
import { nodesOverLimit } from "./volume-limits.js";

const NONE: readonly never[] = [];

function mountsOf({ definition, replica }: RuleContext): readonly VolumeMount[] {
  return definition.relations?.volumes?.mountsOf(replica) ?? NONE;
}

function incurable(rule: Pick<RelationRule, "narrow">, context: RuleContext): Obstacle[] {
  return context.definition.spec.volumes ? [blockedOutside(nodesPassing(rule, context))] : [];
}

function hasVolumes({ relations }: Definition): boolean {
  return relations?.volumes !== undefined;
}

/** Whether the replicas may share a volume that passes the test. Those that are listed one by one may share any. */
function mayShare({ relations }: Definition, test: (mount: VolumeMount) => boolean): boolean {
  const volumes = relations?.volumes;
  return !!volumes && (volumes.areNumbered || volumes.usual.some((mount) => mount.name !== undefined && test(mount)));
}

const reachOf = compiledOnce(({ fields }: Constraints<"volumes">) =>
  (fields.volumes ?? NONE).flatMap(({ require }) => (require ? [compileSelector(require)] : [])),
);

const UNREACHABLE = { reason: "volume-unreachable", wording: "cannot reach its volume", fields: ["volumes"] } as const;

/** `require`: the node must be one that can reach each of the replica's volumes. */
export const volumeReach: ReplicaRule<"volumes"> = {
  ...UNREACHABLE,
  scope: "replica",
  narrow({ inventory, constraints }, candidates) {
    if (!constraints.fields.volumes) return;
    for (const matcher of reachOf(constraints)) keepSelected(inventory, matcher, candidates);
  },
  obstacles: (context) => incurable(volumeReach, context),
};

/** Returns the domains that a volume is in. It is in none until it is first mounted. */
function domainsOf(context: RuleContext, name: string | undefined, topology: string, position: number): string[] {
  const { inventory, definition, replica } = context;
  const users = name === undefined ? undefined : inventory.running.volumes.usersOf(name);
  if (!users?.size) return [inventory.volumeHomes.domainOf(definition, replica, position) ?? NONE].flat();
  const partition = inventory.index.byLabel(topology);
  const domains = new Set<string>();
  let last = -1;
  for (const slot of users.keys()) {
    // Thousands of nodes may share a volume, and mostly they are all in one domain.
    const domain = partition.domainAt(slot);
    if (domain >= 0 && domain !== last) domains.add(partition.valueAt(slot) as string);
    last = domain;
  }
  return [...domains];
}

/** `topology`: a volume stays in the domain where it was first mounted. */
export const volumeTopology: RelationRule<"volumes"> = {
  ...UNREACHABLE,
  scope: "relation",
  narrow(context, candidates) {
    const { inventory } = context;
    const mounts = mountsOf(context);
    for (let position = 0; position < mounts.length; position++) {
      const { name, topology } = mounts[position];
      if (topology === undefined) continue;
      const domains = domainsOf(context, name, topology, position);
      if (domains.length === 0) continue;
      const inside = inventory.emptyMask();
      for (const domain of domains) inventory.index.byLabel(topology).setBits(domain, inside);
      intersect(candidates, inside);
    }
  },
  curedByPlacing: "none",
  affectsOwnReplicas: (definition) => mayShare(definition, ({ topology }) => topology !== undefined),
  topologies: ({ definition }) => [...(definition.relations?.volumes?.topologies ?? NONE)],
  tellsApart: ({ definition }) => hasVolumes(definition),
  obstacles: (context) => incurable(volumeTopology, context),
};

function maskOf(inventory: Inventory, counts: SlotCounts): Mask {
  const mask = inventory.emptyMask();
  for (const slot of counts.keys()) setBit(mask, slot);
  return mask;
}

const isRestricted = ({ access = "many-nodes" }: VolumeMount): boolean => access !== "many-nodes";

/** The two rules that read what runs say the same to preemption. */
const CURED_BY_EVICTING: Pick<RelationRule, "curedByEvicting" | "isLocal" | "obstructors"> = {
  curedByEvicting: ({ definition }, other) => hasVolumes(definition) && hasVolumes(other),
  // A replica may be allowed on a node only because another has its volume there.
  isLocal: (context) =>
    mountsOf(context).every(
      ({ name }) => name === undefined || context.inventory.running.volumes.usersOf(name).size === 0,
    ),
  obstructors: ({ inventory }) => [inventory.running.workloads.values()],
};

/** `access`: a volume that is in use may be mounted only on the same node, or not at all. */
export const volumeAccess: RelationRule<"volumes"> = {
  scope: "relation",
  reason: "volume-in-use",
  wording: "its volume is in use",
  fields: ["volumes"],
  narrow(context, candidates) {
    const { inventory } = context;
    for (const mount of mountsOf(context)) {
      if (mount.name === undefined || !isRestricted(mount)) continue;
      const users = inventory.running.volumes.usersOf(mount.name);
      if (users.size === 0) continue;
      if (mount.access === "one-node") intersect(candidates, maskOf(inventory, users));
      else candidates.fill(0);
    }
  },
  curedByPlacing: "none",
  ...CURED_BY_EVICTING,
  affectsOwnReplicas: (definition) => mayShare(definition, isRestricted),
  topologies: () => [],
  tellsApart: ({ definition }) => hasVolumes(definition),
  obstacles: (context) => incurable(volumeAccess, context),
};

/** `driver`: a node takes no more of a driver's volumes than its `volumeLimits` says. A shared volume counts once. */
export const volumeLimits: RelationRule<"volumes"> = {
  scope: "relation",
  reason: "volume-limit",
  wording: "no room for another volume",
  fields: ["volumes"],
  narrow(context, candidates) {
    const mounts = mountsOf(context);
    if (mounts.length === 0) return;
    for (const driver of new Set(mounts.flatMap((mount) => mount.driver ?? []))) {
      const ofDriver = mounts.filter((mount) => mount.driver === driver);
      subtract(candidates, nodesOverLimit(context, driver, ofDriver));
    }
  },
  curedByPlacing: "none",
  ...CURED_BY_EVICTING,
  affectsOwnReplicas: () => false,
  topologies: () => [],
  tellsApart: ({ definition }) => hasVolumes(definition),
  obstacles: (context) => incurable(volumeLimits, context),
};
