// Fills a tier with the types that it selects from the price lists.
import { own } from "../../model/dictionary.js";
import { show } from "../../model/errors.js";
import { groupBy } from "../../model/group-by.js";
import { compileSelector, matches, passes, resourceOfKey, type Test } from "../../model/selector.js";
import { textLabels } from "../../model/shape.js";
import type { Hardware, InstanceType, Pool, Selector, Tier } from "../../model/types.js";
import { HOSTNAME, WELL_KNOWN } from "../../model/well-known-labels.js";
import { compact } from "../compact.js";
import { notice, unchecked, type Warnings } from "../kubernetes/warnings.js";
import { isTuned, type Machine } from "./allocatable.js";
import { type Buyer, hardwareOf, sampleOf } from "./candidate.js";
import { isZoneId, type Market, type PriceBook } from "./price-book.js";
import { type RentedNode, TYPE_LABELS, ZONE_ID } from "./rented.js";
import { DERIVED_TRAITS, providerOf, traitOfLabel, traitsOf } from "./type-names.js";

interface Item {
  machine: Machine;
  traits: Record<string, string>;
}

const GUESSED_PODS = unchecked(
  "guessed-pods",
  "the price list does not say how many pods a new node takes, so that is guessed from its size; add the output of `aws ec2 describe-instance-types` as another list",
  "pool",
);
export const UNKNOWN_ZONE = unchecked(
  "unknown-zone",
  `the price list has a price for each zone, but the zone or its ${ZONE_ID} is not known, so a node counts at the lowest and a new one at the highest`,
  "object",
);

const OURS = new Map([...WELL_KNOWN].map(([ours, theirs]) => [theirs, ours]));

/** Returns the value that a selector's key reads on a type that is bought in this market. */
function readKey(given: string, { machine, traits }: Item, market: Market, tier: Tier): string | undefined {
  const key = OURS.get(given) ?? traitOfLabel(given) ?? given;
  const resource = resourceOfKey(key);
  if (resource !== undefined)
    return resource === "cpu" || resource === "memory" ? String(machine[resource]) : undefined;
  if (key === "instanceType" || TYPE_LABELS.includes(key)) return machine.instanceType;
  if (key === "zone" || key === "region" || key === "launchMode") return market[key];
  return key === ZONE_ID ? market.zoneId : (own(traits, key) ?? own(textLabels(tier.labels), key));
}

export class Shop {
  readonly #book: PriceBook;
  readonly #nodes: readonly RentedNode[];
  readonly #region: string | undefined;
  readonly #warnings: Warnings;
  /** These are the types whose sizes the lists give. */
  readonly #items = new Map<string, Item>();
  readonly #traits = new Set(DERIVED_TRAITS);
  readonly #seen: Buyer["seen"];
  readonly #zoneIds = new Map<string | undefined, string>();
  readonly #isKubernetes: boolean;

  /** `region` is that of a tier which names none. */
  constructor(book: PriceBook, nodes: readonly RentedNode[], region: string | undefined, warnings: Warnings) {
    this.#book = book;
    this.#nodes = nodes;
    this.#region = region;
    this.#warnings = warnings;
    for (const [instanceType, { cpu, memory, ...facts }] of book.types) {
      if (!cpu || !memory) continue;
      const machine = { ...facts, instanceType, cpu, memory };
      const traits = traitsOf(instanceType, machine);
      this.#items.set(instanceType, { machine, traits });
      for (const trait of Object.keys(traits)) this.#traits.add(trait);
    }
    this.#seen = groupBy(nodes, ({ instanceType }) => instanceType);
    for (const { zone, zoneId } of nodes) if (zone !== undefined && zoneId) this.#zoneIds.set(zone, zoneId);
    this.#isKubernetes = nodes.some(({ labels }) => Object.hasOwn(labels, HOSTNAME));
  }

