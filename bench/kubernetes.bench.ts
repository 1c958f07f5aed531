// Times the reading of a cluster dump against JSON.parse of the same text.
import { Bench } from "tinybench";
import { readFleet } from "../sdk/formats/index.js";
import { writeYaml } from "../sdk/formats/text/yaml.js";
import { createFleet } from "../sdk/index.js";

const PODS_PER_NODE = 30;
const DAEMONS_PER_NODE = 3;
const REPLICAS = 9;
const TIME = "2030-01-31T18:00:00Z";

const uid = (index: number): string => `${index.toString(16).padStart(8, "0")}-1f2e-4d3c-8b4a-596877869504`;
const address = (index: number): string => `10.${index >> 16}.${(index >> 8) & 255}.${index & 255}`;
const conditions = (types: string[]): object[] =>
  types.map((type) => ({ type, status: "True", lastTransitionTime: TIME }));

function node(index: number): object {
  const name = `node-${index}`;
  const size = { cpu: "63770m", memory: "258210412Ki", "ephemeral-storage": "95491281146", pods: "110" };
  const labels = {
    "kubernetes.io/arch": "amd64",
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    "topology.kubernetes.io/zone": `zone-${index % 3}`,
  };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, uid: uid(index), creationTimestamp: TIME, labels },
    spec: { podCIDR: `${address(index << 8)}/24` },
    status: { allocatable: size, capacity: size, conditions: conditions(["Ready"]) },
  };
}

/** A third of the Deployments have anti-affinity. */
function affinityOf(app: string, group: number, daemonOn: string | undefined): object | undefined {
  if (daemonOn) {
    const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In", values: [daemonOn] }] }];
    return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  }
  const term = { labelSelector: { matchLabels: { app } }, topologyKey: "kubernetes.io/hostname" };
  return group % 3 === 0 ? { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } : undefined;
}

function pod(index: number, nodes: number): object {
  const nodeName = `node-${index % nodes}`;
  const isDaemon = index < nodes * DAEMONS_PER_NODE;
  const group = Math.floor(index / (isDaemon ? nodes : REPLICAS));
  const app = `${isDaemon ? "agent" : "app"}-${group}`;
  const owner = isDaemon ? { kind: "DaemonSet", name: app } : { kind: "ReplicaSet", name: `${app}-6d4b9c7f5` };
  const token = `kube-api-access-${index.toString(36)}`;
  const requests = { cpu: `${50 + (group % 997)}m`, memory: `${64 + (group % 1009)}Mi` };
  const container = {
    name: "main",
    image: `example/${app}:1.4.2`,
    imagePullPolicy: "IfNotPresent",
    env: ["LOG_LEVEL", "REGION", "UPSTREAM"].map((name) => ({ name, value: `${app}-setting` })),
    ports: [{ containerPort: 8080, name: "http", protocol: "TCP" }],
    readinessProbe: { httpGet: { path: "/ready", port: 8080, scheme: "HTTP" }, periodSeconds: 10, timeoutSeconds: 1 },
    resources: { limits: { memory: requests.memory }, requests },
    terminationMessagePath: "/dev/termination-log",
    volumeMounts: [{ mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", name: token, readOnly: true }],
  };
  const sources = [{ serviceAccountToken: { expirationSeconds: 3607, path: "token" } }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name: `${owner.name}-${index.toString(36)}`,
      generateName: `${owner.name}-`,
      namespace: `team-${group % 40}`,
      uid: uid(index),
      resourceVersion: String(1e6 + index),
      creationTimestamp: TIME,
      labels: { app, "app.kubernetes.io/part-of": "shop", "pod-template-hash": "6d4b9c7f5" },
      ownerReferences: [{ apiVersion: "apps/v1", ...owner, uid: uid(group), controller: true }],
    },
    spec: {
      affinity: affinityOf(app, group, isDaemon ? nodeName : undefined),
      containers: [container],
      dnsPolicy: "ClusterFirst",
      nodeName,
      preemptionPolicy: "PreemptLowerPriority",
      priority: 0,
      restartPolicy: "Always",
      schedulerName: "default-scheduler",
      serviceAccountName: "default",
      terminationGracePeriodSeconds: 30,
      tolerations: ["not-ready", "unreachable"].map((state) => ({
        effect: "NoExecute",
        key: `node.kubernetes.io/${state}`,
        operator: "Exists",
        tolerationSeconds: 300,
      })),
      volumes: [{ name: token, projected: { defaultMode: 420, sources } }],
    },
    status: {
      phase: "Running",
      conditions: conditions(["Initialized", "Ready", "ContainersReady", "PodScheduled"]),
      containerStatuses: [
        { name: "main", image: container.image, ready: true, restartCount: 0, state: { running: { startedAt: TIME } } },
      ],
      hostIP: address(index % nodes),
      podIP: address(index),
      qosClass: "Burstable",
      startTime: TIME,
    },
  };
}

function dump(nodes: number): string {
  const items = [
    ...Array.from({ length: nodes }, (_, index) => JSON.stringify(node(index))),
    ...Array.from({ length: nodes * PODS_PER_NODE }, (_, index) => JSON.stringify(pod(index, nodes))),
  ];
  return `{"apiVersion":"v1","kind":"List","items":[${items.join(",")}]}`;
}

/** Returns the time of each task's fastest run, in milliseconds. */
function time(tasks: Record<string, () => unknown>, iterations: number): number[] {
  const bench = new Bench({ iterations, time: 0, warmup: false, throws: true });
  for (const [name, task] of Object.entries(tasks)) {
    bench.add(name, () => void task(), { async: false, beforeEach: () => globalThis.gc?.() });
  }
  return bench.runSync().map(({ result }) => ("latency" in result ? result.latency.min : Number.NaN));
}

const rows: Record<string, string | number>[] = [];

function measure(format: "JSON" | "YAML", nodes: number, iterations: number): number {
  const json = dump(nodes);
  const text = format === "JSON" ? json : writeYaml([JSON.parse(json)]);
  const document = readFleet(text);
  const tasks = { parse: () => JSON.parse(json), read: () => readFleet(text), create: () => createFleet(document) };
  const [parse, read, create] = time(tasks, iterations);
  rows.push({
    format,
    nodes,
    pods: nodes * PODS_PER_NODE,
    MB: Math.round(text.length / 1e6),
    "JSON.parse, ms": Math.round(parse),
    "readFleet, ms": Math.round(read),
    "createFleet, ms": Math.round(create),
    "both ÷ JSON.parse": Number(((read + create) / parse).toFixed(2)),
  });
  return read + create;
}

const small = measure("JSON", 500, 5);
const large = measure("JSON", 5000, 2);
measure("YAML", 500, 2);
console.table(rows);
console.log("Target: a ratio of at most 3 for JSON.");
console.log(`Ten times the input takes ${(large / small).toFixed(1)} times as long.`);
