// The price lists of one run, joined by instance type.
import { FleetfitError, show, type WarningHandler } from "../../model/errors.js";
import { suggest } from "../../model/suggest.js";
import type { LaunchMode } from "../../model/types.js";
import { Source } from "../source.js";
import { findHeader } from "../table/grid.js";
import { isPriceTitle } from "./columns.js";
import type { Listing, PriceList, TypeFacts } from "./listing.js";
import { readPriceDocuments } from "./read-json.js";
import { readPriceTable } from "./read-table.js";

export interface PriceFile {
  text: string;
  /** Messages call the file by this name. */
  name?: string;
}

/** A zone has the name that nodes know it by, and on AWS also an id. */
export interface Market {
  launchMode: LaunchMode;
  region?: string;
  zone?: string;
  zoneId?: string;
}

/** The two differ where the list has a price for each zone, and it is not known which of them is meant. */
export interface PriceRange {
  low: number;
  high: number;
}

export const isZoneId = (zone: string): boolean => /^[a-z]+\d+(?:-[a-z]+\d+)*-az\d+$/.test(zone);

/** A price with no region or no zone is kept under this name, and holds wherever there is no other. */
const ANYWHERE = "";

const keyOf = (type: string, launchMode: LaunchMode, region = ANYWHERE): string => `${type}\0${launchMode}\0${region}`;

function readList(source: Source): PriceList {
  if (!/\S/.test(source.text)) throw new FleetfitError("syntax", "the price list is empty");
  source.checkText();
  const header = findHeader(source.text, isPriceTitle);
  const list = header ? readPriceTable(source, header) : readPriceDocuments(source);
  if (list.listings.length === 0) throw new FleetfitError("missing-key", "the price list has no instance types");
  return list;
}

export class PriceBook {
  readonly types = new Map<string, TypeFacts>();
  /** These are the regions that have prices, each with its zones. */
  readonly regions = new Map<string, Set<string>>();
  readonly launchModes = new Set<LaunchMode>();
  readonly #byZone = new Map<string, Map<string, number>>();
  #currency: string | undefined;

  /** A later file adds to what the earlier ones say of a type, and overrides it. With `region`, others are left out. */
  constructor(files: readonly PriceFile[], region: string | undefined, onWarning: WarningHandler | undefined) {
    const passedOver = new Set<string>();
    for (const { text, name } of files) {
      const source = new Source(text, name, { onWarning });
      source.attempt({}, () => {
        const { listings, currency } = readList(source);
        this.#checkCurrency(currency);
        const inFile = new Map<string, number>();
        for (const listing of listings) {
          if (region !== undefined && (listing.region ?? region) !== region) passedOver.add(listing.region as string);
          else this.#add(listing, inFile);
        }
      });
    }
    if (region === undefined || passedOver.size === 0 || this.regions.has(region)) return;
    const problem = `the price list has no region ${show(region)}; ${suggest(region, [...passedOver])}`;
    throw new FleetfitError("invalid-value", problem);
  }

  /** Returns undefined where the type is not sold. */
  priceOf(type: string, { launchMode, region, zone, zoneId }: Market): PriceRange | undefined {
    const byZone = this.#byZone.get(keyOf(type, launchMode, region)) ?? this.#byZone.get(keyOf(type, launchMode));
    if (!byZone) return undefined;
    const exact = byZone.get(zone ?? ANYWHERE) ?? byZone.get(zoneId ?? ANYWHERE) ?? byZone.get(ANYWHERE);
    if (exact !== undefined) return { low: exact, high: exact };
    // Each AWS account has its own names for the zones, so a name cannot be looked up among ids.
    const isTold = [...byZone.keys()].some(isZoneId) ? zoneId !== undefined : zone !== undefined;
    if (isTold) return undefined;
    const prices = [...byZone.values()];
    return { low: prices.reduce((a, b) => Math.min(a, b)), high: prices.reduce((a, b) => Math.max(a, b)) };
  }

  #checkCurrency(currency: string | undefined): void {
    this.#currency ??= currency;
    if (currency === undefined || currency === this.#currency) return;
    const problem = `the lists mix currencies: ${this.#currency} and ${currency}`;
    throw new FleetfitError("contradiction", `${problem}; choose one currency, and give only the lists that have it`);
  }

  #add({ instanceType, region, zone, facts, prices, line }: Listing, inFile: Map<string, number>): void {
    const known = this.types.get(instanceType) ?? {};
    const stated = Object.fromEntries(Object.entries(facts).filter(([, value]) => value !== undefined));
    this.types.set(instanceType, { ...known, ...stated, traits: { ...known.traits, ...facts.traits } });
    for (const { launchMode, costPerHour } of prices) {
      const key = keyOf(instanceType, launchMode, region);
      const earlier = inFile.get(`${key}\0${zone}`) ?? costPerHour;
      if (earlier !== costPerHour) {
        const problem = `${show(instanceType)} has two ${launchMode} prices, ${earlier} and ${costPerHour}`;
        const fix = 'keep one, or tell them apart in a column "region", "zone" or "capacity_type"';
        throw new FleetfitError("contradiction", `${problem}; ${fix}`, { line });
      }
      inFile.set(`${key}\0${zone}`, costPerHour);
      this.#byZone.set(key, (this.#byZone.get(key) ?? new Map()).set(zone ?? ANYWHERE, costPerHour));
      this.launchModes.add(launchMode);
      if (region === undefined) continue;
      const zones = this.regions.get(region) ?? new Set();
      this.regions.set(region, zone === undefined ? zones : zones.add(zone));
    }
  }
}
