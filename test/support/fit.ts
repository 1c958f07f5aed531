// Decides whether a node has the capacity for one task, in exact arithmetic.
import { fromUnits, sum, toUnits, unitsByName, WHOLE } from "./units.js";

function needsOf({ name, resources, optionalResources, capabilities = [], gpu }) {
  return {
    name,
    resources: unitsByName(resources, "up"),
    optional: unitsByName(optionalResources, "up"),
    capabilities: [...new Set(capabilities)].sort(),
    gpu: gpu && {
      count: gpu.count ?? 1,
      share: toUnits(gpu.share ?? (gpu.resources ? 0 : 1), "share", "down"),
      models: gpu.models,
      resources: unitsByName(gpu.resources, "up"),
    },
  };
}

export const tasksOf = (workload) => (workload.tasks ?? [{ ...workload, name: "main" }]).map(needsOf);

/** Lists what the task takes on this node, in the order in which the score adds it up. */
export function amountsOn(node, task): [string, bigint][] {
  const place = (name) => ({ cpu: "0", memory: "1" })[name] ?? `2${name}`;
  return [...task.resources, ...[...task.optional].filter(([name]) => node.sizes.has(name))].sort(([a], [b]) =>
    place(a) < place(b) ? -1 : 1,
  );
}

export function freeOn(world, node, name): bigint {
  const taken = world.bindingsOn(node).map(({ task }) => new Map(amountsOn(node, task)).get(name) ?? 0n);
  return (node.sizes.get(name) ?? 0n) - sum(taken);
}

/** Lists every resource that the node lacks, with the missing amount in the model's units. */
export function shortfalls(world, node, task) {
  return amountsOn(node, task)
    .map(([resource, units]) => ({ resource, units, free: freeOn(world, node, resource) }))
    .filter(({ units, free }) => units > 0n && units > free)
    .map(({ resource, units, free }) => ({ resource, short: fromUnits(units - free, resource) }));
}

const usersOf = (world, node, card) =>
  world
    .bindingsOn(node)
    .filter(({ gpus }) => gpus.includes(card))
    .map(({ task }) => task.gpu);

/** The unused share is negative on an over-committed card. */
export const unusedShare = (world, node, card): bigint =>
  WHOLE - sum(usersOf(world, node, card).map(({ share }) => share));

/** An over-committed card has a free share of 0. */
export function freeShare(world, node, card): bigint {
  const share = unusedShare(world, node, card);
  return share > 0n ? share : 0n;
}

function takenFromCard({ share, resources }, { sizes }, name): bigint {
  return resources.get(name) ?? (name === "memory" ? ((sizes.get(name) ?? 0n) * share) / WHOLE : 0n);
}

export function cardFits(world, node, number, gpu): boolean {
  const card = node.cards[number];
  if (!card || (gpu.models?.length && !gpu.models.includes(card.model))) return false;
  const users = usersOf(world, node, number);
  if (users.length > 0 && [gpu, ...users].some(({ share }) => share === WHOLE)) return false;
  if (gpu.share > 0n && gpu.share > freeShare(world, node, number)) return false;
  return ["memory", ...gpu.resources.keys()].every((name) => {
    const taken = sum([gpu, ...users].map((user) => takenFromCard(user, card, name)));
    return takenFromCard(gpu, card, name) === 0n || taken <= (card.sizes.get(name) ?? 0n);
  });
}

export const fittingCards = (world, node, gpu): number[] =>
  [...node.cards.keys()].filter((card) => cardFits(world, node, card, gpu));

const ascending = (a, b) => a - b;

/** Picks the cards that fit and have the least free share. On a tie, the lowest numbers win. */
export function tightestCards(world, node, { gpu }): number[] {
  return gpu ? byTightness(world, node, gpu).slice(0, gpu.count).sort(ascending) : [];
}

const byTightness = (world, node, gpu) =>
  fittingCards(world, node, gpu).sort((a, b) => Number(freeShare(world, node, a) - freeShare(world, node, b)));

/**
 * Picks cards for a running task whose node has other cards now. The task keeps those that still exist, then takes the
 * tightest that fit, and then over-commits the emptiest. The task itself must not be in `world`.
 */
export function replacementCards(world, node, { task: { gpu }, gpus }): number[] {
  const emptiness = (card) => {
    const users = usersOf(world, node, card);
    if (users.length === 0) return Number(WHOLE) + 1;
    return users.some(({ share }) => share === WHOLE) ? -1 : Number(freeShare(world, node, card));
  };
  const kept = gpus.filter((card) => card < node.cards.length);
  const emptiest = [...node.cards.keys()].sort((a, b) => emptiness(b) - emptiness(a));
  return [...new Set([...kept, ...byTightness(world, node, gpu), ...emptiest])].slice(0, gpu.count).sort(ascending);
}
