// Adding, changing and removing nodes.
import { Binding, compareBindings } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { duplicateError } from "../model/consistency.js";
import { own } from "../model/dictionary.js";
import { show, type Warning } from "../model/errors.js";
import { Interner } from "../model/interner.js";
import { checkLimit, LIMITS } from "../model/limits.js";
import type { ReplicaRef } from "../model/results.js";
import { nodeSchema, SHAPE_FIELDS } from "../model/schemas.js";
import { type Shape, shapeOf, type TextLabels, textLabels } from "../model/shape.js";
import type { Labels, LabelValue, NodeChange, NodeSpec } from "../model/types.js";
import { parse } from "../model/validate.js";
import { cardsToHold } from "./held-cards.js";

const MAX_SHAPES = 16_384;

const MAX_SHARED_VALUES = 4096;

/** Turns checked labels into text, in place. A parser makes a string for each mention of a value; this keeps one. */
function labelSharer(): (labels: Labels | undefined, id: string) => TextLabels {
  const values = new Map<LabelValue, string>();
  return (labels, id) => {
    if (!labels) return textLabels(labels);
    const text = labels as Record<string, LabelValue>;
    for (const key in text) {
      const value = text[key];
      let shared = value === id ? id : values.get(value);
      if (shared === undefined) {
        if (values.size >= MAX_SHARED_VALUES) values.clear();
        shared = String(value);
        values.set(value, shared);
      }
      text[key] = shared;
    }
    return text as TextLabels;
  };
}

/** Checks each node as it comes to it: checked copies of a million at once would keep the collector busy. */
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
  const shapes = new Interner<Shape>(MAX_SHAPES);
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

/** `change` must be well-formed. What runs on the node stays, on other cards if its own are gone. */
export function updateNode(inventory: Inventory, slot: number, { labels, ...change }: NodeChange): void {
  const before = inventory.nodes.record(slot);
  // A tier belongs to its pool, so a node that changes pool gets that pool's default tier.
  const { tier: _, ...untiered } = before.shape.spec;
  const kept = change.pool === undefined || change.pool === before.shape.tier.pool ? before.shape.spec : untiered;
  const shape = shapeOf({ ...kept, ...change }, inventory.catalog, []);
  const bindings = inventory.nodes.bindings(slot).sort(compareBindings);
  for (const binding of bindings) inventory.unbind(binding);
  inventory.removeNode(slot);
  inventory.addNode({ id: before.id, shape, labels: labels ? textLabels(labels) : before.labels }, slot);
  const keepsCards = ({ cards, demand }: Binding): boolean =>
    cards.length === (demand.cards.at(0)?.count ?? 0) && cards.every((card) => card < shape.cards.length);
  for (const binding of bindings) if (keepsCards(binding)) inventory.bind(binding);
  for (const { definition, replica, task, demand, cards } of bindings.filter((binding) => !keepsCards(binding))) {
    const remaining = cards.filter((card) => card < shape.cards.length);
    inventory.bind(new Binding(definition, replica, task, slot, cardsToHold(inventory, demand, slot, remaining)));
  }
}

/** Stops all of a workload's replicas, or one. True if any was running. */
export function release(inventory: Inventory, id: string, replica?: number): boolean {
  const active = inventory.running.get(id);
  const bindings = (replica === undefined ? active?.bindings() : active?.bindingsOf(replica)) ?? [];
  for (const binding of bindings) inventory.unbind(binding);
  return bindings.length > 0;
}

/** A replica with any task on the node is lost whole. */
export function removeNode(inventory: Inventory, slot: number): ReplicaRef[] {
  const lost = inventory.nodes
    .bindings(slot)
    .sort(compareBindings)
    .map(({ definition, replica }) => ({ workload: definition.id, replica }))
    .filter(({ workload, replica }) => release(inventory, workload, replica));
  inventory.removeNode(slot);
  return lost;
}
