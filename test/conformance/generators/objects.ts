// Plain Kubernetes objects, as a user writes them. None names a namespace.
import { KINDS } from "../control-plane/api.js";

export const HOSTNAME = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const DRIVER = "disk.example.org";

export function object(kind, name, body = {}, labels = undefined) {
  return { apiVersion: KINDS[kind].apiVersion, kind, metadata: { name, labels }, ...body };
}

export const nameOf = ({ metadata }) => metadata.name;
export const selecting = (app) => ({ matchLabels: { app } });
export const isIn = (key, ...values) => ({ matchExpressions: [{ key, operator: "In", values }] });

/** Wraps a pod's spec in a workload of this kind. `more` goes into the workload's own spec. */
export function workload(kind, app, podSpec, more = {}) {
  if (kind === "Pod") return object(kind, app, { spec: podSpec }, { app });
  const template = { metadata: { labels: { app } }, spec: podSpec };
  if (kind !== "Job") return object(kind, app, { spec: { selector: selecting(app), template, ...more } }, { app });
  // The Job waits for the kubelet's report of a pod's end, whose time spares it a backoff.
  const spec = {
    template: { ...template, spec: { ...podSpec, restartPolicy: "Never" } },
    podReplacementPolicy: "Failed",
  };
  return object(kind, app, { spec: { ...spec, backoffLimit: 100, ...more } }, { app });
}

export const podSpecOf = ({ spec }) => spec.template?.spec ?? spec;

const CORDON_TAINT = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

/** Returns a node's spec once it is cordoned or reopened, with the taints as the node lifecycle controller sets them. */
export function cordoned({ taints = [] }, unschedulable = true) {
  const others = taints.filter(({ key }) => key !== CORDON_TAINT.key);
  return { unschedulable, taints: unschedulable ? [...others, CORDON_TAINT] : others };
}

export function claim(name, storageClassName, accessMode = "ReadWriteOnce") {
  const spec = { storageClassName, accessModes: [accessMode], resources: { requests: { storage: "1Gi" } } };
  return object("PersistentVolumeClaim", name, { spec });
}

/** Returns a volume that suits the claim, and that only nodes with this label can reach. */
export function volumeFor({ metadata: { name }, spec: { storageClassName, accessModes } }, key, value) {
  const spec = {
    storageClassName,
    accessModes,
    capacity: { storage: "1Gi" },
    csi: { driver: DRIVER, volumeHandle: name },
    nodeAffinity: { required: { nodeSelectorTerms: [isIn(key, value)] } },
  };
  return object("PersistentVolume", `volume-${name}`, { spec });
}
