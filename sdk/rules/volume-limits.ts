// Finds the nodes that cannot attach a replica's volumes.
import type { Inventory } from "../inventory/inventory.js";
import { has, isEmpty, type Mask, setBit } from "../inventory/mask.js";
import type { NodeIndex, Trait } from "../inventory/node-index.js";
import { RECENT_EVENTS } from "../inventory/running.js";
import { BoundedCache } from "../model/bounded-cache.js";
import { own } from "../model/dictionary.js";
import type { Shape } from "../model/shape.js";
import type { VolumeMount } from "../model/volumes.js";
import type { RuleContext } from "./rule.js";

function limitOf({ spec }: Shape, driver: string): number | undefined {
  return spec.volumeLimits && own(spec.volumeLimits, driver);
}

function limitTrait(driver: string): Trait {
  return { name: `volumes ${driver}`, read: (shape) => limitOf(shape, driver)?.toString() };
}

/** A replica that attaches nothing new may join a node that is over its limit. */
function lacksRoom({ nodes, running }: Inventory, slot: number, driver: string, added: number): boolean {
  const limit = nodes.shapes[slot] && limitOf(nodes.shape(slot), driver);
  return added > 0 && limit !== undefined && (running.volumes.attachedBy(driver).get(slot) ?? 0) + added > limit;
}

/** The mask was true when the inventory had these counts of events. */
interface FullNodes {
  readonly mask: Mask;
  eventCount: number;
  nodeEventCount: number;
}

/** The rules' cache would forget these at each change of a node, as in every simulated outage. */
const fullNodesByIndex = new WeakMap<NodeIndex, BoundedCache<string, FullNodes>>();
const MAX_MASKS = 64;

/** Returns the nodes that cannot attach this many more volumes. The mask is kept, and catches up on recent changes. */
function fullNodes({ inventory }: RuleContext, driver: string, added: number): Mask {
  const { running, index } = inventory;
  const cache = fullNodesByIndex.get(index) ?? new BoundedCache({ limit: MAX_MASKS });
  fullNodesByIndex.set(index, cache);
  const key = `${added} ${driver}`;
  const known = cache.get(key);
  const entry = known ?? cache.set(key, { mask: inventory.emptyMask(), eventCount: 0, nodeEventCount: 0 });
  const judge = (slot: number): void => setBit(entry.mask, slot, lacksRoom(inventory, slot, driver, added));
  const isNear = known && running.eventCount - known.eventCount <= RECENT_EVENTS;
  const changed = isNear && inventory.slotsChangedSince(known.nodeEventCount);
  if (changed) {
    running.replay(known.eventCount, ({ slot }) => judge(slot));
    changed.forEach(judge);
  } else {
    entry.mask.fill(0);
    const limits = index.byTrait(limitTrait(driver));
    for (const limit of limits.values()) if (Number(limit) < added) limits.setBits(limit, entry.mask);
    for (const slot of running.volumes.attachedBy(driver).keys()) judge(slot);
  }
  entry.eventCount = running.eventCount;
  entry.nodeEventCount = inventory.nodeEventCount;
  return entry.mask;
}

/** Returns the nodes that these mounts, all of one driver, would take past its limit. The caller must not write to it. */
export function nodesOverLimit(context: RuleContext, driver: string, mounts: readonly VolumeMount[]): Mask {
  const { inventory } = context;
  const names = mounts.flatMap(({ name }) => name ?? []);
  const shared = [...new Set(names)].map((name) => inventory.running.volumes.attachmentsOf(name, driver));
  const wanted = mounts.length - names.length + shared.length;
  const full = fullNodes(context, driver, wanted);
  if (shared.every(({ size }) => size === 0) || isEmpty(full)) return full;
  // A volume that a node has attached already needs no more room there.
  const over = full.slice();
  for (const slot of shared.flatMap((attachments) => [...attachments.keys()])) {
    if (!has(full, slot)) continue;
    const present = shared.filter((attachments) => attachments.has(slot)).length;
    setBit(over, slot, lacksRoom(inventory, slot, driver, wanted - present));
  }
  return over;
}
