// The reference scheduler: it finds the node for one task by asking every node, and sorting those that fit.

import { nominalFree, slicesOf } from "./devices.js";
import { amountsOn, bindingsOnCard, freeOn } from "./fit.js";
import { breaksSpread, breaksWith, brokenApart, isAt, isHard, refusal, untolerated } from "./rules.js";
import { matchesNode } from "./selectors.js";
import { sortByKeys } from "./sort.js";
import { sum, WHOLE } from "./units.js";

const f32 = Math.fround;
const total = (numbers) => numbers.reduce((a, b) => a + b, 0);
const soft = (rules = []) => rules.filter((rule) => !isHard(rule));

/** Adds up the fraction of each resource that would stay free, in 32-bit floats as the score is defined. */
function freeFraction(world, node, task) {
  const terms = amountsOn(node, task).map(([name, units]) => ({
    name,
    units,
    free: freeOn(world, node, name),
    size: node.sizes.get(name) ?? 0n,
  }));
  if (task.gpu) {
    terms.splice(terms.filter(({ name }) => name === "cpu" || name === "memory").length, 0, {
      units: task.gpu.share * BigInt(task.gpu.count),
      free: sum(node.cards.map((each, card) => nominalFree(each, bindingsOnCard(world, node, card)))),
      size: WHOLE * sum(node.cards.map(slicesOf)),
    });
  }
  const float = (units) => f32(Number(units));
  return terms
    .filter(({ size }) => size > 0n)
    .map(({ units, free, size }) => f32(f32(float(free) - float(units)) * f32(1 / float(size))))
    .reduce((score, term) => f32(score + term), 0);
}

/** Lists the `resilience` labels whose value the node shares with another replica of the workload. */
export function sharedLabels(world, node, { workload, replica }) {
  const others = world.bindingsOf(workload.id).filter((binding) => binding.replica !== replica);
  return (workload.resilience ?? []).filter((key) =>
    others.some((binding) => world.labelOf(binding, key) === node.labels.get(key)),
  );
}

const brokenSpread = (world, node, request) =>
  soft(request.workload.spread).filter((rule) => breaksSpread(world, node, request, rule));

function preference(world, node, request) {
  const { workload } = request;
  const broken = [
    ...soft(workload.with).filter((rule) => breaksWith(world, node, request, rule)),
    ...brokenApart(world, node, request),
    ...brokenSpread(world, node, request),
    ...untolerated(node, workload, { soft: true }),
  ];
  const met = (workload.prefer ?? []).filter(({ where }) => matchesNode(where, node));
  return total(met.map(({ weight = 1 }) => weight)) - broken.length;
}

function locality(world, node, { locality = [] }) {
  const rack = node.labels.get("rack");
  const nearness = (place) => {
    if (isAt(node, place)) return 2;
    const there = [...world.nodes.values()].filter((each) => isAt(each, place));
    return Number(rack !== undefined && there.some(({ labels }) => labels.get("rack") === rack));
  };
  return total(locality.map(({ places, weight = 1 }) => weight * Math.max(0, ...places.map(nearness))));
}

/** `options` are those of the call, with the fleet's policy added as `fleetPolicy`. */
export const policyFor = (workload, tier, options) =>
  workload.policy ?? options.policy ?? tier.policy ?? options.fleetPolicy ?? "binpack";

/** The oracle can score only these two policies. Under the others it knows which nodes fit, but not their order. */
export const knowsPolicy = (world, workload, options) =>
  world.tiersFor(workload).every((tier) => ["binpack", "spread"].includes(policyFor(workload, tier, options)));

/** Lists the tier's nodes that fit, best first. */
export function ranked(world, tier, request, options) {
  const { workload, task } = request;
  const policy = policyFor(workload, tier, options);
  const fitting = world.nodesIn(tier).filter((node) => !refusal(world, node, request));
  return sortByKeys(fitting, (node) => [
    sharedLabels(world, node, request).length,
    Number(Boolean(node.spec.hotSpare) !== Boolean(options.preferHotSpares)),
    -preference(world, node, request),
    -locality(world, node, workload),
    Number(!task.gpu && node.cards.length > 0),
    freeFraction(world, node, task) * (policy === "binpack" ? 1 : -1),
  ]);
}

function rankedOffers(world, tier, request) {
  const fitting = world.offersOf(tier).filter((offer) => !refusal(world, offer, request));
  return sortByKeys(fitting, (offer) => [
    offer.type.costPerHour ?? 0,
    tier.candidateInstanceTypes.indexOf(offer.type),
    brokenSpread(world, offer, request).length,
  ]);
}

/** Picks the node by the cascade. A node that has a `type` is yet to be provisioned. */
export function choose(world, request, options) {
  const places = world
    .tiersFor(request.workload)
    .flatMap((tier) => [...ranked(world, tier, request, options), ...rankedOffers(world, tier, request)]);
  return sortByKeys(places, (node) => [sharedLabels(world, node, request).length])[0];
}

/** Counts the nodes by why they refuse the task, as in `{ "insufficient-resource cpu": 2 }`. */
export function countReasons(world, request) {
  const counts = {};
  for (const node of world.nodes.values()) {
    const key = reasonKey(refusal(world, node, request));
    counts[key] = (counts[key] ?? 0) + 1;
  }
  return counts;
}

export const reasonKey = ({ reason, resource }) => [reason, resource].filter(Boolean).join(" ");
