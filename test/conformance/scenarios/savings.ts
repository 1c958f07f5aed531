// Clusters of priced nodes, which a plan may add to and remove from.
import { nameOf, object, selecting, ZONE } from "../generators/objects.js";
import { nodePool, randomRentedNodes } from "../generators/rented.js";
import { randomWorkload, randomWorkloads } from "../generators/workloads.js";
import { consolidate } from "../questions/consolidate.js";
import { rollingDrainWithSurge } from "../questions/rolling-drain.js";
import { addBoundClaim, statefulSetWithClaims } from "./volumes.js";

const ODDS = { selector: 0, gpu: 0, beside: 0.05, apart: 0.2, spread: 0.35 };

function rentedCluster(random) {
  const nodes = randomRentedNodes(random, random.between(5, 8));
  const apps = ["web", "api", "db", "cache", "queue"].slice(0, random.between(4, 5));
  const running = randomWorkloads(random, apps, { kinds: ["Deployment", "Deployment", "StatefulSet"], odds: ODDS });
  const cluster = { nodes, base: [...nodes], running, later: [] };
  if (random.chance(0.3)) {
    const store = statefulSetWithClaims(random, "store", ["data"], ODDS);
    for (let ordinal = 0; ordinal < store.spec.replicas; ordinal++)
      addBoundClaim(random, cluster, `data-store-${ordinal}`);
    running.unshift(store);
  }
  for (const app of running.map(nameOf).filter(() => random.chance(0.4))) {
    const spec = { selector: selecting(app), maxUnavailable: random.pick([0, 1, 1, 1, 1, "50%"]) };
    cluster.later.push(object("PodDisruptionBudget", app, { spec }));
  }
  if (random.chance(0.5)) {
    const agent = randomWorkload(random, "agent", { kinds: ["DaemonSet"], odds: { ...ODDS, init: 0 } });
    agent.spec.template.spec.containers[0].resources.requests = { cpu: "250m", memory: "256Mi" };
    running.unshift(agent);
  }
  return cluster;
}

export function consolidations(random) {
  const cluster = rentedCluster(random);
  const zones = [...new Set(cluster.nodes.map(({ metadata }) => metadata.labels[ZONE]))];
  return { cluster, question: consolidate(random.chance(0.5) ? nodePool(zones) : undefined) };
}

export function surges(random) {
  return {
    cluster: rentedCluster(random),
    question: rollingDrainWithSurge(random.between(3, 8), random.between(1, 3)),
  };
}
