// What the API server adds to a pod, or refuses it for.
import { object, podSpecOf } from "../generators/objects.js";
import { newWorkloads, randomCluster, revised, someNodes } from "../generators/workloads.js";
import { drain } from "../questions/drain.js";
import { firstRelease, release } from "../questions/release.js";

/** Asks about new workloads, a rollout or a drain. `adapt` changes each new workload. */
function anyQuestion(random, cluster, adapt) {
  const rolled = cluster.running.find(({ kind }) => kind !== "Job");
  const choice = random.pick(["new", "new", "rollout", "drain"]);
  if (choice === "drain") return drain(someNodes(random, cluster));
  if (choice === "rollout" && rolled) return release([revised(random, rolled)]);
  const manifests = newWorkloads(random, cluster, {
    kinds: ["Deployment", "Deployment", "Deployment", "StatefulSet", "Job", "Pod"],
  });
  manifests.forEach(adapt);
  return firstRelease(random, manifests);
}

export function limitRanges(random) {
  const cluster = randomCluster(random, { kinds: ["Deployment"] });
  const limit = random.pick([
    { type: "Container", defaultRequest: { cpu: random.pick(["500m", "1", "2"]) } },
    { type: "Container", default: { cpu: random.pick(["1", "2"]), memory: "2Gi" } },
    { type: "Container", max: { cpu: random.pick(["1500m", "2"]) } },
    { type: "Container", min: { memory: "512Mi" } },
    { type: "Container", default: { cpu: "2" }, defaultRequest: { cpu: "1" }, maxLimitRequestRatio: { cpu: "4" } },
    { type: "Pod", min: { cpu: "500m" } },
  ]);
  random.pick([cluster.base, cluster.later]).push(object("LimitRange", "limits", { spec: { limits: [limit] } }));
  const dropRequests = (workload) => {
    if (random.chance(0.6)) podSpecOf(workload).containers[0].resources.requests = undefined;
  };
  cluster.running.forEach(dropRequests);
  return { cluster, question: anyQuestion(random, cluster, dropRequests) };
}

export function quotas(random) {
  const cluster = randomCluster(random, { kinds: ["Deployment", "Deployment", "StatefulSet"] });
  const pods = cluster.running.reduce((sum, { spec }) => sum + spec.replicas, 0) + random.between(-1, 4);
  const hard = random.pick([
    { pods },
    { "count/pods": pods },
    { "requests.cpu": pods },
    { cpu: pods + 2, "requests.memory": `${pods}Gi` },
    { pods, "requests.nvidia.com/gpu": 1 },
    { "limits.memory": "100Gi" },
  ]);
  const scopes = "pods" in hard && random.chance(0.2) ? [random.pick(["Terminating", "NotTerminating"])] : undefined;
  cluster.later.push(object("ResourceQuota", "quota", { spec: { hard, scopes } }));
  return { cluster, question: anyQuestion(random, cluster, () => {}) };
}

export function runtimeClasses(random) {
  const cluster = randomCluster(random);
  const overhead = { podFixed: { cpu: random.pick(["250m", "1"]), memory: "256Mi" } };
  const scheduling = random.pick([
    undefined,
    { nodeSelector: { disk: random.pick(["ssd", "hdd"]) } },
    { tolerations: [{ key: "dedicated", operator: "Exists" }] },
  ]);
  cluster.base.push(object("RuntimeClass", "sandbox", { handler: "sandbox", overhead, scheduling }));
  const sandbox = (workload) => {
    podSpecOf(workload).runtimeClassName = "sandbox";
  };
  sandbox(cluster.running[0]);
  return { cluster, question: anyQuestion(random, cluster, sandbox) };
}
