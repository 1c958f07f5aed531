// Reads a finished draft as a packing problem, with that draft as its first solution.
import { has, intersect, type Mask, slotsOf, subtract, unite } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { antiAffinity } from "../../rules/anti-affinity.js";
import { ports } from "../../rules/ports.js";
import { together } from "../../rules/together.js";
import { HAS_CARDS, HOT_SPARE, inTiers } from "../../rules/traits.js";
import { copiesAt } from "../decision/copies.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { axesOf, bulkAmong } from "./axes.js";
import { addTo, emptyBin, type Item, type Kind, type Packing, type Problem, type Vessel } from "./packing.js";
import { firstNewSlot, liftPlacements, nodeAllowanceBefore, type PlacedItem } from "./placed.js";
import { type Ties, tiesOf } from "./ties.js";

/** Items that can swap places, before they are measured. */
interface Group {
  readonly items: (Item & { readonly slot?: number })[];
  readonly request: Request;
  readonly ties: Ties;
  readonly locked: boolean;
  /** The last tier of the cascade that it may use: it never spills further than it had to. */
  readonly reach: number;
}

const MAX_KINDS = 1000;
const MAX_PAIRS = 1_000_000;
/** Nodes that the draft did not use, but that may take something once items swap places. */
const MAX_BYSTANDERS = 64;

function groupsOf(builder: PlanBuilder, placed: readonly PlacedItem[], ties: Map<Definition, Ties>): Group[] {
  const { evaluation, inventory } = builder;
  const firstNew = firstNewSlot(builder);
  const byId = new Map([...ties.keys()].map((definition) => [definition.id, definition]));
  const reaches = new Map<Definition, number>();
  for (const { definition, slot } of placed) {
    const position = evaluation.tiersOf(definition).indexOf(inventory.nodes.shape(slot).tier);
    reaches.set(definition, Math.max(reaches.get(definition) ?? 0, position));
  }
  const unplaced = builder.unplaced.flatMap(({ workload, replica }): Item[] => {
    const definition = byId.get(workload) as Definition;
    const { spec, parts } = definition;
    if (spec.gang || spec.replicas === "all" || parts.length > 1 || ties.get(definition)?.domains.size) return [];
    reaches.set(definition, Number.POSITIVE_INFINITY);
    return [{ definition, replica, part: parts[0] }];
  });

  const groups = new Map<string, Group>();
  for (const item of [...placed, ...unplaced] as Group["items"]) {
    const { definition, replica, part, slot } = item;
    const own = ties.get(definition) as Ties;
    const { prefer, locality } = definition.constraints;
    // Preferences outrank packing, so what they chose among existing nodes stands.
    const preferred = slot !== undefined && slot < firstNew && prefer.length + locality.length > 0;
    const locked = preferred || definition.perNode || own.domains.has("node") || own.domains.has("host");
    const confinements = [...own.domains].map((topology) => ({
      topology,
      value: inventory.nodes.label(slot ?? 0, topology),
    }));
    const request = new Request(evaluation, definition, replica, part, {
      confinements: locked ? [] : confinements.filter(({ value }) => value !== undefined),
    });
    const reach = reaches.get(definition) ?? 0;
    const isAlone = request.isRelated || own.rivals.size > 0 || definition.spec.gang || definition.parts.length > 1;
    const key = `${request.key}\0${JSON.stringify([definition.priority, locked && slot, `${reach}`, request.confinements, isAlone && definition.id])}`;
    const group = groups.get(key) ?? { items: [], request, ties: own, locked, reach };
    groups.set(key, group);
    group.items.push(item);
    if (groups.size > MAX_KINDS) return [];
  }
  return [...groups.values()];
}

/** The nodes and offers that could hold a group's items if none of the batch were placed. */
function openTo({ request, reach, items }: Group): Mask {
  const { inventory, evaluation } = request;
  const { index } = inventory;
  const mask = intersect(inTiers(inventory, request.tiers.slice(0, reach + 1)), request.suitable);
  for (const rule of [ports, together, antiAffinity]) rule.narrow(request, mask);
  // What the ranks keep for last is opened only to a group that needed it.
  const lastResorts = [
    ...(evaluation.options.preferHotSpares ? [] : [HOT_SPARE]),
    ...(request.part.demand.cards.length > 0 ? [] : [HAS_CARDS]),
  ];
  for (const trait of lastResorts) {
    const kept = intersect(index.byTrait(trait).covered.slice(), index.real);
    if (items.every(({ slot }) => slot !== undefined && !has(kept, slot))) subtract(mask, kept);
  }
  return request.keepFitting(mask);
}

