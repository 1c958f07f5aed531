// The oracle's view of what tells cards apart: names, labels, links, sharing and MIG. A card has its `gpus` entry as `spec`.
import { matchesWorkload } from "./selectors.js";
import { sum, WHOLE } from "./units.js";

const words = (text) => text.toUpperCase().split(/[^A-Z0-9]+/);

export function hasModel({ model }, names) {
  if (!names?.length) return true;
  const has = words(model ?? "");
  const isRun = (run) => has.some((_, start) => run.every((word, index) => has[start + index] === word));
  return names.map(words).some((run) => isRun(run) && run.includes("MIG") === has.includes("MIG"));
}

const labelsOf = ({ spec: { id, model, labels } }) => ({ ...(id && { id }), ...(model && { model }), ...labels });
export const groupOf = (card, { together }) => (together ? labelsOf(card)[together]?.toString() : "");

/** Says whether the card is of the kind that the request wants, whatever runs on it. */
export function suits(card, gpu): boolean {
  const { state, mig } = card.spec;
  if (state === "cordoned" || !hasModel(card, gpu.models) || groupOf(card, gpu) === undefined) return false;
  return !mig === !gpu.profile && matchesWorkload(gpu.require ?? {}, { id: "", labels: labelsOf(card) });
}

/** Each profile has its size in slices, and its starts. */
const PROFILES = {
  A30: {
    "1g.6gb": [1, "0123"],
    "1g.6gb+me": [1, "0123"],
    "2g.12gb": [2, "02"],
    "2g.12gb+me": [2, "02"],
    "4g.24gb": [4, "0"],
  },
  "A100-SXM4-80GB": {
    "1g.10gb": [1, "0123456"],
    "1g.10gb+me": [1, "0123456"],
    "1g.20gb": [2, "0246"],
    "2g.20gb": [2, "024"],
    "3g.40gb": [4, "04"],
    "4g.40gb": [4, "0"],
    "7g.80gb": [8, "0"],
  },
};

const sizeOf = ({ model }, { profile }) => PROFILES[model][profile][0];

/** The oracle needs fixed instances to state their starts. */
function placesOn({ model, spec: { mig } }) {
  if (mig !== "dynamic") return (mig ?? []).map(({ profile, start }) => ({ profile, start }));
  return Object.entries(PROFILES[model]).flatMap(([profile, [, starts]]) =>
    [...starts].map((start) => ({ profile, start: Number(start) })),
  );
}

export function clash(card, a, b): boolean {
  const overlaps = a.start < b.start + sizeOf(card, b) && b.start < a.start + sizeOf(card, a);
  return overlaps || (a.profile.endsWith("+me") && b.profile.endsWith("+me"));
}

export const openPlaces = (card, users) =>
  placesOn(card).filter((place) => !users.some(({ mig }) => clash(card, mig, place)));

/** A profile counts as its compute slices, in sevenths, until its card is known. */
export const nominalShare = (profile): bigint => BigInt(profile[0]) * (WHOLE / 7n);

export const slicesOf = ({ spec: { shared, maxTasks } }): bigint => BigInt(shared ? maxTasks : 1);

/** Returns the share of the card that a request really has. */
export function shareOn(card, gpu): bigint {
  if (gpu.profile) return (WHOLE * BigInt(sizeOf(card, gpu))) / (card.model === "A30" ? 4n : 8n);
  return gpu.share === WHOLE ? WHOLE / slicesOf(card) : gpu.share;
}

/** Returns what a card adds to its node's free shares in a score, with these bindings on it. */
export function nominalFree(card, users): bigint {
  const free = WHOLE * slicesOf(card) - sum(users.map(({ task }) => task.gpu.share));
  return card.spec.state === "cordoned" || free < 0n ? 0n : free;
}

const PCIE = ["SYS", "NODE", "PHB", "PXB", "PIX"];

function linkScore(node, a, b): number {
  const { link = "SYS" } = node.spec.gpuLinks?.find(({ cards }) => cards.includes(a) && cards.includes(b)) ?? {};
  if (!link.startsWith("NV")) return 10 * PCIE.indexOf(link);
  const [one, other] = [a, b].map((card) => specsOf(node)[card].numa);
  return 100 * Number(link.slice(2)) + (one !== undefined && one === other ? 10 : 0);
}

const specsOf = ({ spec }) => (spec.gpus ?? []).flatMap((group) => Array(group.count ?? 1).fill(group));

/** Counts the labels in which two cards agree, with their NUMA domain as one more. One that all cards have alike is none. */
function sharedGroups(node, a, b): number {
  const all = specsOf(node).map(({ labels, numa }) => ({ ...labels, " numa": numa }));
  const agree = (key) => all[a][key] !== undefined && all[a][key] === all[b][key];
  return Object.keys(all[a]).filter((key) => agree(key) && all.some((each) => each[key] !== all[a][key])).length;
}

/** Rates a set of cards by keys of which the lowest is best. `tightness` is the sum of their free shares. */
export function rateSet(node, cards, idle, tightness): number[] {
  const inside = cards.flatMap((a) => cards.filter((b) => a < b).map((b) => [a, b]));
  const cut = cards
    .filter((a) => idle.includes(a))
    .flatMap((a) => idle.filter((b) => !cards.includes(b)).map((b) => [a, b]));
  const total = (pairs, score) => pairs.reduce((all, [a, b]) => all + score(node, a, b), 0);
  return [
    -total(inside, linkScore),
    tightness,
    total(cut, linkScore),
    -total(inside, sharedGroups),
    total(cut, sharedGroups),
  ];
}
