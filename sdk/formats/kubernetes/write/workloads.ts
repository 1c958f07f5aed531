// Writes workloads as controllers, and running ones as bound Pods.
import type { Location, RunningWorkload, Workload } from "../../../model/types.js";
import { JOB_NAME_LABELS, JOB_UID_LABELS, MIRROR, TERMINATING } from "../labels.js";
import type { Reference } from "../references.js";
import { compact } from "../template.js";
import { isLabelKey, isLabelValue, objectName, referenceOf, shortName, WORKLOAD_LABEL } from "./names.js";
import type { Lose, Output } from "./output.js";
import { writeAutoscaler, writeRevision, writeStrategy } from "./rollouts.js";
import { writeTemplate } from "./template.js";

function identify({ id, replicas }: Workload, lose: Lose): Reference {
  const { namespace, kind, name } = referenceOf(id);
  const fitting = replicas === "all" ? "DaemonSet" : kind === "DaemonSet" ? "Deployment" : kind;
  // A Job's name may have dots, but must fit in a label.
  const isShort = fitting === "StatefulSet" || (fitting.endsWith("Job") && !isLabelValue(name));
  const written = isShort ? shortName(name) : objectName(name);
  if (written !== name) lose("ids as they are spelt, so they are renamed");
  return { namespace, kind: fitting, name: written };
}

function writeAnnotations({ annotations = {} }: Workload, lose: Lose): Record<string, string> {
  const valid = Object.entries(annotations).filter(([key]) => isLabelKey(key.toLowerCase()));
  if (valid.length < Object.keys(annotations).length) lose("labels and annotations whose spelling it forbids");
  return Object.fromEntries(valid);
}

const WITH_SELECTOR = new Set(["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"]);

/** Returns the controller, and its autoscaler if it has one. */
export function writeController(workload: Workload, output: Output): object[] {
  const lose: Lose = (what) => output.lose(what, workload.id, "workload");
  const { replicas = 1, migrate } = workload;
  if (migrate === "never") lose("migrate");
  const { kind, ...names } = identify(workload, lose);
  if (workload.protection && !(kind === "Pod" && workload.protection === "no-controller")) lose("protection");
  const { labels, spec } = writeTemplate(workload, output, lose);
  const metadata = { ...names, ...compact({ annotations: writeAnnotations(workload, lose) }) };
  const isPod = kind === "Pod" && replicas === 1;
  if ((isPod || kind.endsWith("Job")) && (workload.rollout || workload.autoscale))
    lose(`rollout or autoscale on a ${kind}`);
  if (isPod) return [{ apiVersion: "v1", kind, metadata: { ...metadata, labels }, spec }];
  if (kind === "Job" || kind === "CronJob") {
    if (kind === "CronJob") lose("a CronJob without its schedule, so it becomes a Job");
    // The server labels a Job's pods with its name and uid, and refuses labels that name another Job.
    const serversOwn = [...JOB_NAME_LABELS, ...JOB_UID_LABELS];
    const kept = Object.fromEntries(Object.entries(labels).filter(([key]) => !serversOwn.includes(key)));
    const template = { metadata: { labels: kept }, spec: { ...spec, restartPolicy: "Never" } };
    return [{ apiVersion: "batch/v1", kind: "Job", metadata, spec: { parallelism: replicas, template } }];
  }
  if (!WITH_SELECTOR.has(kind)) lose(`the kind ${kind} here, so it becomes a Deployment`);
  const written = WITH_SELECTOR.has(kind) ? kind : "Deployment";
  const controller = {
    apiVersion: "apps/v1",
    kind: written,
    metadata,
    spec: {
      ...(replicas !== "all" && !workload.autoscale && { replicas }),
      ...writeStrategy(workload, written, lose),
      selector: { matchLabels: { [WORKLOAD_LABEL]: labels[WORKLOAD_LABEL] } },
      template: { metadata: { labels, ...writeRevision(workload) }, spec },
    },
  };
  return [controller, ...writeAutoscaler(workload, { ...names, kind: written }, lose)];
}

/** A replica's tasks become one pod, which goes where its first task is. */
function podLocations({ at, tasks }: RunningWorkload): Location[] {
  return at.filter(({ task }) => task === undefined || !tasks || task === tasks[0].name);
}

export function writePods(workload: RunningWorkload, output: Output): object[] {
  const lose: Lose = (what) => output.lose(what, workload.id, "running workload");
  const at = podLocations(workload);
  const { id, replicas = at.length, migrate } = workload;
  const isAlone = referenceOf(id).kind === "Pod" && at.length === 1;
  const isTied = isAlone && replicas === "all";
  if (migrate === "never" && !isTied) lose("migrate");
  if (at.some(({ gpus }) => gpus?.length)) lose("the numbers of the cards in use");
  if (replicas !== "all" && replicas !== at.length) lose("a count of replicas that are not running");
  if ([workload, ...at].some(({ protection }) => protection && !(isAlone && protection === "no-controller")))
    lose("protection");
  if (at.some(({ health = "ready" }) => health !== "ready")) lose("the health of replicas");
  if (compact(workload).annotations) lose("annotations");
  // The reader sets apart the pods of one controller that differ, and will do so again.
  const { namespace, kind, name } = identify({ ...workload, id: id.replace(/(?<=\/.+)~\d+$/, "") }, lose);
  const { labels, spec } = writeTemplate(workload, output, lose);
  const apiVersion = kind.endsWith("Job") ? "batch/v1" : "apps/v1";
  // The API server wants a uid, though the owner is not written.
  const owner = { apiVersion, kind, name, uid: `${namespace}/${kind}/${name}`, controller: true };
  const tie = workload.labels?.[TERMINATING]
    ? { deletionTimestamp: new Date(0).toISOString() }
    : { annotations: { [MIRROR]: name } };

  const podName = ({ replica, name: given }: Location): string => {
    if (isAlone) return name;
    if (given?.startsWith(`${namespace}/`)) return objectName(given.slice(namespace.length + 1));
    if (kind === "StatefulSet" && replica !== undefined) return `${name}-${replica}`;
    return `${name}-${kind === "StatefulSet" ? "" : "pod-"}${output.nextPod(`${namespace}/${name}`)}`;
  };
  return at.map((location) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      namespace,
      name: podName(location),
      labels,
      ...(isTied && tie),
      ...(!isAlone && { ownerReferences: [owner] }),
    },
    spec: { nodeName: objectName(location.node), ...spec },
    status: { phase: "Running" },
  }));
}
