// These functions add, change and remove nodes.

import { allocateForRunningTask } from "../engine/card-allocator.js";
import { inNumaDomain, NO_DEVICES } from "../inventory/assignment.js";
import { Binding, compareBindings } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { BoundedCache } from "../model/bounded-cache.js";
import { type Card, describeCards, isSameCard } from "../model/card.js";
import { duplicateError } from "../model/consistency.js";
import { type CardDemand, demandOn } from "../model/demand.js";
import { own } from "../model/dictionary.js";
import { show, type Warning } from "../model/errors.js";
import { Interner } from "../model/interner.js";
import { checkLimit, LIMITS } from "../model/limits.js";
import type { ReplicaRef } from "../model/results.js";
import { nodeSchema, SHAPE_FIELDS } from "../model/schemas.js";
import { type Shape, shapeOf, type TextLabels, textLabels } from "../model/shape.js";
import type { Labels, LabelValue, NodeChange, NodeSpec } from "../model/types.js";
import { parse } from "../model/validate.js";
import { describeDomainChange, domainForRunningTask, settleDomain, withoutLostDomain } from "./numa-running.js";

const SHAPE_CACHE_KIBIBYTES = 64 * 1024;

const MAX_SHARED_VALUES = 4096;

/**
 * Returns a function that turns checked labels into text, in place. A parser makes a new string for each mention of a
 * value, and the function replaces those with one shared string.
 */
function labelSharer(): (labels: Labels | undefined, id: string) => TextLabels {
  const values = new BoundedCache<LabelValue, string>({ limit: MAX_SHARED_VALUES });
  return (labels, id) => {
    if (!labels) return textLabels(labels);
    const text = labels as Record<string, LabelValue>;
    for (const key in text) {
      const value = text[key];
      text[key] = value === id ? id : (values.get(value) ?? values.set(value, String(value)));
    }
    return text as TextLabels;
  };
}

/** Checks and adds one node at a time, since a million checked copies at once would keep the garbage collector busy. */
export function addNodes(inventory: Inventory, given: readonly NodeSpec[]): Warning[] {
  let nodes = 0;
  for (const node of given) {
    // A count that is wrong in itself gets its own error below.
    const count = node?.count ?? 1;
    nodes += Number.isInteger(count) && count >= 0 && count <= LIMITS.nodes ? count : 1;
  }
  checkLimit(inventory.nodes.count + nodes, LIMITS.nodes, "nodes", ["nodes"]);
  inventory.reserve(nodes);
  // Equal shapes are one object, so that a million nodes of a few kinds cost little more than their ids and labels.
  const shapes = new Interner<Shape>(SHAPE_CACHE_KIBIBYTES);
  const shareLabels = labelSharer();
  let mislabelled: string | undefined;
  for (let index = 0; index < given.length; index++) {
    const spec = parse(nodeSchema, given[index], ["nodes", index]);
    const { id: name, count } = spec;
    const shape = shapes.get(
      SHAPE_FIELDS.map((field) => spec[field]),
      () => {
        const { id: _id, count: _count, labels: _labels, ...rest } = spec;
        return shapeOf(rest, inventory.catalog, ["nodes", index]);
      },
    );
    checkLimit(inventory.totals.cards + (count ?? 1) * shape.cards.length, LIMITS.cards, "cards", ["nodes"]);
    const labels = shareLabels(spec.labels, name);
    for (let copy = 0; copy < (count ?? 1); copy++) {
      const id = count === undefined ? name : `${name}-${copy}`;
      if (inventory.nodes.anySlotOf(id) !== undefined) throw duplicateError("node id", id, ["nodes", index, "id"]);
      if ((own(labels, "node") ?? id) !== id) mislabelled ??= id;
      inventory.addNode({ id, shape, labels });
    }
  }
  if (mislabelled === undefined) return [];
  return [
    {
      code: "reserved-label",
      message: `the label "node" of ${show(mislabelled)} is ignored: that label is always the id`,
    },
  ];
}

function describeTask(node: string, { definition, replica, taskName }: Binding): string {
  const task = definition.tasks.length > 1 ? `the task ${show(taskName)} of ` : "";
  return `on the node ${show(node)}, ${task}replica ${replica} of ${show(definition.id)}`;
}

