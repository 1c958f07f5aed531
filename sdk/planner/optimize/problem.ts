// Turns a finished plan into a bin packing problem, with that plan as its first solution.
import { has, intersect, type Mask, slotsOf, subtract, unite } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { MONOTONE_RULES } from "../../rules/index.js";
import { HAS_CARDS, HOT_SPARE, inTiers } from "../../rules/traits.js";
import { copiesAt } from "../decision/copies.js";
import type { PlanBuilder } from "../plan-builder.js";
import { classifyItems, isAllOrNothing, type UnmeasuredClass } from "./classify-items.js";
import { binTypeAt, type Dimension, dimensionsOf, volumeMeasure } from "./dimensions.js";
import {
  addItem,
  type Bin,
  type BinType,
  distinctOfferings,
  emptyBin,
  type ItemClass,
  type Packing,
  type PackingProblem,
} from "./packing.js";
import { detachPlacements, firstNewSlot, nodeAllowanceBefore, type PlacedItem } from "./placed.js";
import { relationLimitsOf } from "./relation-limits.js";

/** This limits the number of bin types times the number of item classes. */
const MAX_PAIRS = 1_000_000;
/** Up to this many existing nodes that the plan did not use become bins, since they may take an item after a swap. */
const MAX_UNUSED_NODES = 64;

/** Returns undefined if the batch is too varied to repack. It changes the inventory; the caller must roll that back. */
export function problemOf(
  builder: PlanBuilder,
  definitions: readonly Definition[],
): { problem: PackingProblem; packing: Packing } | undefined {
  const { inventory } = builder;
  const { offerings } = inventory;

  // 1. Take the plan's items off their nodes, and sort them into classes.
  const placed = detachPlacements(builder);
  const limits = relationLimitsOf(definitions, inventory.running);
  const unmeasured = limits ? classifyItems(builder, placed, limits) : [];
  if (unmeasured.length === 0) return undefined;

  // 2. Choose the nodes and offerings that become bin types.
  const candidates = unmeasured.map(candidateNodes);
  const slots = [...offerings.keys(), ...existingNodesToPack(builder, placed, candidates)];
  if (slots.length * unmeasured.length > MAX_PAIRS) return undefined;

  // 3. Measure both.
  const demands = unmeasured.map(({ request }) => request.part.demand);
  const dimensions = dimensionsOf(inventory, demands);
  const binTypes = slots.map((slot) => binTypeAt(inventory, slot, dimensions, []));
  for (const [index, itemClass] of unmeasured.entries()) appendMaxItems(binTypes, itemClass, candidates[index]);
  const classes = measureClasses(unmeasured, dimensions, binTypes);

  // 4. Put each item where the plan had it.
  const bins = emptyBinsBySlot(builder, binTypes);
  const leftOut: ItemClass[] = [];
  for (const [index, { items }] of unmeasured.entries()) {
    for (const { slot } of items) {
      if (slot === undefined) leftOut.push(classes[index]);
      else addItem(bins.get(slot) as Bin, classes[index]);
    }
  }
  const nodeAllowance = nodeAllowanceBefore(builder);
  const forSale = distinctOfferings(binTypes.slice(0, offerings.length), nodeAllowance);
  return { problem: { classes, offerings: forSale, nodeAllowance }, packing: { bins: [...bins.values()], leftOut } };
}

/** Returns the nodes and offerings that could hold an item of the class if none of the batch were placed. */
function candidateNodes({ request, lastTier, items }: UnmeasuredClass): Mask {
  const { inventory, evaluation } = request;
  const { index } = inventory;
  const mask = intersect(inTiers(inventory, request.tiers.slice(0, lastTier + 1)), request.suitable);
  for (const rule of MONOTONE_RULES) rule.narrow(request, mask);
  // The ranking keeps hot spares, and cards that a task does not need, for last. Only a class that needed them gets them.
  const lastResorts = [
    ...(evaluation.options.preferHotSpares ? [] : [HOT_SPARE]),
    ...(request.part.demand.cards.length > 0 ? [] : [HAS_CARDS]),
  ];
  for (const trait of lastResorts) {
    const keptForLast = intersect(index.byTrait(trait).covered.slice(), index.real);
    const wasNeeded = items.some(({ slot }) => slot === undefined || has(keptForLast, slot));
    if (!wasNeeded) subtract(mask, keptForLast);
  }
  return request.keepFitting(mask);
}

/** Returns the slots of the existing nodes that the plan used, and of a few others that could take an item. */
function existingNodesToPack(builder: PlanBuilder, placed: readonly PlacedItem[], candidates: Mask[]): number[] {
  const { inventory } = builder;
  const firstNew = firstNewSlot(builder);
  const existed = (slot: number): boolean => slot >= inventory.offerings.length && slot < firstNew;
  const used = new Set(placed.map(({ slot }) => slot).filter(existed));
  const unused = slotsOf(candidates.reduce(unite, inventory.emptyMask())).filter(
    (slot) => existed(slot) && !used.has(slot),
  );
  return [...used, ...unused.slice(0, MAX_UNUSED_NODES)];
}

/** Appends to each bin type how many items of the class it can hold. */
function appendMaxItems(binTypes: readonly BinType[], itemClass: UnmeasuredClass, candidates: Mask): void {
  const { request, limits, items } = itemClass;
  const query = request.query();
  const limit = limits.conflicts.has(request.definition) ? 1 : items.length;
  for (const { slot, maxItems } of binTypes) {
    maxItems.push(has(candidates, slot) ? Math.min(copiesAt(query, slot), limit) : 0);
  }
}

function measureClasses(
  unmeasured: readonly UnmeasuredClass[],
  dimensions: readonly Dimension[],
  binTypes: readonly BinType[],
): ItemClass[] {
  const volumeOf = volumeMeasure(binTypes);
  const classes = unmeasured.map(({ items, request: { definition, part }, limits, locked }, index): ItemClass => {
    const size = dimensions.map((dimension) => dimension.size(part.demand));
    const { priority } = definition;
    const required = isAllOrNothing(definition, limits);
    return { index, items, size, volume: volumeOf(size), priority, conflicts: new Set(), locked, required };
  });
  for (const [index, { limits }] of unmeasured.entries()) {
    if (limits.conflicts.size === 0) continue;
    for (const other of classes) {
      if (other.index !== index && limits.conflicts.has(other.items[0].definition)) classes[index].conflicts.add(other);
    }
  }
  return classes;
}

/** Makes a bin for each existing node among the bin types, and for each node that the plan provisioned. */
function emptyBinsBySlot(builder: PlanBuilder, binTypes: readonly BinType[]): Map<number, Bin> {
  const { nodes, offerings } = builder.inventory;
  const bins = new Map(binTypes.slice(offerings.length).map((type) => [type.slot, emptyBin(type)]));
  for (let slot = firstNewSlot(builder); slot < nodes.length; slot++) {
    // A node that was just provisioned shares the labels object of its offering.
    const { labels } = nodes.record(slot);
    bins.set(slot, emptyBin(binTypes[offerings.findIndex((offering) => offering.labels === labels)]));
  }
  return bins;
}
