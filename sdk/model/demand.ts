// What a task takes from a node, in exact units.

import { CAPABILITIES } from "./capabilities.js";
import { compareText } from "./dictionary.js";
import { nominalShareOf } from "./mig-profiles.js";
import { scaleOf, toUnits, WHOLE_CARD } from "./quantity.js";
import { compileSelector, type Matcher } from "./selector.js";
import type { GpuRequest, Needs, Resources, Workload } from "./types.js";

export interface Amount {
  readonly resource: string;
  /** An amount of zero always fits, but its resource still counts in the score. */
  readonly units: number;
  /** An optional amount counts only on nodes that list the resource. */
  readonly optional: boolean;
}

export interface CardDemand {
  readonly count: number;
  /** The share is in thousandths of each card. `WHOLE_CARD` asks for the card alone. A profile has its nominal share. */
  readonly share: number;
  readonly models: readonly string[] | undefined;
  readonly amounts: readonly Amount[];
  readonly require: Matcher | undefined;
  readonly together: string | undefined;
  readonly profile: string | undefined;
}

export interface Demand {
  /** Demands that are equal by value have the same key. */
  readonly key: string;
  /** The amounts are in the order of the score: cpu, memory, and then the rest by name. */
  readonly amounts: readonly Amount[];
  /** There is one entry for each task that wants cards. */
  readonly cards: readonly CardDemand[];
  /**
   * On a node that has cards, the capability `norsk.io/nvidia-gpu` takes a whole one, unless its task asks for cards
   * itself. If that adds cards, this is the demand on such a node. `key` leaves it out, as a fleet's `basis` requires.
   */
  readonly onCards: Demand | undefined;
  /** If this is set, these of the amounts, and all the cards, must come from one NUMA domain. */
  readonly aligned: readonly Amount[] | undefined;
}

/** The resources that come before the cards in a score. */
export const LEADING_RESOURCES: readonly string[] = ["cpu", "memory"];

export function compareResources(a: string, b: string): number {
  const rank = (name: string): number => (name === "cpu" ? 0 : name === "memory" ? 1 : 2);
  return rank(a) - rank(b) || compareText(a, b);
}

function addAmounts(amounts: Amount[], resources: Resources | undefined, optional: boolean): Amount[] {
  if (!resources) return amounts;
  for (const resource of Object.keys(resources)) {
    const amount = { resource, units: toUnits(resources[resource], scaleOf(resource), "up"), optional };
    // The lists are two or three long, where inserting in order is far cheaper than `sort`.
    let index = amounts.length;
    for (; index > 0 && compareResources(amounts[index - 1].resource, resource) > 0; index--) {
      amounts[index] = amounts[index - 1];
    }
    amounts[index] = amount;
  }
  return amounts;
}

function shareOf({ share, resources, profile }: GpuRequest): number {
  if (profile !== undefined) return nominalShareOf(profile);
  if (share !== undefined) return toUnits(share, WHOLE_CARD, "down");
  return resources ? 0 : WHOLE_CARD;
}

function cardDemandOf(gpu: GpuRequest): CardDemand {
  const { count = 1, models, resources, require, together, profile } = gpu;
  return {
    count,
    share: shareOf(gpu),
    models: models?.length ? [...new Set(models)].sort() : undefined,
    amounts: addAmounts([], resources, false),
    require: require && compileSelector(require),
    together,
    profile,
  };
}

function keyOfAmounts(amounts: readonly Amount[]): string {
  let key = "";
  for (const { resource, units, optional } of amounts)
    key += `${resource.length}${optional ? "?" : ":"}${resource}${units};`;
  return key;
}

export function makeDemand(amounts: readonly Amount[], cards: readonly CardDemand[], onCards?: Demand): Demand {
  let key = keyOfAmounts(amounts);
  for (const card of cards) {
    key += `|${card.count}x${card.share}${card.models ? JSON.stringify(card.models) : " "}${keyOfAmounts(card.amounts)}`;
    // The key is part of a fleet's `basis`, so these count only where one is set.
    const choices = [card.require?.key, card.together, card.profile];
    if (choices.some((choice) => choice !== undefined)) key += JSON.stringify(choices);
  }
  return { key, amounts, cards, onCards, aligned: undefined };
}

/** Returns the demand as it is under a workload's `numa`. */
export function alignDemand(demand: Demand, numa: Workload["numa"]): Demand {
  if (!numa) return demand;
  const except = numa === "single" ? undefined : numa.except;
  const aligned = demand.amounts.filter(({ resource, units }) => units > 0 && !except?.includes(resource));
  const onCards = demand.onCards && alignDemand(demand.onCards, numa);
  return { ...demand, key: `${demand.key}@${keyOfAmounts(aligned)}`, onCards, aligned };
}

const NO_CARDS: readonly CardDemand[] = [];

export function demandOf({ resources, optionalResources, gpu, capabilities }: Needs): Demand {
  const amounts = addAmounts(addAmounts([], resources, false), optionalResources, true);
  if (gpu && gpu.count !== 0) return makeDemand(amounts, [cardDemandOf(gpu)]);
  const impliesCard = capabilities?.includes(CAPABILITIES.nvidiaGpu);
  return makeDemand(amounts, NO_CARDS, impliesCard ? makeDemand(amounts, [cardDemandOf({})]) : undefined);
}

/** Returns the demand as it applies on a node with these cards. */
export function demandOn(demand: Demand, node: { readonly cards: readonly unknown[] }): Demand {
  return demand.onCards && node.cards.length > 0 ? demand.onCards : demand;
}

/** Returns what several tasks take from one node together, in whichever of its NUMA domains. */
export function sumDemands(demands: readonly Demand[]): Demand {
  const sums = new Map<string, Amount>();
  for (const { resource, units, optional } of demands.flatMap((demand) => demand.amounts)) {
    const sum = sums.get(resource);
    sums.set(resource, { resource, units: units + (sum?.units ?? 0), optional: optional && (sum?.optional ?? true) });
  }
  const amounts = [...sums.values()].sort((a, b) => compareResources(a.resource, b.resource));
  const cards = demands.flatMap((demand) => demand.cards);
  const implied = demands.flatMap((demand) => demand.onCards?.cards ?? []);
  return makeDemand(amounts, cards, implied.length > 0 ? makeDemand(amounts, [...cards, ...implied]) : undefined);
}

export function unitsOf({ amounts }: Demand, resource: string): number {
  for (const amount of amounts) if (amount.resource === resource) return amount.units;
  return 0;
}

/** Returns the keys by which the request tells cards apart. */
export function cardKeysOf({ require, together }: CardDemand): string[] {
  const keys = require?.terms.flat().map(({ key }) => key) ?? [];
  return together === undefined ? keys : [together, ...keys];
}

/** Returns the sum of the shares of all the demand's cards. */
export function totalShare({ cards }: Demand): number {
  let total = 0;
  for (const { count, share } of cards) total += count * share;
  return total;
}

/** Demands that take the same have the same key here: naming a resource with 0 is like not naming it. */
export function takenKey({ amounts, cards }: Demand): string {
  return makeDemand(
    amounts.filter(({ units }) => units > 0),
    cards,
  ).key;
}
