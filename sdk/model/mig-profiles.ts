// The MIG profiles of the models that we know. Names and sizes are those of NVIDIA's MIG User Guide, and the starts are
// what `nvidia-smi mig -lgipp` prints on an A30, an A100 and an H100 80GB. The guide gives the others the same sizes.
import { hasWords } from "./card-model.js";
import type { MigProfile } from "./card-types.js";
import { WHOLE_CARD } from "./quantity.js";

/** The arguments are the gigabytes in the names: of one slice, of 1g and 2g in two slices, of four, and of all eight. */
function eightSlices(one: number, two: number, four: number, eight: number): MigProfile[] {
  const single = { size: 1, starts: [0, 1, 2, 3, 4, 5, 6] };
  return [
    { name: `1g.${one}gb`, ...single },
    { name: `1g.${one}gb+me`, ...single },
    { name: `1g.${two}gb`, size: 2, starts: [0, 2, 4, 6] },
    { name: `2g.${two}gb`, size: 2, starts: [0, 2, 4] },
    { name: `3g.${four}gb`, size: 4, starts: [0, 4] },
    { name: `4g.${four}gb`, size: 4, starts: [0] },
    { name: `7g.${eight}gb`, size: 8, starts: [0] },
  ];
}

const A30: MigProfile[] = [
  { name: "1g.6gb", size: 1, starts: [0, 1, 2, 3] },
  { name: "1g.6gb+me", size: 1, starts: [0, 1, 2, 3] },
  { name: "2g.12gb", size: 2, starts: [0, 2] },
  { name: "2g.12gb+me", size: 2, starts: [0, 2] },
  { name: "4g.24gb", size: 4, starts: [0] },
];
const OF_80GB = eightSlices(10, 20, 40, 80);

interface KnownModel {
  readonly family: string;
  readonly gigabytes: number;
  /** NVIDIA names this variant by one of these words, where it does not give the size. */
  readonly words?: readonly string[];
  readonly profiles: readonly MigProfile[];
}

const KNOWN_MODELS: readonly KnownModel[] = [
  { family: "A30", gigabytes: 24, words: ["A30"], profiles: A30 },
  { family: "A100", gigabytes: 40, profiles: eightSlices(5, 10, 20, 40) },
  { family: "A100", gigabytes: 80, profiles: OF_80GB },
  { family: "H100", gigabytes: 94, words: ["NVL"], profiles: eightSlices(12, 24, 47, 94) },
  { family: "H100", gigabytes: 80, words: ["H100"], profiles: OF_80GB },
  { family: "H200", gigabytes: 141, words: ["H200"], profiles: eightSlices(18, 35, 71, 141) },
  { family: "B200", gigabytes: 180, words: ["B200"], profiles: eightSlices(23, 45, 90, 180) },
];

export const KNOWN_MODEL_NAMES = KNOWN_MODELS.map(({ family, gigabytes }) => `${family} ${gigabytes}GB`);
export const KNOWN_PROFILES: ReadonlySet<string> = new Set(
  KNOWN_MODELS.flatMap(({ profiles }) => profiles.map(({ name }) => name)),
);

/** Drivers reserve some memory, and people write GB for GiB, so a stated size is this near to the nominal one. */
const SIZE_TOLERANCE = 0.08;

/** Returns a model's profiles. Its variant is told by the size in its name, else by its memory, else by its words. */
export function knownProfilesOf(model: string, memory: number | undefined): readonly MigProfile[] | undefined {
  const variants = KNOWN_MODELS.filter(({ family }) => hasWords(model, family));
  const named = /(\d+) ?GB/i.exec(model)?.[1];
  if (named !== undefined) return variants.find(({ gigabytes }) => gigabytes === Number(named))?.profiles;
  const bySize = variants.find(({ gigabytes }) => Math.abs((memory ?? 0) / 2 ** 30 / gigabytes - 1) < SIZE_TOLERANCE);
  return (bySize ?? variants.find(({ words = [] }) => words.some((word) => hasWords(model, word))))?.profiles;
}

const COMPUTE_SLICES = 7;

/**
 * Returns the share that a profile counts as before its card is known, as in a quota: `3g.40gb` is three sevenths.
 * It is always less than a whole card.
 */
export function nominalShareOf(profile: string): number {
  const compute = Number(/^([1-9]\d*)g\./.exec(profile)?.[1] ?? 1);
  return Math.min(compute, COMPUTE_SLICES) * Math.floor(WHOLE_CARD / COMPUTE_SLICES);
}