/** Undefined where the batch is too varied to repack. It changes the inventory; the caller rolls that back. */
export function problemOf(
  builder: PlanBuilder,
  definitions: readonly Definition[],
): { problem: Problem; packing: Packing } | undefined {
  const { inventory } = builder;
  const { nodes, offerings } = inventory;
  const placed = liftPlacements(builder);
  const ties = tiesOf(definitions, inventory.running);
  const groups = ties ? groupsOf(builder, placed, ties) : [];
  if (groups.length === 0) return undefined;

  const firstNew = firstNewSlot(builder);
  const masks = groups.map(openTo);
  const open = slotsOf(masks.reduce(unite, inventory.emptyMask()));
  const used = new Set(placed.map(({ slot }) => slot));
  const bystanders = open
    .filter((slot) => slot >= offerings.length && slot < firstNew && !used.has(slot))
    .slice(0, MAX_BYSTANDERS);
  const existing = [...[...used].filter((slot) => slot < firstNew), ...bystanders];
  if ((existing.length + offerings.length) * groups.length > MAX_PAIRS) return undefined;

  const axes = axesOf(
    inventory,
    groups.map(({ request }) => request.part.demand),
  );
  const vesselAt = (slot: number): Vessel => {
    const { tier, costPerHour } = nodes.shape(slot);
    const isOffering = slot < offerings.length;
    const capacity = axes.map((axis) => axis.capacity(slot));
    return {
      slot,
      isOffering,
      tier: tier.index,
      cost: isOffering ? costPerHour : 0,
      occupied: !!nodes.firstBinding(slot),
      capacity,
      most: [],
    };
  };
  const vessels = [...offerings.keys(), ...existing].map(vesselAt);
  const bulkOf = bulkAmong(vessels.map(({ capacity }) => capacity));
  const kinds = groups.map(({ items, request, ties: own, locked }, index): Kind => {
    const { definition, part } = request;
    const query = request.query();
    for (const { slot, most } of vessels) {
      most.push(
        has(masks[index], slot) ? Math.min(copiesAt(query, slot), own.rivals.has(definition) ? 1 : items.length) : 0,
      );
    }
    const size = axes.map((axis) => axis.size(part.demand));
    const required = !!definition.spec.gang || definition.parts.length > 1 || own.domains.size > 0;
    return {
      index,
      items,
      size,
      bulk: bulkOf(size),
      priority: definition.priority,
      conflicts: new Set(),
      locked,
      required,
    };
  });
  groups.forEach(({ ties: own }, index) => {
    for (const other of own.rivals.size > 0 ? kinds : []) {
      if (other.index !== index && own.rivals.has(other.items[0].definition)) kinds[index].conflicts.add(other);
    }
  });

  const bins = new Map(vessels.slice(offerings.length).map((vessel) => [vessel.slot, emptyBin(vessel)]));
  const nodeAllowance = nodeAllowanceBefore(builder);
  for (let slot = firstNew; slot < nodes.length; slot++) {
    const { labels } = nodes.record(slot);
    bins.set(slot, emptyBin(vessels[offerings.findIndex((offering) => offering.labels === labels)]));
  }
  const leftOut: Kind[] = [];
  groups.forEach(({ items }, index) => {
    for (const { slot } of items) {
      const bin = bins.get(slot ?? -1);
      if (bin) addTo(bin, kinds[index]);
      else leftOut.push(kinds[index]);
    }
  });
  return {
    problem: { kinds, offerings: distinctOfferings(vessels.slice(0, offerings.length), nodeAllowance), nodeAllowance },
    packing: { bins: [...bins.values()], leftOut },
  };
}

/** Those that can be had and can hold something, cheapest first. Of the same type in zones that no item tells apart, one. */
export function distinctOfferings(offerings: readonly Vessel[], nodeAllowance: readonly number[]): Vessel[] {
  const distinct = new Map<string, Vessel>();
  for (const offering of offerings.filter(
    ({ tier, most }) => nodeAllowance[tier] > 0 && most.some((count) => count > 0),
  )) {
    const key = `${offering.tier} ${offering.cost} ${offering.capacity} ${offering.most}`;
    if (!distinct.has(key)) distinct.set(key, offering);
  }
  return [...distinct.values()].sort((a, b) => a.cost - b.cost);
}
