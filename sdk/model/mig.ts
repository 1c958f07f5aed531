// A MIG card is a row of memory slices. An instance takes a run of them from an allowed start, and never moves.
//
// The slices in use are the bits of one integer. Fixed and dynamic cards differ only in their list of places: a dynamic
// card has every profile at every allowed start, and a fixed card has only its instances.
import { BoundedCache } from "./bounded-cache.js";
import type { FixedInstance, MigProfile } from "./card-types.js";
import { FleetfitError, type Segments, show } from "./errors.js";
import { hashData } from "./hash.js";
import { LIMITS } from "./limits.js";
import { KNOWN_MODEL_NAMES, knownProfilesOf, nominalShareOf } from "./mig-profiles.js";
import { WHOLE_CARD } from "./quantity.js";
import { suggest } from "./suggest.js";
import type { GpuGroup } from "./types.js";

/** A place is where one instance could be. */
export interface MigPlace {
  readonly profile: string;
  readonly start: number;
  /** This has a bit for each slice that the instance takes. Two places exclude each other if they share a bit. */
  readonly slices: number;
  /** The instance has this many thousandths of the card. */
  readonly share: number;
  readonly id?: string | undefined;
}

export interface MigChoice {
  readonly place: MigPlace;
  /** An instance there would close this many of the card's open places. */
  readonly closes: number;
}

/** A card has one set of media engines, which a `+me` profile takes. They count as one more slice, after the others. */
const MEDIA_ENGINES = 1 << LIMITS.migSlices;
export const ALL_SLICES = 2 * MEDIA_ENGINES - 1;

export class MigLayout {
  readonly places: readonly MigPlace[];
  readonly isFixed: boolean;
  readonly profiles: readonly string[];
  /** The nominal shares of instances that fit together never add up to more than this. */
  readonly nominalShares: number;
  readonly hash: number;
  private readonly choices = new BoundedCache<number, readonly MigChoice[]>({ limit: 4096 });

  constructor(places: readonly MigPlace[], isFixed: boolean) {
    this.places = places;
    this.isFixed = isFixed;
    this.profiles = [...new Set(places.map(({ profile }) => profile))];
    this.nominalShares = mostNominalShares(places);
    this.hash = hashData([places, isFixed]);
  }

  placeOf(profile: string, start: number): MigPlace | undefined {
    return this.places.find((place) => place.start === start && place.profile === profile);
  }

  /** Returns the open places for a profile, when `taken` has the slices in use. The one that leaves most open is first. */
  choicesFor(profile: string, taken: number): readonly MigChoice[] {
    const key = (this.profiles.indexOf(profile) + 1) * 2 * MEDIA_ENGINES + taken;
    return this.choices.get(key) ?? this.choices.set(key, this.rank(profile, taken));
  }

  private rank(profile: string, taken: number): MigChoice[] {
    const open = this.places.filter(({ slices }) => (slices & taken) === 0);
    return open
      .filter((place) => place.profile === profile)
      .map((place) => ({ place, closes: open.filter(({ slices }) => (slices & place.slices) !== 0).length }))
      .sort((a, b) => a.closes - b.closes || a.place.start - b.place.start);
  }
}

/** This is weighted interval scheduling: `most[slice]` is the best sum among the places from that slice on. */
function mostNominalShares(places: readonly MigPlace[]): number {
  const most = new Array<number>(LIMITS.migSlices + 1).fill(0);
  for (const { profile, start, slices } of places.toSorted((a, b) => b.start - a.start)) {
    const end = 32 - Math.clz32(slices & ~MEDIA_ENGINES);
    most.fill(Math.max(most[start], nominalShareOf(profile) + most[end]), 0, start + 1);
  }
  return most[0];
}

function refuse(problem: string, ...segments: Segments): never {
  throw new FleetfitError("invalid-value", problem, { segments });
}

