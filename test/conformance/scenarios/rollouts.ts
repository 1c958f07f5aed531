// New templates for workloads that run, under every strategy.
import { object } from "../generators/objects.js";
import { newWorkloads, randomCluster, randomWorkload, revised } from "../generators/workloads.js";
import { release } from "../questions/release.js";

export function rollouts(random) {
  const odds = { apart: 0.25, spread: 0.25, port: 0.1, gpu: 0.1 };
  const cluster = randomCluster(random, { kinds: ["Deployment", "Deployment", "Deployment", "StatefulSet"], odds });
  for (const { spec } of cluster.running) spec.replicas += random.between(0, 2);
  const manifests = random.some(cluster.running, random.pick([1, 1, 2])).map((one) => revised(random, one));
  return { cluster, question: release(manifests) };
}

export function daemons(random) {
  const cluster = randomCluster(random);
  const agent = randomWorkload(random, "agent", {
    kinds: ["DaemonSet"],
    odds: { selector: 0.3, toleration: 0.5, port: 0.2 },
  });
  if (random.chance(0.5)) {
    cluster.running.unshift(agent);
    return { cluster, question: release([revised(random, agent)]) };
  }
  if (random.chance(0.5)) return { cluster, question: release([agent]) };
  agent.spec.template.spec.priorityClassName = "system-node-critical";
  return { cluster, question: release([agent], "--preempt") };
}

function autoscaler(name, minReplicas, maxReplicas) {
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name };
  return object("HorizontalPodAutoscaler", name, { spec: { scaleTargetRef, minReplicas, maxReplicas } }, { app: name });
}

/** With no metrics, an autoscaler only holds its Deployment within its bounds. */
export function autoscalers(random) {
  const cluster = randomCluster(random);
  const others = random.chance(0.4) ? newWorkloads(random, cluster) : [];
  const shop = randomWorkload(random, "shop", { kinds: ["Deployment"] });
  shop.spec.replicas = undefined;
  const bounds = () => {
    const least = random.between(1, 5);
    return autoscaler("shop", least, least + random.between(0, 2));
  };
  const isRunning = random.chance(0.7);
  if (isRunning) cluster.running.unshift(bounds(), shop);
  const manifests = [isRunning && random.chance(0.5) ? revised(random, shop) : shop, ...others];
  if (!isRunning || random.chance(0.6)) manifests.push(bounds());
  return { cluster, question: release(manifests) };
}
