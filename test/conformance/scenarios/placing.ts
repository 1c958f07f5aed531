// New workloads, and new sizes for those that run.
import { newWorkloads, randomCluster } from "../generators/workloads.js";
import { firstRelease, release } from "../questions/release.js";

export function selectors(random) {
  const cluster = randomCluster(random);
  const kinds = ["Deployment", "Deployment", "StatefulSet", "Job", "Pod"];
  const odds = { selector: 0.7, toleration: 0.5, port: 0.2, gpu: 0.15, init: 0.3 };
  return { cluster, question: firstRelease(random, newWorkloads(random, cluster, { kinds, odds })) };
}

export function relations(random) {
  const odds = { apart: 0.4, beside: 0.25, spread: 0.5 };
  const cluster = randomCluster(random, { odds });
  return { cluster, question: firstRelease(random, newWorkloads(random, cluster, { odds })) };
}

export function scaling(random) {
  const cluster = randomCluster(random, { kinds: ["Deployment", "Deployment", "StatefulSet"], odds: { spread: 0.3 } });
  const manifests = random
    .some(cluster.running, 2)
    .map((one) => ({ ...one, spec: { ...one.spec, replicas: random.between(0, 6) } }));
  return { cluster, question: release(manifests) };
}
