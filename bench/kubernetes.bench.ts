// Times the reading of a cluster dump against JSON.parse of the same text.
import { Bench } from "tinybench";
import { readFleet } from "../sdk/formats/index.js";
import { writeYaml } from "../sdk/formats/text/yaml.js";
import { createFleet } from "../sdk/index.js";

const PODS_PER_NODE = 30;
const DAEMONS_PER_NODE = 3;
const REPLICAS = 9;
/** In a dump with storage, one workload in this many is a StatefulSet with a disk for each pod. */
const STATEFUL_EVERY = 5;
const DRIVER = "ebs.csi.aws.com";
const ZONE = "topology.kubernetes.io/zone";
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

function csiNode(index: number): object {
  const drivers = [{ name: DRIVER, nodeID: uid(index), topologyKeys: [ZONE], allocatable: { count: 25 } }];
  const metadata = { name: `node-${index}`, uid: uid(index), creationTimestamp: TIME };
  return { apiVersion: "storage.k8s.io/v1", kind: "CSINode", metadata, spec: { drivers } };
}

/** Returns a claim, and the volume that is bound to it in the zone of its pod's node. */
function disk(claim: { name: string; namespace: string }, index: number, nodes: number): object[] {
  const volumeName = `pvc-${uid(index)}`;
  const stamps = { uid: uid(index), resourceVersion: String(1e6 + index), creationTimestamp: TIME };
  const shared = { accessModes: ["ReadWriteOnce"], storageClassName: "gp3", volumeMode: "Filesystem" };
  const capacity = { storage: "100Gi" };
  const matchExpressions = [{ key: ZONE, operator: "In", values: [`zone-${(index % nodes) % 3}`] }];
  return [
    {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { ...claim, ...stamps, annotations: { "pv.kubernetes.io/bind-completed": "yes" } },
      spec: { ...shared, resources: { requests: capacity }, volumeName },
      status: { accessModes: shared.accessModes, capacity, phase: "Bound" },
    },
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: volumeName, ...stamps, annotations: { "pv.kubernetes.io/provisioned-by": DRIVER } },
      spec: {
        ...shared,
        capacity,
        claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", ...claim, uid: uid(index) },
        csi: { driver: DRIVER, fsType: "ext4", volumeHandle: `vol-${index}` },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
      },
      status: { phase: "Bound" },
    },
  ];
}

/** Returns a pod, and after it the claim and the volume that it uses, if any. */
function podObjects(index: number, nodes: number, hasStorage: boolean): object[] {
  const nodeName = `node-${index % nodes}`;
  const isDaemon = index < nodes * DAEMONS_PER_NODE;
  const group = Math.floor(index / (isDaemon ? nodes : REPLICAS));
  const app = `${isDaemon ? "agent" : "app"}-${group}`;
  const isStateful = hasStorage && !isDaemon && group % STATEFUL_EVERY === 0;
  const kind = isDaemon ? "DaemonSet" : isStateful ? "StatefulSet" : "ReplicaSet";
  const owner = { kind, name: kind === "ReplicaSet" ? `${app}-6d4b9c7f5` : app };
  const name = `${owner.name}-${isStateful ? index % REPLICAS : index.toString(36)}`;
  const namespace = `team-${group % 40}`;
  const claims = isStateful ? [{ name: "data", persistentVolumeClaim: { claimName: `data-${name}` } }] : [];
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
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name,
      generateName: `${owner.name}-`,
      namespace,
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
      volumes: [...claims, { name: token, projected: { defaultMode: 420, sources } }],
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
  return [pod, ...(isStateful ? disk({ name: `data-${name}`, namespace }, index, nodes) : [])];
}

/** There is one budget for each workload. Its `maxUnavailable` makes the reader look for the pods' controller. */
function budget(group: number): object {
  const metadata = { name: `app-${group}`, namespace: `team-${group % 40}`, uid: uid(group), creationTimestamp: TIME };
  const spec = { maxUnavailable: 1, selector: { matchLabels: { app: `app-${group}` } } };
  const status = {
    currentHealthy: REPLICAS,
    desiredHealthy: REPLICAS - 1,
    disruptionsAllowed: 1,
    expectedPods: REPLICAS,
  };
  return { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata, spec, status };
}

function dump(nodes: number, hasStorage: boolean, hasBudgets: boolean): string {
  const items = [
    ...Array.from({ length: nodes }, (_, index) => JSON.stringify(node(index))),
    ...Array.from({ length: nodes * PODS_PER_NODE }, (_, index) =>
      podObjects(index, nodes, hasStorage)
        .map((object) => JSON.stringify(object))
        .join(),
    ),
    ...Array.from({ length: hasStorage ? nodes : 0 }, (_, index) => JSON.stringify(csiNode(index))),
    ...Array.from({ length: hasBudgets ? (nodes * PODS_PER_NODE) / REPLICAS : 0 }, (_, group) =>
      JSON.stringify(budget(group)),
    ),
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

function measure(
  format: "JSON" | "YAML",
  nodes: number,
  iterations: number,
  { hasStorage = false, hasBudgets = false } = {},
): number {
  const json = dump(nodes, hasStorage, hasBudgets);
  const text = format === "JSON" ? json : writeYaml([JSON.parse(json)]);
  const document = readFleet(text);
  const tasks = { parse: () => JSON.parse(json), read: () => readFleet(text), create: () => createFleet(document) };
  const [parse, read, create] = time(tasks, iterations);
  rows.push({
    format: `${format}${hasStorage ? ", with volumes" : ""}${hasBudgets ? ", with budgets" : ""}`,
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
measure("JSON", 5000, 2, { hasStorage: true });
measure("JSON", 5000, 2, { hasBudgets: true });
measure("YAML", 500, 2);
console.table(rows);
console.log("Target: a ratio of at most 3 for JSON.");
console.log(`Ten times the input takes ${(large / small).toFixed(1)} times as long.`);
