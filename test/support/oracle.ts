// Where a replica of one task must go: it asks every node, and sorts. It runs no code of the SDK.
import { amountsOn, freeOn, freeShare, tasksOf, tightestCards } from "./fit.js";
import { breaksSpread, breaksWith, brokenApart, isAt, isHard, refusal, untolerated } from "./rules.js";
import { matchesNode, matchesWorkload } from "./selectors.js";
import { sum, WHOLE } from "./units.js";

const f32 = Math.fround;
const total = (numbers) => numbers.reduce((a, b) => a + b, 0);
const soft = (rules = []) => rules.filter((rule) => !isHard(rule));

/** Lower keys first, the first key foremost; equals keep their order. */
export function sortByKeys(items, keysOf) {
  const keyed = items.map((item) => ({ item, keys: keysOf(item) }));
  keyed.sort((a, b) => a.keys.map((key, index) => key - b.keys[index]).find((difference) => difference !== 0) ?? 0);
  return keyed.map(({ item }) => item);
}

function left(world, node, task) {
  const terms = amountsOn(node, task).map(([name, units]) => ({
    name,
    units,
    free: freeOn(world, node, name),
    size: node.sizes.get(name) ?? 0n,
  }));
  if (task.gpu) {
    terms.splice(terms.filter(({ name }) => name === "cpu" || name === "memory").length, 0, {
      units: task.gpu.share * BigInt(task.gpu.count),
      free: sum(node.cards.map((_, card) => freeShare(world, node, card))),
      size: WHOLE * BigInt(node.cards.length),
    });
  }
  const float = (units) => f32(Number(units));
  return terms
    .filter(({ size }) => size > 0n)
    .map(({ units, free, size }) => f32(f32(float(free) - float(units)) * f32(1 / float(size))))
    .reduce((score, term) => f32(score + term), 0);
}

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
    ...untolerated(node, workload, true),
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

/** The tier's nodes that fit, best first. `options` are the call's, with the fleet's policy as `fleetPolicy`. */
export function ranked(world, tier, request, options) {
  const { workload, task } = request;
  const policy = workload.policy ?? options.policy ?? tier.policy ?? options.fleetPolicy ?? "binpack";
  const fitting = world.nodesIn(tier).filter((node) => !refusal(world, node, request));
  return sortByKeys(fitting, (node) => [
    sharedLabels(world, node, request).length,
    Number(Boolean(node.spec.hotSpare) !== Boolean(options.preferHotSpares)),
    -preference(world, node, request),
    -locality(world, node, workload),
    Number(!task.gpu && node.cards.length > 0),
    left(world, node, task) * (policy === "binpack" ? 1 : -1),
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

/** The cascade. A node with a `type` has yet to be provisioned. */
export function choose(world, request, options) {
  const places = world
    .tiersFor(request.workload)
    .flatMap((tier) => [...ranked(world, tier, request, options), ...rankedOffers(world, tier, request)]);
  return sortByKeys(places, (node) => [sharedLabels(world, node, request).length])[0];
}

/** As `{ "reason resource": nodes }`. */
export function countReasons(world, request) {
  const counts = {};
  for (const node of world.nodes.values()) {
    const key = reasonKey(refusal(world, node, request));
    counts[key] = (counts[key] ?? 0) + 1;
  }
  return counts;
}

export const reasonKey = ({ reason, resource }) => [reason, resource].filter(Boolean).join(" ");

/** What needs a search, an eviction or a new order is for the checker alone. */
export function isPredictable(world, workloads, options) {
  const follows = (workload) =>
    workload.with?.some((rule) => workloads.some((to) => to !== workload && matchesWorkload(rule.workloads, to)));
  const onlyGrows = ({ replicas = 1, ...workload }) =>
    world.replicasOf(workload.id).length <= replicas &&
    world.bindingsOf(workload.id).every((binding) => {
      const { replicas: _, ...running } = binding.workload;
      const isLost = world.nodes.get(binding.node).spec.state === "unreachable";
      return !isLost && JSON.stringify(running) === JSON.stringify(workload);
    });
  const isPlain = (workload) => !workload.tasks && !workload.gang && workload.replicas !== "all";
  return (
    !options.preempt &&
    !options.optimize &&
    workloads.every((workload) => isPlain(workload) && !follows(workload) && onlyGrows(workload))
  );
}

/** The placements, provisions and failures that a predictable call must come to. */
export function predict(before, workloads, options) {
  const world = before.copy();
  const exclude = options.exclude?.filter((id) => before.nodes.has(id));
  const expected = { placements: [], provisions: [], unplaced: [] };
  for (const workload of sortByKeys(workloads, ({ priority = 0 }) => [-priority])) {
    const [task] = tasksOf(workload);
    world.bindings = world.bindings.map((binding) =>
      binding.workload.id === workload.id ? { ...binding, workload } : binding,
    );
    const running = world.replicasOf(workload.id);
    for (let replica = 0, wanted = (workload.replicas ?? 1) - running.length; wanted > 0; replica++) {
      if (running.includes(replica)) continue;
      wanted--;
      const request = { workload, replica, task, exclude };
      const node = choose(world, request, options);
      if (!node) {
        expected.unplaced.push({ workload: workload.id, replica, reasons: countReasons(world, request) });
        continue;
      }
      if (node.type) {
        expected.provisions.push({ node: node.id, type: node.type.instanceType, zone: node.labels.get("zone") });
        world.provision(node);
      }
      const gpus = tightestCards(world, node, task);
      const violated = sharedLabels(world, node, request);
      expected.placements.push({ workload: workload.id, replica, node: node.id, gpus, violated });
      world.bindings.push({ workload, replica, task, node: node.id, gpus });
    }
  }
  return expected;
}
