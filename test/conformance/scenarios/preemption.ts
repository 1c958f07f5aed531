// Crowded clusters in which a release may displace pods of a lower priority.
import { object, podSpecOf } from "../generators/objects.js";
import { newWorkloads, randomCluster } from "../generators/workloads.js";
import { firstRelease } from "../questions/release.js";

export function preemption(random) {
  const cluster = randomCluster(random, { kinds: ["Deployment", "Deployment", "StatefulSet"] });
  cluster.base.push(
    object("PriorityClass", "low", { value: 10, globalDefault: random.chance(0.3) }),
    object("PriorityClass", "high", { value: 100 }),
    object("PriorityClass", "polite", { value: 1000, preemptionPolicy: "Never" }),
  );
  for (const running of cluster.running) {
    running.spec.replicas += 4;
    podSpecOf(running).priorityClassName = random.pick([undefined, undefined, "low", "high"]);
  }
  const manifests = newWorkloads(random, cluster);
  for (const manifest of manifests)
    podSpecOf(manifest).priorityClassName = random.pick(["low", "high", "high", "polite"]);
  return { cluster, question: firstRelease(random, manifests, "--preempt") };
}
