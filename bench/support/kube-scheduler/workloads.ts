// The workloads of kube-scheduler's own benchmark, scheduler_perf, as Kubernetes objects. That benchmark schedules its
// initial pods too. Here they are made with their nodes, so that both sides start from the same cluster.
import { type ApiObject, KINDS, type Kind } from "../../../test/conformance/control-plane/api.js";
import { times } from "../fleets.js";

const HOSTNAME = "kubernetes.io/hostname";
const ZONE = "topology.kubernetes.io/zone";
const [INITIAL_NAMESPACE, MEASURED_NAMESPACE] = ["sched-0", "sched-1"];
const NAMESPACES = [INITIAL_NAMESPACE, MEASURED_NAMESPACE];

interface Template {
  color?: string;
  cpu?: string;
  spec?: object;
}

interface Row {
  nodes: number;
  zones?: number;
  initialPods: number;
  /** The default is the template of the measured pods. */
  initial?: Template;
  /** This many initial pods in a row share a node. The default is 1. */
  packed?: number;
  measuredPods: number;
  measured: Template;
  /** Each measured pod must evict this many others. */
  victims?: number;
}

function related(color: string, kind: string, strength: "required" | "preferred", topologyKey: string): Template {
  const term = { labelSelector: { matchLabels: { color } }, topologyKey, namespaces: NAMESPACES };
  const terms = [strength === "required" ? term : { weight: 1, podAffinityTerm: term }];
  return { color, spec: { affinity: { [kind]: { [`${strength}DuringSchedulingIgnoredDuringExecution`]: terms } } } };
}

function spreadOverZones(color: string): Template {
  const labelSelector = { matchLabels: { color } };
  const constraint = { maxSkew: 5, topologyKey: ZONE, whenUnsatisfiable: "DoNotSchedule", labelSelector };
  return { color, spec: { topologySpreadConstraints: [constraint] } };
}

const SIZES = { nodes: 5000, initialPods: 5000, measuredPods: 5000 };
const HIGH_PRIORITY = { name: "high", value: 10 };

const ROWS: Record<string, Row> = {
  basic: { ...SIZES, initialPods: 1000, measuredPods: 10_000, measured: {} },
  "anti-affinity": {
    ...SIZES,
    initialPods: 1000,
    measuredPods: 2000,
    measured: related("green", "podAntiAffinity", "required", HOSTNAME),
  },
  affinity: { ...SIZES, zones: 1, measured: related("blue", "podAffinity", "required", ZONE) },
  // Pods that prefer each other's nodes fill them, at 40 to a node.
  "preferred-affinity": { ...SIZES, packed: 40, measured: related("red", "podAffinity", "preferred", HOSTNAME) },
  "preferred-anti-affinity": { ...SIZES, measured: related("yellow", "podAntiAffinity", "preferred", HOSTNAME) },
  spreading: { ...SIZES, zones: 3, initial: {}, measured: spreadOverZones("blue") },
  preemption: {
    nodes: 1000,
    initialPods: 4000,
    initial: { cpu: "900m" },
    packed: 4,
    measuredPods: 1000,
    measured: { cpu: "3", spec: { priorityClassName: HIGH_PRIORITY.name } },
    victims: 3,
  },
};

export const WORKLOAD_NAMES = Object.keys(ROWS);

export interface PerfWorkload {
  /** No object needs one of a later stage, so those of one stage can be made in any order. */
  cluster: ApiObject[][];
  pods: ApiObject[];
  evictions: number;
}

function object(kind: Kind, metadata: ApiObject["metadata"], body: object = {}): ApiObject {
  return { apiVersion: KINDS[kind].apiVersion, kind, metadata, ...body };
}

function node(index: number, zones: number | undefined): ApiObject {
  const name = `node-${index}`;
  const labels = { [HOSTNAME]: name, ...(zones && { [ZONE]: `zone${1 + (index % zones)}` }) };
  const size = { cpu: "4", memory: "32Gi", pods: "110" };
  const status = { capacity: size, allocatable: size, conditions: [{ type: "Ready", status: "True" }] };
  return object("Node", { name, labels }, { status });
}

function pod(namespace: string, index: number, { color, cpu = "100m", spec }: Template, nodeName?: string): ApiObject {
  const amounts = { cpu, memory: "500Mi" };
  const containers = [{ name: "pause", image: "pause", resources: { requests: amounts, limits: amounts } }];
  const metadata = { namespace, name: `pod-${index}`, labels: color ? { color } : undefined };
  // No kubelet runs, so a victim can leave only if it has no grace period.
  return object("Pod", metadata, { spec: { containers, nodeName, terminationGracePeriodSeconds: 0, ...spec } });
}

/** `scale` multiplies the numbers of nodes and pods. */
export function perfWorkload(name: string, scale: number): PerfWorkload {
  const row = ROWS[name];
  if (!row) throw new Error(`There is no workload "${name}". Use one of: ${WORKLOAD_NAMES.join(", ")}`);
  const { zones, measured, initial = measured, packed = 1, victims = 0 } = row;
  // Every size is a multiple of 1,000, so this keeps the sizes in their proportions.
  const scaled = (count: number): number => (count / 1000) * Math.ceil(1000 * scale);
  const nodes = times(scaled(row.nodes), (index) => node(index, zones));
  const running = times(scaled(row.initialPods), (index) =>
    pod(INITIAL_NAMESPACE, index, initial, nodes[Math.floor(index / packed)].metadata.name),
  );
  const prerequisites = [
    ...NAMESPACES.map((namespace) => object("Namespace", { name: namespace })),
    object("PriorityClass", { name: HIGH_PRIORITY.name }, { value: HIGH_PRIORITY.value }),
  ];
  const pods = times(scaled(row.measuredPods), (index) => pod(MEASURED_NAMESPACE, index, measured));
  return { cluster: [prerequisites, nodes, running], pods, evictions: victims * pods.length };
}
