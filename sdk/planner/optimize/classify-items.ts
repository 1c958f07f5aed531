// Sorts the items of a finished plan into classes whose members can swap places.

import type { Definition } from "../../model/definition.js";
import { isPerMachine } from "../../model/well-known-labels.js";
import { statesPreference } from "../../rules/index.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import type { Item } from "./packing.js";
import { firstNewSlot, type PlacedItem } from "./placed.js";
import type { RelationLimits } from "./relation-limits.js";

interface PlanItem extends Item {
  /** An item that the plan left unplaced has no slot. */
  readonly slot?: number;
}

/** This becomes an `ItemClass` once the dimensions are known. */
export interface UnmeasuredClass {
  readonly items: PlanItem[];
  /** The request of the first item stands for all of them. */
  readonly request: Request;
  readonly limits: RelationLimits;
  readonly locked: boolean;
  /** The items may use the tiers of their cascade up to this position, so they never spill further than in the plan. */
  readonly lastTier: number;
}

type LimitsByWorkload = ReadonlyMap<Definition, RelationLimits>;

const MAX_CLASSES = 1000;

/** The packing could not keep such a replica whole, or in its domains, if it were free to add or drop its items. */
export function isAllOrNothing({ spec, parts }: Definition, { fixedTopologies }: RelationLimits): boolean {
  return Boolean(spec.gang) || parts.length > 1 || fixedTopologies.size > 0;
}

/** Returns the unplaced replicas that a better packing could make room for. */
function unplacedItems({ unplaced }: PlanBuilder, allLimits: LimitsByWorkload): Item[] {
  const byId = new Map([...allLimits.keys()].map((definition) => [definition.id, definition]));
  return unplaced.flatMap(({ workload, replica }) => {
    const definition = byId.get(workload) as Definition;
    if (definition.perNode || isAllOrNothing(definition, allLimits.get(definition) as RelationLimits)) return [];
    return [{ definition, replica, part: definition.parts[0] }];
  });
}

/** A workload with an unplaced replica has been through its whole cascade. */
function lastTiersOf({ evaluation, inventory }: PlanBuilder, items: readonly PlanItem[]): Map<Definition, number> {
  const lastTiers = new Map<Definition, number>();
  for (const { definition, slot } of items) {
    const position =
      slot === undefined
        ? Number.POSITIVE_INFINITY
        : evaluation.tiersOf(definition).indexOf(inventory.nodes.shape(slot).tier);
    lastTiers.set(definition, Math.max(lastTiers.get(definition) ?? 0, position));
  }
  return lastTiers;
}

function isLocked(builder: PlanBuilder, { definition, slot }: PlanItem, { fixedTopologies }: RelationLimits): boolean {
  // Preferences outrank packing, so what they chose among the existing nodes stands.
  const wasPreferred = slot !== undefined && slot < firstNewSlot(builder) && statesPreference(definition);
  return wasPreferred || definition.perNode || [...fixedTopologies].some(isPerMachine);
}

/** Makes the item's request, confined to the domains that the item has in these topologies. */
function requestWithin({ evaluation, inventory }: PlanBuilder, item: PlanItem, topologies: Iterable<string>): Request {
  const confinements = [...topologies]
    .map((topology) => ({ topology, value: inventory.nodes.label(item.slot as number, topology) }))
    .filter(({ value }) => value !== undefined);
  return new Request(evaluation, item.definition, item.replica, item.part, { confinements });
}

/** The key is equal for items that can swap places. */
function classKey({ request, limits, locked, lastTier, items: [{ slot }] }: UnmeasuredClass): string {
  const { definition, confinements } = request;
  // Items of different workloads can swap places only if nothing depends on which workload they belong to.
  const identityMatters =
    request.isRelated || limits.conflicts.size > 0 || Boolean(definition.spec.gang) || definition.parts.length > 1;
  const traits = [locked && slot, `${lastTier}`, confinements, identityMatters && definition.id];
  return `${request.key}\0${definition.admissionKey}\0${JSON.stringify(traits)}`;
}

/** Returns no classes at all if there would be too many. */
export function classifyItems(
  builder: PlanBuilder,
  placed: readonly PlacedItem[],
  allLimits: LimitsByWorkload,
): UnmeasuredClass[] {
  const items: PlanItem[] = [...placed, ...unplacedItems(builder, allLimits)];
  const lastTiers = lastTiersOf(builder, items);
  const classes = new Map<string, UnmeasuredClass>();
  for (const item of items) {
    const limits = allLimits.get(item.definition) as RelationLimits;
    const locked = isLocked(builder, item, limits);
    const request = requestWithin(builder, item, locked ? [] : limits.fixedTopologies);
    const alone = { items: [item], request, limits, locked, lastTier: lastTiers.get(item.definition) as number };
    const key = classKey(alone);
    const known = classes.get(key);
    if (known) known.items.push(item);
    else classes.set(key, alone);
    if (classes.size > MAX_CLASSES) return [];
  }
  return [...classes.values()];
}