/** Returns a warning if the task's cards are not the ones that it had before its node changed. */
function cardChangeWarning(node: string, binding: Binding, had: readonly Card[], has: readonly Card[]): Warning[] {
  if (had.length === has.length && had.every((card, index) => isSameCard(card, has[index]))) return [];
  const [before, after] = [describeCards(had), describeCards(has)];
  const change = before === after ? `runs on ${after}, whose resources changed` : `had ${before}, and now has ${after}`;
  return [{ code: "cards-changed", message: `${describeTask(node, binding)} ${change}` }];
}

/** Binds a node's tasks again after it changed, and returns their bindings in the same order. */
function rebind(inventory: Inventory, slot: number, bindings: readonly Binding[]): Binding[] {
  const shape = inventory.nodes.shape(slot);
  const cardCount = shape.cards.length;
  const wantedBy = ({ definition, task }: Binding): CardDemand | undefined =>
    demandOn(definition.tasks[task].demand, shape).cards.at(0);
  const keepsCards = (binding: Binding): boolean =>
    binding.cards.length === (wantedBy(binding)?.count ?? 0) && binding.cards.every((number) => number < cardCount);
  // The tasks that keep their cards go first, so that the others are given cards that are really free.
  for (const binding of bindings) if (keepsCards(binding)) inventory.bind(binding);
  return bindings.map((binding) => {
    if (keepsCards(binding)) return binding;
    const remaining = binding.cards.filter((number) => number < cardCount);
    const wanted = wantedBy(binding);
    const numa = binding.devices.numa ?? domainForRunningTask(inventory, binding, remaining);
    const devices = wanted ? allocateForRunningTask(inventory.columns, wanted, slot, remaining, numa) : NO_DEVICES;
    const replacement = new Binding(
      binding.definition,
      binding.replica,
      binding.task,
      slot,
      inNumaDomain(devices, numa),
    ).withStatus(binding.status);
    inventory.bind(replacement);
    return replacement;
  });
}

/**
 * Changes a node, and evicts nothing. `change` must be well-formed. A task whose cards are gone is booked on others,
 * since it still runs and a saved fleet may name only cards that exist. There is a warning for each task whose cards
 * or NUMA domain are now others, or have changed under it.
 */
export function updateNode(inventory: Inventory, slot: number, { labels, ...change }: NodeChange): Warning[] {
  const before = inventory.nodes.record(slot);
  // A tier belongs to its pool, so a node that changes pool gets that pool's default tier.
  const { tier: _, ...untiered } = before.shape.spec;
  const kept = change.pool === undefined || change.pool === before.shape.tier.pool ? before.shape.spec : untiered;
  const shape = shapeOf({ ...kept, ...change }, inventory.catalog, []);
  const bindings = inventory.nodes.bindings(slot).sort(compareBindings);
  for (const binding of bindings) inventory.unbind(binding);
  inventory.removeNode(slot);
  inventory.addNode({ id: before.id, shape, labels: labels ? textLabels(labels) : before.labels }, slot);
  const rebound = rebind(
    inventory,
    slot,
    bindings.map((binding) => withoutLostDomain(shape, binding)),
  );
  return rebound.flatMap((unsettled, index) => {
    const binding = settleDomain(inventory, unsettled);
    const had = bindings[index].cards.map((number) => before.shape.cards[number]);
    const has = binding.cards.map((number) => shape.cards[number]);
    const moved = describeDomainChange(before.shape, bindings[index], shape, binding);
    const numaWarnings = moved
      ? [{ code: "numa-changed", message: `${describeTask(before.id, binding)} ${moved}` }]
      : [];
    return [...cardChangeWarning(before.id, binding, had, has), ...numaWarnings];
  });
}

/** Stops all of a workload's replicas, or one. Returns true if any was running. */
export function release(inventory: Inventory, id: string, replica?: number): boolean {
  const active = inventory.running.get(id);
  const bindings = (replica === undefined ? active?.bindings() : active?.bindingsOf(replica)) ?? [];
  for (const binding of bindings) inventory.unbind(binding);
  return bindings.length > 0;
}

/** Removes a node, and returns the replicas that are lost. A replica with any task on the node is lost whole. */
export function removeNode(inventory: Inventory, slot: number): ReplicaRef[] {
  const lost: ReplicaRef[] = [];
  for (const { definition, replica } of inventory.nodes.bindings(slot).sort(compareBindings)) {
    const wasRunning = release(inventory, definition.id, replica);
    if (wasRunning) lost.push({ workload: definition.id, replica });
  }
  inventory.removeNode(slot);
  return lost;
}
