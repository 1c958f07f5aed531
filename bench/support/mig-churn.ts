// Requests for MIG instances that come and go, and the usual way to place them, for an A100 80GB.
import { seededRandom } from "../../sdk/model/hash.js";
import { knownProfilesOf } from "../../sdk/model/mig-profiles.js";

const PROFILES = new Map(knownProfilesOf("A100 80GB", undefined)?.map((profile) => [profile.name, profile]));
const SLICES = 8;

export interface Arrival {
  readonly profile: string;
  /** The requests at these positions end just before this one comes, if they were accepted. */
  readonly departures: number[];
}

/** Draws requests by the mix's weights. Their lifetimes are exponential, and would keep `cards` cards full on average. */
export function arrivalsOf(mix: Readonly<Record<string, number>>, cards: number, count: number): Arrival[] {
  const random = seededRandom(1);
  const urn = Object.entries(mix).flatMap(([profile, weight]) => Array<string>(weight).fill(profile));
  const meanSize = urn.reduce((sum, profile) => sum + (PROFILES.get(profile)?.size ?? 0), 0) / urn.length;
  const arrivals = Array.from(
    { length: count },
    (): Arrival => ({ profile: urn[Math.floor(random() * urn.length)], departures: [] }),
  );
  for (const index of arrivals.keys()) {
    const lifetime = (-Math.log(1 - random()) * cards * SLICES) / meanSize;
    arrivals[index + 1 + Math.floor(lifetime)]?.departures.push(index);
  }
  return arrivals;
}

/** Each request takes the lowest free start of the first card that has one. */
export function acceptedByLowestStart(arrivals: readonly Arrival[], cards: number): number {
  const used = Array<number>(cards).fill(0);
  const held = new Map<number, { card: number; slices: number }>();
  for (const [index, { profile, departures }] of arrivals.entries()) {
    for (const { card, slices } of departures.flatMap((earlier) => held.get(earlier) ?? [])) used[card] &= ~slices;
    const { size = 0, starts = [] } = PROFILES.get(profile) ?? {};
    const place = used
      .flatMap((_, card) => starts.map((start) => ({ card, slices: ((1 << size) - 1) << start })))
      .find(({ card, slices }) => (used[card] & slices) === 0);
    if (!place) continue;
    used[place.card] |= place.slices;
    held.set(index, place);
  }
  return held.size;
}
