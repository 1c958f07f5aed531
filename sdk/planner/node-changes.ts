// These functions add, change and remove nodes.

import { allocateForRunningTask } from "../engine/card-allocator.js";
import { type Assignment, inNumaDomain, NO_DEVICES } from "../inventory/assignment.js";
import { Binding, compareBindings } from "../inventory/binding.js";
import { placeOf } from "../inventory/card-use.js";
import type { Inventory } from "../inventory/inventory.js";
import { BoundedCache } from "../model/bounded-cache.js";
import { type Card, cardLabel, describeCards, isSameCard, successorOf } from "../model/card.js";
import { duplicateError } from "../model/consistency.js";
import { type CardDemand, cardKeysOf, demandOn } from "../model/demand.js";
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
import { describeInstance, hasRoomFor } from "./running-instances.js";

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

/** Says how a change to its node has changed a task's cards, as the end of a sentence about the task. */
function describeCardChange(before: Shape, had: Binding, after: Shape, has: Binding): string | undefined {
  const old = had.cards.map((number) => before.cards[number]);
  const now = has.cards.map((number) => after.cards[number]);
  const [was, is] = [describeCards(old), describeCards(now)];
  if (old.length !== now.length || old.some((card, index) => !isSameCard(card, now[index]))) {
    return was === is ? `runs on ${is}, whose resources changed` : `had ${was}, and now has ${is}`;
  }
  const [oldInstance, instance] = [had, has].map(({ devices }) => describeInstance(devices.mig));
  if (oldInstance !== instance) return `had ${oldInstance} on ${is}, and now has ${instance}`;
  if (placeOf(old.at(0)?.mig, had)?.id !== placeOf(now.at(0)?.mig, has)?.id)
    return `has ${instance} on ${is}, whose id changed`;
  const key = has.demand.cards
    .flatMap(cardKeysOf)
    .find((each) => old.some((card, index) => cardLabel(card, each) !== cardLabel(now[index], each)));
  return key === undefined ? undefined : `runs on ${is}, whose ${show(key)} changed`;
}

/** Binds a node's tasks again after it changed, and returns their bindings in the same order. */
function rebind(inventory: Inventory, slot: number, before: readonly Card[], bindings: readonly Binding[]): Binding[] {
  const shape = inventory.nodes.shape(slot);
  const wantedBy = ({ definition, task }: Binding): CardDemand | undefined =>
    demandOn(definition.tasks[task].demand, shape).cards.at(0);
  const remainingOf = ({ cards }: Binding): number[] =>
    cards.flatMap((number) => successorOf(before[number], before, shape.cards) ?? []).sort((a, b) => a - b);
  const bind = ({ definition, replica, task, status }: Binding, devices: Assignment): Binding => {
    const binding = new Binding(definition, replica, task, slot, devices).withStatus(status);
    inventory.bind(binding);
    return binding;
  };
  // The tasks that keep their devices go first, so that the others are given ones that are really free.
  const kept = bindings.map((binding) => {
    const { count = 0, profile } = wantedBy(binding) ?? {};
    const cards = remainingOf(binding);
    const { mig } = binding.devices;
    if (cards.length !== count || binding.cards.length !== count) return undefined;
    const keepsInstance = profile === undefined || (mig && hasRoomFor(inventory, slot, cards[0], mig));
    return keepsInstance ? bind(binding, { ...binding.devices, cards }) : undefined;
  });
  return bindings.map((binding, index) => {
    if (kept[index]) return kept[index];
    const remaining = remainingOf(binding);
    const wanted = wantedBy(binding);
    const numa = binding.devices.numa ?? domainForRunningTask(inventory, binding, remaining);
    const devices = wanted ? allocateForRunningTask(inventory.columns, wanted, slot, remaining, numa) : NO_DEVICES;
    return bind(binding, inNumaDomain(devices, numa));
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
    before.shape.cards,
    bindings.map((binding) => withoutLostDomain(shape, binding)),
  );
  return rebound.flatMap((unsettled, index) => {
    const binding = settleDomain(inventory, unsettled);
    const changes = [
      { code: "cards-changed", what: describeCardChange(before.shape, bindings[index], shape, binding) },
      { code: "numa-changed", what: describeDomainChange(before.shape, bindings[index], shape, binding) },
    ];
    return changes.flatMap(({ code, what }) =>
      what ? { code, message: `${describeTask(before.id, binding)} ${what}` } : [],
    );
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
