// Checks across the well-formed fields that describe a node's cards, or that ask for cards.
import { type ErrorCode, FleetfitError, type Segments, show } from "./errors.js";
import { checkLimit, LIMITS } from "./limits.js";
import type { GpuGroup, GpuLink, GpuRequest, Hardware, MigProfile } from "./types.js";

function refuse(code: ErrorCode, problem: string, ...segments: Segments): never {
  throw new FleetfitError(code, problem, { segments });
}

export function checkGpuRequest({ profile, count = 1, share, resources }: GpuRequest, at: Segments): void {
  if (profile === undefined) return;
  if (count > 1) refuse("contradiction", "a task has one MIG instance; use replicas or tasks for more", ...at, "count");
  if (share === undefined && resources === undefined) return;
  const key = share === undefined ? "resources" : "share";
  refuse("contradiction", `the profile says how much of the card it takes; remove ${key}`, ...at, key);
}

function checkProfiles(profiles: readonly MigProfile[], at: Segments): void {
  if (profiles.length === 0) refuse("contradiction", "the list is empty; add a profile, or remove the key", ...at);
  profiles.forEach(({ name, size, starts }, index) => {
    if (profiles.findIndex((other) => other.name === name) < index)
      refuse("duplicate-id", `the profile ${show(name)} is listed twice; keep one`, ...at, index, "name");
    if (starts.length === 0) refuse("contradiction", "the list is empty; add a start", ...at, index, "starts");
    checkLimit(Math.max(...starts) + size, LIMITS.migSlices, "memory slices", [...at, index]);
  });
}

function checkGroup({ id, count = 1, labels, maxTasks, shared, mig, migProfiles }: GpuGroup, at: Segments): void {
  if (id !== undefined && count > 1)
    refuse("contradiction", `an id names one card, not ${count}; list each card by itself`, ...at, "id");
  if (shared && maxTasks === undefined)
    refuse("missing-key", '"maxTasks" is missing; say how many tasks share the card', ...at, "maxTasks");
  if (mig !== undefined && maxTasks !== undefined)
    refuse("contradiction", "a MIG card runs one task in each instance; remove maxTasks", ...at, "maxTasks");
  if (labels) checkLimit(Object.keys(labels).length, LIMITS.cardLabels, "labels of a card", [...at, "labels"]);
  if (migProfiles) checkProfiles(migProfiles, [...at, "migProfiles"]);
}

function checkLinks(links: readonly GpuLink[], cardCount: number, at: Segments): void {
  const classes = new Map<number, string>();
  links.forEach(({ cards, link }, index) => {
    const place = [...at, index, "cards"];
    if (cards.length !== 2 || cards[0] === cards[1])
      refuse("invalid-value", "a link joins two different cards", ...place);
    const [low, high] = [Math.min(...cards), Math.max(...cards)];
    if (high >= cardCount)
      refuse("invalid-value", `there is no card ${high}; the node has ${cardCount}, numbered from 0`, ...place);
    const earlier = classes.get(low * cardCount + high) ?? link;
    if (earlier !== link)
      refuse("contradiction", `cards ${low} and ${high} are listed as ${earlier} too; keep one`, ...at, index, "link");
    classes.set(low * cardCount + high, link);
  });
}

export function checkCards({ gpus = [], gpuLinks }: Hardware, at: Segments): void {
  const cardCount = gpus.reduce((sum, { count = 1 }) => sum + count, 0);
  checkLimit(cardCount, LIMITS.cardsPerNode, "cards on one node", [...at, "gpus"]);
  const ids = new Set<string>();
  gpus.forEach((group, index) => {
    checkGroup(group, [...at, "gpus", index]);
    const { id } = group;
    if (id === undefined) return;
    if (ids.has(id))
      refuse("duplicate-id", `duplicate card id ${show(id)}; give each its own`, ...at, "gpus", index, "id");
    ids.add(id);
  });
  if (gpuLinks) checkLinks(gpuLinks, cardCount, [...at, "gpuLinks"]);
}
