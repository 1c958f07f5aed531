// Random workloads, random changes to them, and the cluster that most scenarios start from.
import { randomNodes } from "./nodes.js";
import { nameOf, podSpecOf, workload } from "./objects.js";
import { randomPodSpec, randomRequests } from "./pods.js";

function deploymentStrategy(random) {
  const rolling = (maxSurge, maxUnavailable) => ({
    type: "RollingUpdate",
    rollingUpdate: { maxSurge, maxUnavailable },
  });
  return random.pick([
    undefined,
    undefined,
    { type: "Recreate" },
    rolling(random.pick([1, 2, "10%", "100%"]), random.pick([0, 0, "30%"])),
    rolling(random.pick([0, 0, 1]), random.pick([1, 2, "10%", "50%"])),
  ]);
}

const SPECS = {
  Deployment: (random) => ({ replicas: random.between(1, 4), strategy: deploymentStrategy(random) }),
  StatefulSet: (random) => ({
    replicas: random.between(1, 3),
    podManagementPolicy: random.pick(["OrderedReady", "Parallel"]),
  }),
  DaemonSet: (random) => ({
    updateStrategy: { rollingUpdate: random.pick([{}, { maxUnavailable: "50%" }, { maxSurge: 1, maxUnavailable: 0 }]) },
  }),
  Job: (random) => ({ parallelism: random.between(1, 3), completions: random.pick([undefined, 2, 5]) }),
  Pod: () => ({}),
};

const USUAL_KINDS = ["Deployment", "Deployment", "Deployment", "StatefulSet", "Job"];
const NO_RELATIONS = { apart: 0, beside: 0, spread: 0, gpu: 0 };

export function randomWorkload(random, app, { kinds = USUAL_KINDS, others, odds } = {}) {
  const kind = random.pick(kinds);
  const podSpec = randomPodSpec(random, app, {
    others,
    odds: kind === "DaemonSet" ? { ...odds, ...NO_RELATIONS } : odds,
  });
  return workload(kind, app, podSpec, SPECS[kind](random));
}

/** Returns a workload for each name. Its relations may be to those before it, and to `others`. */
export function randomWorkloads(random, apps, { others = [], ...options } = {}) {
  return apps.map((app, index) =>
    randomWorkload(random, app, { ...options, others: [...others, ...apps.slice(0, index)] }),
  );
}

/** Returns one or two workloads that the cluster does not have. */
export function newWorkloads(random, { running }, options) {
  return randomWorkloads(random, ["new", "next"].slice(0, random.pick([1, 1, 2])), {
    ...options,
    others: running.map(nameOf),
  });
}

/** Returns the workload with another template, and sometimes with other replicas too. */
export function revised(random, original) {
  const copy = structuredClone(original);
  const [container] = podSpecOf(copy).containers;
  const change = random.pick(["image", "image", "env", "requests"]);
  if (change === "image") container.image = "app:2";
  else if (change === "env") container.env = [{ name: "MODE", value: "new" }];
  else container.resources.requests = randomRequests(random);
  if (copy.spec.replicas && random.chance(0.25)) copy.spec.replicas = random.between(1, 5);
  return copy;
}

export function randomCluster(random, options) {
  const nodes = randomNodes(random);
  const running = randomWorkloads(random, ["web", "api", "db"].slice(0, random.between(2, 3)), options);
  return { nodes, base: [...nodes], running, later: [] };
}

export const someNodes = (random, { nodes }) => random.some(nodes.map(nameOf), random.pick([1, 1, 1, 2]));
