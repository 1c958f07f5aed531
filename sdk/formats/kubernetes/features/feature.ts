// A feature is a part of Kubernetes that bears on placement beside a pod's own rules, such as volumes or budgets.
import type { FleetDocument, Location, Workload } from "../../../model/types.js";
import type { ApiKind } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import type { PodSet } from "../controllers/controller.js";
import type { ApiObject } from "../objects.js";
import type { PodSpec } from "../pod-schema.js";
import type { Subject } from "../relations.js";
import type { BoundPod } from "../running.js";
import type { Template } from "../template.js";

/** A workload was read from these: from a manifest, or from running pods. */
export interface Origin extends Subject {
  /** Running pods share templates across workloads, so a claim's name or an image must come from `pods`. */
  template: Template;
  /** This is the controller, or the Pod, that asks for pods which do not exist yet. */
  manifest?: ApiObject;
  podSet?: PodSet;
  /** The list is empty for a manifest. */
  pods: readonly BoundPod[];
  /** For running pods, this has the location of each of `pods`, which a feature may add to. */
  at?: readonly Location[];
  /** It is false where the question leaves these pods where they are, so that their own rules cannot matter. */
  mayBePlaced: boolean;
}

/** A manifest asks for these pods. */
export interface NewPods extends Pick<Subject, "id" | "namespace"> {
  manifest: ApiObject;
}

/** Each step changes what it is given, or names in `cluster.warnings` what it cannot honour. */
export interface FeatureReader {
  /** Returns a manifest's spec with what the cluster will add to it. This is called before the spec is read. */
  admit?(spec: PodSpec, pods: NewPods): PodSpec;
  /** Returns what else the feature reads of a running pod's spec. Pods that differ in it share no template. */
  meaning?(spec: PodSpec): unknown;
  /** Returns what the feature reads of a running pod outside its spec. Pods that differ in it share no workload. */
  distinguish?(pod: BoundPod): string | undefined;
  /** This is called for each workload, running or declared. A large dump has tens of thousands. */
  workload?(workload: Workload, origin: Origin): void;
  /** This is called last, when a file is read as a fleet. */
  fleet?(document: FleetDocument): void;
}

export interface Feature {
  /** The reader indexes these kinds, and `--cluster` fetches them. */
  readonly kinds: readonly ApiKind[];
  /** This is called each time that a file is read. It is the place to check and index the feature's objects. */
  start(cluster: Cluster): FeatureReader;
}