  /** Returns the pool with the types that its tiers select, and with prices for the types that they list. */
  stock(pool: Pool): Pool {
    const reasons = new Map<string, string>();
    const tiers = pool.tiers.map((tier) => {
      if (!tier.typeSelector) return this.#priceListed(pool, tier);
      const terms = this.#knownTerms(pool, tier.typeSelector);
      const filled = this.#select(pool, tier, terms);
      if (filled.candidateInstanceTypes?.length === 0) reasons.set(tier.name, this.#whyEmpty(filled, terms));
      return filled;
    });
    if (reasons.size === pool.tiers.filter(({ typeSelector }) => typeSelector).length && reasons.size > 0) {
      // A pool's last tier is its dearest, and so the likeliest to have prices.
      const text = `no instance type meets the pool ${show(pool.name)}, so it buys nothing: ${[...reasons.values()].at(-1)}`;
      this.#warnings.add(notice("empty-pool", text, "pool"), pool.name);
    } else {
      for (const [name, reason] of reasons) {
        this.#warnings.add(notice("empty-tier", `nothing is bought where ${reason}`, "tier"), `${pool.name}/${name}`);
      }
    }
    return { ...pool, tiers };
  }

  #buyer({ members }: Pool, tier: Tier): Buyer {
    const matcher = members && compileSelector(members);
    return {
      tier,
      kubelet: tier.kubelet ?? (this.#isKubernetes && !tier.overhead ? {} : undefined),
      seen: this.#seen,
      isMember: (node) => node.tier === tier || (!!matcher && matches(matcher, (key) => own(node.labels, key))),
    };
  }

  #markets({ zones, region = this.#region, launchMode = "on-demand" }: Tier): Market[] {
    return (zones?.length ? zones : [undefined]).map((zone) => {
      return { launchMode, region, zone, zoneId: zone && isZoneId(zone) ? zone : this.#zoneIds.get(zone) };
    });
  }

  /** A provisioner knows more of a type than a list does. A test of such a label is left out, and named. */
  #knownTerms({ name }: Pool, selector: Selector): Test[][] {
    const isKnown = ({ key }: Test): boolean => {
      const trait = traitOfLabel(key);
      if (trait === undefined || trait === "instanceType" || this.#traits.has(trait)) return true;
      const text = `the price list does not give ${key}, so types are selected without it; add a column ${show(trait)}`;
      this.#warnings.add(unchecked("unknown-trait", text, "pool"), name);
      return false;
    };
    return compileSelector(selector).terms.map((tests) => tests.filter(isKnown));
  }

  /** A tier that names no zones buys in those that its selector names, or else in those of the fleet or the list. */
  #zonesFor(terms: readonly Test[][], region: string | undefined): string[] {
    const zoneTests = terms.flat().filter(({ key }) => (OURS.get(key) ?? key) === "zone");
    const named = zoneTests.flatMap((test) => test.in ?? []);
    const inFleet = this.#nodes.filter((node) => (node.region ?? region) === region).flatMap(({ zone }) => zone ?? []);
    const listed = [...(this.#book.regions.get(region ?? "") ?? [])];
    return [...new Set([named, inFleet, listed].find((zones) => zones.length > 0))].sort();
  }

  #select(pool: Pool, given: Tier, terms: readonly Test[][]): Tier {
    const { region = this.#region, zones = this.#zonesFor(terms, region) } = given;
    const tier = { ...given, ...compact({ region, zones }) };
    const buyer = this.#buyer(pool, given);
    const markets = this.#markets(tier);
    const candidateInstanceTypes: InstanceType[] = [];
    for (const [instanceType, item] of this.#items) {
      const isSelected = (market: Market): boolean =>
        terms.some((tests) => tests.every((test) => passes(test, readKey(test.key, item, market, tier))));
      const cost = this.#costIn(pool, instanceType, markets.filter(isSelected), markets.length);
      if (cost) candidateInstanceTypes.push({ instanceType, ...cost, ...this.#hardware(pool, item, buyer) });
    }
    return { ...tier, candidateInstanceTypes };
  }

  /** What a listed type states itself is kept. */
  #priceListed(pool: Pool, tier: Tier): Tier {
    if (!tier.candidateInstanceTypes) return tier;
    const markets = this.#markets(tier);
    const buyer = this.#buyer(pool, tier);
    const candidateInstanceTypes = tier.candidateInstanceTypes.map((type) => {
      const isPriced = type.costPerHour !== undefined || type.costByZone !== undefined;
      const cost = isPriced ? {} : this.#costIn(pool, type.instanceType, markets, markets.length);
      if (!cost) {
        const cause = unchecked(
          "unpriced-type",
          "the price list has no price for a listed type, so it counts as free",
          "type",
        );
        this.#warnings.add(cause, type.instanceType);
      }
      const item = type.resources ? undefined : this.#items.get(type.instanceType);
      return { ...(item && this.#hardware(pool, item, buyer)), ...type, ...cost };
    });
    return { ...tier, candidateInstanceTypes };
  }

  #hardware(pool: Pool, { machine, traits }: Item, buyer: Buyer): Hardware {
    const { kubelet } = buyer;
    const isEks = kubelet && (kubelet.provider ?? providerOf(machine.instanceType)) === "eks";
    const isStated = isEks && !isTuned(kubelet) && sampleOf(machine.instanceType, buyer) !== undefined;
    if (isEks && machine.maxPods === undefined && !isStated) this.#warnings.add(GUESSED_PODS, pool.name);
    return hardwareOf(machine, traits, buyer);
  }

  /** Returns undefined if the type is sold in none of the markets. The tier has `zoneCount` of them in all. */
  #costIn(
    pool: Pool,
    type: string,
    markets: readonly Market[],
    zoneCount: number,
  ): Pick<InstanceType, "costPerHour" | "costByZone"> | undefined {
    const prices = markets.flatMap((market): [string, number][] => {
      const range = this.#book.priceOf(type, market);
      if (range && range.low < range.high) this.#warnings.add(UNKNOWN_ZONE, pool.name);
      return range ? [[market.zone ?? "", range.high]] : [];
    });
    if (prices.length === 0) return undefined;
    const costPerHour = Math.min(...prices.map(([, price]) => price));
    const isUniform = prices.length === zoneCount && prices.every(([, price]) => price === costPerHour);
    return isUniform ? { costPerHour } : { costPerHour, costByZone: Object.fromEntries(prices) };
  }

  /** Names the requirement that the last of the types fail, or else what the list lacks. */
  #whyEmpty(tier: Tier, [tests]: readonly Test[][]): string {
    const markets = this.#markets(tier);
    const [{ launchMode, region }] = markets;
    if (!tests) return "its requirements contradict each other";
    if (this.#items.size === 0) return "the price list gives no type's cpu and memory";
    if (!this.#book.launchModes.has(launchMode)) return `the price list has no ${launchMode} prices`;
    let left = [...this.#items.values()];
    for (const test of tests) {
      const passing = left.filter((item) =>
        markets.some((market) => passes(test, readKey(test.key, item, market, tier))),
      );
      const which = left.length === this.#items.size ? "in the list" : "that other requirements leave";
      if (passing.length === 0)
        return `of the ${left.length} types ${which}, none passes the requirement on ${test.key}`;
      left = passing;
    }
    return `the types that are selected have no ${launchMode} price${region ? ` in ${region}` : ""} in these zones`;
  }
}
