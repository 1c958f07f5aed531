// A shape is all of a node but its id and labels, in exact units. Nodes that are alike share one shape.

import { type Card, cardsOf, hashCards } from "./card.js";
import { type CardTopology, cardTopologyOf } from "./card-topology.js";
import type { Catalog, TierEntry } from "./catalog.js";
import { checkHardware } from "./consistency.js";
import { mapValues, own, put } from "./dictionary.js";
import type { Segments } from "./errors.js";
import { hashData } from "./hash.js";
import { Interner } from "./interner.js";
import { numaDomainsOf, trimNumaDomains } from "./numa.js";
import { scaleOf, toQuantity, toUnits } from "./quantity.js";
import { type Sizes, sizesOf } from "./sizes.js";
import type { Labels, NodeChange, NodeState, TaintEffect } from "./types.js";

export type TextLabels = Readonly<Record<string, string>>;
export type ShapeSpec = Omit<NodeChange, "labels">;

export interface ShapeTaint {
  readonly key: string;
  readonly value: string;
  readonly effect: TaintEffect;
}

export interface Shape {
  readonly spec: ShapeSpec;
  readonly sizes: Sizes;
  /** These are the sizes of its NUMA domains. */
  readonly numa: readonly Sizes[];
  /** A pool's limits count these sizes, from which nothing has been kept back. */
  readonly capacity: Sizes;
  readonly cards: readonly Card[];
  readonly cardTopology: CardTopology | undefined;
  readonly capabilities: readonly string[];
  readonly taints: readonly ShapeTaint[];
  readonly tier: TierEntry;
  readonly state: NodeState;
  /** This is true only while a plan that will remove the node is being made or applied. */
  readonly isLeaving: boolean;
  readonly hotSpare: boolean;
  /** The cost is 0 for a node that has no price. */
  readonly costPerHour: number;
  readonly isPriced: boolean;
  readonly hash: number;
}

export interface NodeRecord {
  readonly id: string;
  readonly shape: Shape;
  /** These are the node's own labels, without those that its tier or id imply. */
  readonly labels: TextLabels;
}

const NONE: readonly never[] = [];
const NO_KEYS: Readonly<Record<string, never>> = {};

export function textLabels(labels: Labels | undefined): TextLabels {
  if (!labels) return NO_KEYS;
  return Object.values(labels).every((value) => typeof value === "string")
    ? (labels as TextLabels)
    : mapValues(labels, String);
}

interface CardSet {
  readonly cards: readonly Card[];
  readonly topology: CardTopology | undefined;
  readonly hash: number;
}

/** Nodes that differ in a few bytes of memory still have the same cards. Sharing them keeps them in the CPU's cache. */
const cardSets = new Interner<CardSet>(1024);

function cardSetOf({ gpus, gpuLinks }: ShapeSpec, at: Segments): CardSet {
  return cardSets.get([gpus, gpuLinks], () => {
    const cards = cardsOf(gpus, at);
    return { cards, topology: cardTopologyOf(cards, gpuLinks), hash: hashCards(cards, gpuLinks) };
  });
}

export function shapeOf(spec: ShapeSpec, catalog: Catalog, at: Segments): Shape {
  checkHardware(spec, at);
  const tier = catalog.tierOf(spec, at);
  const { state = "ready", hotSpare = false, instanceType } = spec;
  const type = tier.types.get(instanceType);
  const price = spec.costPerHour ?? type?.costPerHour;
  const costPerHour = price ?? 0;
  const sizes = sizesOf(spec.resources);
  const numa = numaDomainsOf(spec.numa);
  const whole = spec.capacity ?? type?.capacity ?? (tier.spec.overhead && type?.resources);
  const { cards, topology: cardTopology, hash: cardsHash } = cardSetOf(spec, at);
  const capabilities = spec.capabilities ? [...new Set(spec.capabilities)].sort() : NONE;
  const taints =
    spec.taints?.map(({ key, value = "", effect = "NoSchedule" }) => ({ key, value: String(value), effect })) ?? NONE;
  const hash = hashData([
    sizes,
    cardsHash,
    capabilities,
    taints,
    tier.index,
    state,
    hotSpare,
    costPerHour,
    instanceType,
    ...(spec.doNotDisrupt ? ["doNotDisrupt"] : []),
    ...numa,
    ...(spec.capacity ? [sizesOf(spec.capacity)] : []),
    ...(spec.volumeLimits ? [{ volumeLimits: spec.volumeLimits }] : NONE),
  ]);
  return {
    spec,
    sizes,
    numa,
    capacity: whole ? { ...sizes, ...sizesOf(whole) } : sizes,
    cards,
    cardTopology,
    capabilities,
    taints,
    tier,
    state,
    isLeaving: false,
    hotSpare,
    costPerHour,
    isPriced: price !== undefined,
    hash,
  };
}

/** An offering is a node that an elastic tier could provision. */
export interface Offering extends NodeRecord {
  readonly instanceType: string;
  /** This is the position of its type in the tier's list. */
  readonly typeIndex: number;
  readonly zone: string | undefined;
}

/** Returns every combination of tier, instance type and zone, in listed order. */
export function offeringsOf(catalog: Catalog): Offering[] {
  const offerings: Offering[] = [];
  for (const tier of catalog.tiers.filter(({ elastic }) => elastic)) {
    const { overhead = NO_KEYS, zones, taints, candidateInstanceTypes = NONE } = tier.spec;
    candidateInstanceTypes.forEach(({ labels: typeLabels, costByZone, ...type }, typeIndex) => {
      const resources = mapValues(sizesOf(type.resources), (size, name) =>
        toQuantity(Math.max(0, size - toUnits(own(overhead, name) ?? 0, scaleOf(name), "up")), name),
      );
      const domains = type.numa && { numa: trimNumaDomains(type.numa, resources) };
      const spec: ShapeSpec = { ...type, resources, ...domains, pool: tier.pool, tier: tier.name };
      if (taints) spec.taints = [...taints, ...(type.taints ?? NONE)];
      const usual = shapeOf(spec, catalog, []);
      for (const zone of zones?.length ? zones : [undefined]) {
        const costPerHour = costByZone && zone !== undefined ? own(costByZone, zone) : type.costPerHour;
        if (costByZone && zone !== undefined && costPerHour === undefined) continue;
        const shape = costPerHour === type.costPerHour ? usual : shapeOf({ ...spec, costPerHour }, catalog, []);
        const labels = mapValues(typeLabels ?? NO_KEYS, String);
        if (zone !== undefined) put(labels, "zone", zone);
        // The NUL keeps these ids apart from any that a person gives a node.
        const id = `\0offer ${offerings.length}`;
        offerings.push({ id, shape, labels, instanceType: type.instanceType, typeIndex, zone: own(labels, "zone") });
      }
    });
  }
  return offerings;
}
