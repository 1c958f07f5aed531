// Random pod specs. A trait adds one rule or need to a spec, and each scenario says how likely each trait is.
import { GPU, ZONES } from "./nodes.js";
import { HOSTNAME, isIn, selecting, ZONE } from "./objects.js";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

export function randomRequests(random) {
  return {
    cpu: random.pick(["250m", "500m", "1", "1", "1500m", "2"]),
    memory: random.pick(["256Mi", "512Mi", "1Gi", "2Gi"]),
  };
}

function addAffinity(spec, kind, rule) {
  spec.affinity = { ...spec.affinity, [kind]: { [REQUIRED]: rule } };
}

/** `app` is the pod's own workload, and `others` are those that came before it. */
const TRAITS = {
  selector(spec, random) {
    if (random.chance(0.3)) {
      spec.nodeSelector = random.pick([{ disk: "ssd" }, { [ZONE]: random.pick(ZONES) }]);
      return;
    }
    const terms = [
      isIn(ZONE, ...random.some(ZONES, 2)),
      { matchExpressions: [{ key: "disk", operator: "NotIn", values: ["hdd"] }] },
      { matchExpressions: [{ key: "disk", operator: random.pick(["Exists", "DoesNotExist"]) }] },
      { matchExpressions: [{ key: "generation", operator: random.pick(["Gt", "Lt"]), values: ["4"] }] },
    ];
    addAffinity(spec, "nodeAffinity", { nodeSelectorTerms: random.some(terms, random.between(1, 2)) });
  },
  toleration(spec, random) {
    const tolerations = [
      { key: "dedicated", operator: "Exists" },
      { key: "dedicated", value: "batch", effect: "NoSchedule" },
      { key: "dedicated", value: "infra" },
    ];
    spec.tolerations = [random.pick(tolerations)];
  },
  apart(spec, random, { app, others }) {
    const labelSelector = selecting(random.pick([app, app, ...others]));
    addAffinity(spec, "podAntiAffinity", [{ labelSelector, topologyKey: random.pick([HOSTNAME, HOSTNAME, ZONE]) }]);
  },
  beside(spec, random, { app, others }) {
    const labelSelector = selecting(random.pick([app, ...others]));
    addAffinity(spec, "podAffinity", [{ labelSelector, topologyKey: random.pick([HOSTNAME, ZONE, ZONE]) }]);
  },
  spread(spec, random, { app }) {
    spec.topologySpreadConstraints = random.some([ZONE, HOSTNAME], random.pick([1, 1, 2])).map((topologyKey) => ({
      topologyKey,
      maxSkew: random.pick([1, 1, 2]),
      whenUnsatisfiable: "DoNotSchedule",
      labelSelector: selecting(app),
      ...random.pick([
        {},
        {},
        { nodeTaintsPolicy: "Honor" },
        { minDomains: 3 },
        { matchLabelKeys: ["pod-template-hash"] },
      ]),
    }));
  },
  port(spec, random) {
    spec.containers[0].ports = [{ containerPort: 80, hostPort: random.pick([8080, 8081]) }];
  },
  gpu(spec) {
    spec.containers[0].resources.limits = { [GPU]: 1 };
  },
  init(spec, random) {
    const restartPolicy = random.pick(["Always", undefined]);
    spec.initContainers = [
      { name: "init", image: "init:1", restartPolicy, resources: { requests: randomRequests(random) } },
    ];
  },
};

const USUAL_ODDS = {
  selector: 0.15,
  toleration: 0.3,
  apart: 0.15,
  beside: 0.05,
  spread: 0.15,
  port: 0.05,
  gpu: 0.05,
  init: 0.1,
};

export function randomPodSpec(random, app, { others = [], odds = {} } = {}) {
  const spec = { containers: [{ name: "main", image: "app:1", resources: { requests: randomRequests(random) } }] };
  for (const [trait, probability] of Object.entries({ ...USUAL_ODDS, ...odds })) {
    if (random.chance(probability)) TRAITS[trait](spec, random, { app, others });
  }
  return spec;
}
