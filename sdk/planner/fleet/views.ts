// Converts a fleet's state into the forms that users read and save.

import { assignmentFields } from "../../inventory/assignment.js";
import { type Binding, compareBindings } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import { compareText, mapValues, own, put } from "../../model/dictionary.js";
import type { MigLayout, MigPlace } from "../../model/mig.js";
import { fromUnits, WHOLE_CARD } from "../../model/quantity.js";
import type { CardView, NodeView, NumaView } from "../../model/results.js";
import type { Sizes } from "../../model/sizes.js";
import type { Location, NodeSpec, RunningWorkload, SavedFleet } from "../../model/types.js";

/**
 * Returns a node's free amounts in exact units, without building a column. They are negative if it is overcommitted.
 */
export function freeUnits({ nodes }: Inventory, slot: number): Sizes {
  const { sizes } = nodes.shape(slot);
  const free = { ...sizes };
  for (let binding = nodes.firstBinding(slot); binding; binding = binding.next) {
    for (const { resource, units, optional } of binding.demand.amounts) {
      if (units > 0 && (!optional || Object.hasOwn(sizes, resource)))
        put(free, resource, (own(free, resource) ?? 0) - units);
    }
  }
  return free;
}

function instanceViews({ places, isFixed }: MigLayout, tasks: readonly Binding[]): CardView["mig"] {
  const isUsed = ({ profile, start }: MigPlace): boolean =>
    tasks.some(({ devices: { mig } }) => mig?.start === start && mig.profile === profile);
  return places
    .filter((place) => isFixed || isUsed(place))
    .sort((a, b) => a.start - b.start)
    .map((place) => ({
      profile: place.profile,
      start: place.start,
      ...(place.id !== undefined && { id: place.id }),
      used: isUsed(place),
    }));
}

function cardViews(inventory: Inventory, slot: number): CardView[] {
  return inventory.nodes.shape(slot).cards.map((record) => {
    const { number, id, model, sizes, numa, labels, cordoned, mig } = record;
    const { cards } = inventory.columns;
    const card = cards.firstOf(slot) + number;
    const tasks = cards.useOf(card)?.tasks;
    return {
      ...(id !== undefined && { id }),
      ...(model !== undefined && { model }),
      ...(numa !== undefined && { numa }),
      ...(Object.keys(labels).length > 0 && { labels: { ...labels } }),
      ...(cordoned && { state: "cordoned" as const }),
      ...(mig && { mig: instanceViews(mig, tasks ?? []) }),
      share: cordoned ? 0 : cards.unusedShareOf(card) / WHOLE_CARD,
      resources: mapValues(sizes, fromUnits),
      free: mapValues(sizes, (_, name) => fromUnits(cards.resource(name).freeAt(card), name)),
    };
  });
}

export function numaViews({ nodes, columns }: Inventory, slot: number): NumaView[] {
  const { numa } = columns;
  return nodes.shape(slot).numa.map((sizes, domain) => ({
    resources: mapValues(sizes, fromUnits),
    free: mapValues(sizes, (_, name) => fromUnits(numa.freeAt(numa.resource(name), slot, domain), name)),
  }));
}

export function nodeView(inventory: Inventory, slot: number): NodeView {
  const { id, shape, labels } = inventory.nodes.record(slot);
  return {
    id,
    pool: shape.tier.pool,
    tier: shape.tier.name,
    labels: { ...shape.tier.labels, ...labels },
    state: shape.state,
    resources: mapValues(shape.sizes, fromUnits),
    free: mapValues(freeUnits(inventory, slot), fromUnits),
    ...(shape.numa.length > 0 && { numa: numaViews(inventory, slot) }),
    gpus: cardViews(inventory, slot),
    replicas: inventory.nodes
      .bindings(slot)
      .sort(compareBindings)
      .map(({ definition, replica, taskName, devices }) => ({
        workload: definition.id,
        replica,
        task: taskName,
        ...assignmentFields(devices),
      })),
  };
}

/** Results share no objects with the fleet, so users may change them freely. */
function copyOf<T>(data: T): T {
  return JSON.parse(JSON.stringify(data));
}

export function runningView({ nodes }: Inventory, active: ActiveWorkload): RunningWorkload {
  const { spec, tasks } = active.definition;
  const locate = ({ slot, devices, replica, taskName, status }: Binding, position: number): Location => {
    const { gpus, ...others } = assignmentFields(devices);
    return {
      node: nodes.ids[slot],
      ...(gpus.length > 0 && { gpus }),
      ...others,
      ...((tasks.length > 1 || replica !== position) && { replica }),
      ...(tasks.length > 1 && { task: taskName }),
      ...status,
    };
  };
  return { ...copyOf(spec), id: active.definition.id, at: active.bindings().map(locate) };
}

export function nodeSpecOf({ nodes }: Inventory, slot: number): NodeSpec {
  const { id, shape, labels } = nodes.record(slot);
  return { id, ...copyOf(shape.spec), ...(Object.keys(labels).length > 0 && { labels: { ...labels } }) };
}

/** Running workloads are in order of id, so that equal fleets give equal documents. */
export function documentOf(inventory: Inventory): SavedFleet {
  const nodes: NodeSpec[] = [];
  inventory.forEachNode((slot) => nodes.push(nodeSpecOf(inventory, slot)));
  const running = [...inventory.running.workloads.values()]
    .sort((a, b) => compareText(a.definition.id, b.definition.id))
    .map((active) => runningView(inventory, active));
  const { specs, budgets, quotas, daemons } = inventory.catalog;
  return {
    version: 1,
    nodes,
    pools: copyOf(specs),
    running,
    ...(budgets.length > 0 && { budgets: copyOf(budgets) }),
    ...(quotas.length > 0 && { quotas: copyOf(quotas) }),
    ...(daemons.length > 0 && { daemons: daemons.map(({ spec }) => copyOf(spec)) }),
  };
}
