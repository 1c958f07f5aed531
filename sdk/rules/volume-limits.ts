// Finds the nodes that cannot attach a replica's volumes.
import type { Inventory } from "../inventory/inventory.js";
import { has, isEmpty, type Mask, setBit } from "../inventory/mask.js";
import type { Trait } from "../inventory/node-index.js";
import { RECENT_EVENTS } from "../inventory/running.js";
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

/** Returns the nodes that cannot attach this many more volumes. The mask is kept, and catches up on recent bindings. */
function fullNodes({ inventory, cache }: RuleContext, driver: string, added: number): Mask {
  const { running, index } = inventory;
  const key = `volume limit ${added} ${driver}`;
  const known = cache.recall<{ mask: Mask; eventCount: number }>(key);
  const entry = known ?? cache.keep(key, { mask: cache.charge(inventory.emptyMask()), eventCount: 0 });
  const judge = (slot: number): void => setBit(entry.mask, slot, lacksRoom(inventory, slot, driver, added));
  if (known && running.eventCount - known.eventCount <= RECENT_EVENTS) {
    running.replay(known.eventCount, ({ slot }) => judge(slot));
  } else {
    entry.mask.fill(0);
    const limits = index.byTrait(limitTrait(driver));
    for (const limit of limits.values()) if (Number(limit) < added) limits.setBits(limit, entry.mask);
    for (const slot of running.volumes.attachedBy(driver).keys()) judge(slot);
  }
  entry.eventCount = running.eventCount;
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
