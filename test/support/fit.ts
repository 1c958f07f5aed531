// Decides whether a node has the capacity for one task, in exact arithmetic.
import { clash, groupOf, nominalShare, openPlaces, rateSet, shareOn, suits } from "./devices.js";
import { sortByKeys } from "./sort.js";
import { fromUnits, sum, toUnits, unitsByName, WHOLE } from "./units.js";

function needsOf({ name, resources, optionalResources, capabilities = [], gpu }) {
  return {
    name,
    resources: unitsByName(resources, "up"),
    optional: unitsByName(optionalResources, "up"),
    capabilities: [...new Set(capabilities)].sort(),
    gpu: gpu && {
      count: gpu.count ?? 1,
      share: gpu.profile ? nominalShare(gpu.profile) : toUnits(gpu.share ?? (gpu.resources ? 0 : 1), "share", "down"),
      models: gpu.models,
      require: gpu.require,
      together: gpu.together,
      profile: gpu.profile,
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

export const bindingsOnCard = (world, node, card) => world.bindingsOn(node).filter(({ gpus }) => gpus.includes(card));

/** Returns the request with the share that it really has of this card. */
const onCard = (card, gpu) => ({ ...gpu, share: shareOn(card, gpu) });

const usersOf = (world, node, card) =>
  bindingsOnCard(world, node, card).map(({ task }) => onCard(node.cards[card], task.gpu));

/** The unused share is negative on an over-committed card. */
export const unusedShare = (world, node, card): bigint =>
  WHOLE - sum(usersOf(world, node, card).map(({ share }) => share));

/** An over-committed or cordoned card has a free share of 0. */
export function freeShare(world, node, card): bigint {
  const share = unusedShare(world, node, card);
  return share > 0n && node.cards[card].spec.state !== "cordoned" ? share : 0n;
}

function takenFromCard({ share, resources }, { sizes }, name): bigint {
  return resources.get(name) ?? (name === "memory" ? ((sizes.get(name) ?? 0n) * share) / WHOLE : 0n);
}

export function cardFits(world, node, number, request): boolean {
  const card = node.cards[number];
  if (!card || !suits(card, request)) return false;
  if (request.profile)
    return openPlaces(card, bindingsOnCard(world, node, number)).some(({ profile }) => profile === request.profile);
  const gpu = onCard(card, request);
  const users = usersOf(world, node, number);
  if (users.length >= card.spec.maxTasks) return false;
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

const subsetsOf = (items, size) =>
  size === 0
    ? [[]]
    : items.flatMap((item, index) => subsetsOf(items.slice(index + 1), size - 1).map((rest) => [item, ...rest]));

/** Lists every `{ gpus, mig }` that the request could have on the node. Groups are in the order of their first cards. */
export function deviceChoices(world, node, gpu) {
  if (!gpu) return [{ gpus: [] }];
  const fitting = fittingCards(world, node, gpu);
  if (gpu.profile) {
    return fitting.flatMap((card) =>
      openPlaces(node.cards[card], bindingsOnCard(world, node, card))
        .filter(({ profile }) => profile === gpu.profile)
        .sort((a, b) => a.start - b.start)
        .map((mig) => ({ gpus: [card], mig })),
    );
  }
  const groups = [...new Set(fitting.map((card) => groupOf(node.cards[card], gpu)))];
  return groups
    .flatMap((group) =>
      subsetsOf(
        fitting.filter((card) => groupOf(node.cards[card], gpu) === group),
        gpu.count,
      ),
    )
    .map((gpus) => ({ gpus }));
}

/** Picks the instance that closes the fewest places, or the best-linked and then tightest cards. The first wins a tie. */
export function bestDevices(world, node, { gpu }) {
  const idle = (node.spec.gpus ?? [])
    .flatMap((group) => Array(group.count ?? 1).fill(group.state !== "cordoned" && !group.mig))
    .flatMap((isOpen, card) => (isOpen && bindingsOnCard(world, node, card).length === 0 ? card : []));
  const [best] = sortByKeys(deviceChoices(world, node, gpu), ({ gpus, mig }) => {
    if (!mig) return rateSet(node, gpus, idle, Number(sum(gpus.map((card) => freeShare(world, node, card)))));
    const card = node.cards[gpus[0]];
    return [openPlaces(card, bindingsOnCard(world, node, gpus[0])).filter((place) => clash(card, place, mig)).length];
  });
  return best;
}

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