/** Says why a card has no place for a profile at a start. */
export function missingPlaceProblem({ places, profiles }: MigLayout, profile: string, start?: number): string {
  const starts = places.filter((place) => place.profile === profile).map((place) => place.start);
  if (starts.length === 0) return `the card has no profile ${show(profile)}; ${suggest(profile, profiles)}`;
  return `${show(profile)} cannot start at ${start} on this card; use ${starts.join(", ")}`;
}

const dynamicLayouts = new BoundedCache<readonly MigProfile[], MigLayout>({ limit: 64 });

function dynamicLayout(profiles: readonly MigProfile[]): MigLayout {
  return dynamicLayouts.getOrCompute(profiles, () => {
    const length = Math.max(...profiles.flatMap(({ size, starts }) => starts.map((start) => start + size)));
    const places = profiles.flatMap(({ name, size, starts }) =>
      [...new Set(starts)].map((start) => ({
        profile: name,
        start,
        slices: (((1 << size) - 1) << start) | (name.includes("+me") ? MEDIA_ENGINES : 0),
        share: Math.floor((WHOLE_CARD * size) / length),
      })),
    );
    return new MigLayout(places, false);
  });
}

/** Picks one of each instance's options so that none overlap, by backtracking. */
function arrange(options: readonly (readonly MigPlace[])[]): MigPlace[] | undefined {
  const deadEnds = new Set<number>();
  const from = (index: number, taken: number): MigPlace[] | undefined => {
    if (index === options.length) return [];
    // The first few instances always take the same number of slices, so `taken` also tells the index.
    if (deadEnds.has(taken)) return undefined;
    for (const place of options[index]) {
      const rest = (place.slices & taken) === 0 && from(index + 1, taken | place.slices);
      if (rest) return [place, ...rest];
    }
    deadEnds.add(taken);
    return undefined;
  };
  return from(0, 0);
}

function fixedLayout(instances: readonly FixedInstance[], allowed: MigLayout, at: Segments): MigLayout {
  const options = instances.map(({ profile, start }, index) => {
    const places = allowed.places.filter(
      (place) => place.profile === profile && place.start === (start ?? place.start),
    );
    return places.length > 0 ? places : refuse(missingPlaceProblem(allowed, profile, start), ...at, index);
  });
  const places = arrange(options)?.map((place, index) => ({ ...place, id: instances[index].id }));
  if (places) return new MigLayout(places, true);
  const index = options.findIndex((_, last) => !arrange(options.slice(0, last + 1)));
  const problem = `${show(instances[index].profile)} overlaps the instances before it at every start that it may have`;
  throw new FleetfitError("contradiction", `${problem}; remove one`, { segments: [...at, index] });
}

/** Fixed instances exist already, so they need no starts. Where those are unknown, their positions stand in. */
function listedLayout(instances: readonly FixedInstance[], at: Segments): MigLayout {
  const places = instances.map(({ profile, id }, start) => {
    if (!/^[1-7]g\.\d+gb/.test(profile)) refuse(`${show(profile)} is no profile, such as 1g.10gb`, ...at, start);
    return { profile, start, slices: 1 << start, share: nominalShareOf(profile), id };
  });
  return new MigLayout(places, true);
}

export function migLayoutOf(group: GpuGroup, memory: number | undefined, at: Segments): MigLayout | undefined {
  const { mig, model = "", migProfiles } = group;
  if (mig === undefined) return undefined;
  const profiles = migProfiles ?? knownProfilesOf(model, memory);
  const instances =
    mig === "dynamic" ? undefined : mig.map((each) => (typeof each === "string" ? { profile: each } : each));
  if (profiles) {
    const allowed = dynamicLayout(profiles);
    return instances ? fixedLayout(instances, allowed, [...at, "mig"]) : allowed;
  }
  if (instances?.every(({ start }: FixedInstance) => start === undefined))
    return listedLayout(instances, [...at, "mig"]);
  const card = model ? `the model ${show(model)}` : "a card without a model";
  const advice = `list them under migProfiles, or name one of ${KNOWN_MODEL_NAMES.join(", ")}`;
  return refuse(`the MIG starts of ${card} are not known; ${advice}`, ...at, "mig");
}
