// Groups bound pods into running workloads: one for each controller, as far as its pods are alike.

import { deepEqual } from "../../model/deep-equal.js";
import { compareText, own } from "../../model/dictionary.js";
import { groupBy } from "../../model/group-by.js";
import { LIMITS } from "../../model/limits.js";
import type { Location, RunningWorkload, Workload } from "../../model/types.js";
import { VARIANT_OF } from "../../model/well-known-labels.js";
import type { Cluster } from "./cluster.js";
import type { Origin } from "./features/feature.js";
import { PER_POD_LABELS, REVISION_LABELS, TERMINATING } from "./labels.js";
import { healthOf } from "./pod-health.js";
import type { Pod } from "./pods.js";
import { idOf, type Reference } from "./references.js";
import { type Template, toWorkload } from "./template.js";
import { notice } from "./warnings.js";

const MIXED_PODS = notice(
  "mixed-pods",
  "pods that differ from the others of their controller are listed as ID~2 and so on, and placing ID replaces them",
);

export type BoundPod = Pod & { node: string };

export function isBound(pod: Pod): pod is BoundPod {
  return pod.node !== undefined;
}

export function isTerminating(pod: Pod): boolean {
  return pod.metadata.deletionTimestamp !== undefined;
}

/** A terminating pod keeps its room, but its controller no longer counts it. */
function countedBy(pod: Pod): Reference | undefined {
  return pod.isStatic || isTerminating(pod) ? undefined : pod.owner;
}

function labelsText({ metadata: { labels = {} } }: Pod, counts: (key: string) => boolean): string {
  let text = "";
  for (const key of Object.keys(labels).sort()) if (counts(key)) text += `${key}\0${labels[key]}\0`;
  return text;
}

const isRevision = (key: string): boolean => REVISION_LABELS.has(key);
const isChosen = (key: string): boolean => !REVISION_LABELS.has(key) && !PER_POD_LABELS.has(key);

/**
 * One workload has one set of needs, rules and labels, so pods that differ in them cannot share one. The first set
 * is the one that the controller's manifest most likely describes: the largest of the newest revision.
 */
function alikeSets(pods: BoundPod[], cluster: Cluster): BoundPod[][] {
  if (pods.length === 1) return [pods];
  const [{ template, metadata }] = pods;
  const mark = cluster.distinguish(pods[0]);
  const isAlike = (pod: BoundPod): boolean =>
    pod.template === template && deepEqual(pod.metadata.labels, metadata.labels) && cluster.distinguish(pod) === mark;
  if (pods.every(isAlike)) return [pods];
  const sets = [...groupBy<BoundPod, Template>(pods, (pod) => pod.template).values()].flatMap((set) => [
    ...groupBy(set, (pod) => labelsText(pod, isChosen) + cluster.distinguish(pod)).values(),
  ]);
  if (sets.length === 1) return sets;
  sets.sort((a, b) => b.length - a.length);
  const created = (pod: Pod): string => String(pod.metadata.creationTimestamp ?? "");
  const newest = sets.flat().reduce((best, pod) => (compareText(created(pod), created(best)) > 0 ? pod : best));
  const revision = labelsText(newest, isRevision);
  const first = sets.findIndex((set) => set.some((pod) => labelsText(pod, isRevision) === revision));
  return [sets[first], ...sets.toSpliced(first, 1)];
}

function sharedLabels(pods: readonly Pod[]): Record<string, string> {
  const { labels = {} } = pods[0].metadata;
  if (pods.length === 1) return { ...labels };
  const isShared = ([key, value]: [string, string]): boolean =>
    isChosen(key) || pods.every((pod) => own(pod.metadata.labels ?? {}, key) === value);
  return Object.fromEntries(Object.entries(labels).filter(isShared));
}

/** A StatefulSet's ordinals are its replica numbers. Other pods have none, and are numbered as they are listed. */
function numbered(pods: readonly BoundPod[]): { pod: BoundPod; replica?: number }[] {
  const unnumbered = pods.map((pod) => ({ pod }));
  if (countedBy(pods[0])?.kind !== "StatefulSet") return unnumbered;
  const entries = pods.map((pod) => ({ pod, replica: Number(/-(\d+)$/.exec(pod.self.name)?.[1]) }));
  const areOrdinals = new Set(entries.map(({ replica }) => replica)).size === entries.length;
  if (!areOrdinals || !entries.every(({ replica }) => replica < LIMITS.replicas)) return unnumbered;
  return entries.sort((a, b) => a.replica - b.replica);
}

function locate({ pod, replica }: { pod: BoundPod; replica?: number }): Location {
  const location: Location = { node: pod.node, name: `${pod.self.namespace}/${pod.self.name}` };
  const health = healthOf(pod);
  if (replica !== undefined) location.replica = replica;
  if (health !== "ready") location.health = health;
  return location;
}

/** A pod with affinity may have to follow its partner, from any node. */
function mayBeMoved(pods: readonly BoundPod[], { disruptsRunning, sparedNodes }: Cluster): boolean {
  const follows = pods[0].template.spec.affinity?.podAffinity !== undefined;
  return disruptsRunning && (follows || pods.some(({ node }) => !sparedNodes.has(node)));
}

function toRunning(id: string, pods: readonly BoundPod[], cluster: Cluster): RunningWorkload {
  const [pod] = pods;
  const labels = sharedLabels(pods);
  if (isTerminating(pod)) labels[TERMINATING] = "true";
  // A static or terminating pod goes nowhere else: a drain passes over it, and nothing moves or preempts it.
  const isTied = pod.isStatic || isTerminating(pod);
  const isDaemon = pod.owner?.kind === "DaemonSet";
  const stated: Partial<Workload> = isTied
    ? { replicas: "all", require: { node: pod.node }, migrate: "never" }
    : isDaemon
      ? { replicas: "all", daemon: true }
      : { replicas: pods.length };
  const entries = numbered(pods);
  const at = entries.map(locate);
  const origin: Origin = {
    id,
    namespace: pod.self.namespace,
    labels,
    isController: countedBy(pod) !== undefined,
    template: pod.template,
    pods: entries.map((entry) => entry.pod),
    at,
    mayBePlaced: cluster.reading === "workloads" || (!isTied && !isDaemon && mayBeMoved(pods, cluster)),
  };
  return Object.assign(toWorkload(origin, stated, cluster), { at });
}

export function groupPods(pods: readonly BoundPod[], cluster: Cluster): RunningWorkload[] {
  return [...groupBy(pods, (pod) => idOf(countedBy(pod) ?? pod.self))].flatMap(([id, group]) => {
    const sets = alikeSets(group, cluster);
    if (sets.length > 1) cluster.warnings.add(MIXED_PODS, id);
    return sets.map((set, index) => {
      if (index === 0) return toRunning(id, set, cluster);
      const variant = toRunning(`${id}~${index + 1}`, set, cluster);
      return { ...variant, labels: { ...variant.labels, [VARIANT_OF]: id } };
    });
  });
}
