// Drains, with and without what may not be disrupted.

import { nameOf, object, selecting } from "../generators/objects.js";
import { randomCluster, randomWorkload, someNodes } from "../generators/workloads.js";
import { drain } from "../questions/drain.js";
import { rollingDrain } from "../questions/rolling-drain.js";

export function drains(random) {
  const cluster = randomCluster(random, { odds: { apart: 0.25, beside: 0.1, spread: 0.3 } });
  if (random.chance(0.3)) cluster.running.unshift(randomWorkload(random, "agent", { kinds: ["DaemonSet"] }));
  return { cluster, question: drain(someNodes(random, cluster)) };
}

function randomBudget(random, name, selector) {
  const limit = random.chance(0.5)
    ? { minAvailable: random.pick([1, 1, 2, 3, "50%", "75%", "100%"]) }
    : { maxUnavailable: random.pick([0, 1, 1, 2, "10%", "50%"]) };
  return object("PodDisruptionBudget", name, { spec: { selector, ...limit } });
}

export function budgets(random) {
  const cluster = randomCluster(random);
  if (random.chance(0.25)) cluster.running.push(randomWorkload(random, "notebook", { kinds: ["Pod"] }));
  for (const app of random.some(cluster.running.map(nameOf), random.between(1, 3))) {
    cluster.later.push(randomBudget(random, app, selecting(app)));
  }
  if (random.chance(0.15)) cluster.later.push(randomBudget(random, "everything", {}));
  return { cluster, question: drain(someNodes(random, cluster)) };
}

export function rollingDrains(random) {
  const { cluster } = random.chance(0.6) ? budgets(random) : drains(random);
  return { cluster, question: rollingDrain(cluster.nodes.map(nameOf), random.between(1, 3)) };
}
