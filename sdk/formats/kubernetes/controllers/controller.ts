// A controller is a kind of object that makes pods. This is what each one declares, and the parts that they share.
import * as v from "valibot";
import { isDictionary } from "../../../model/dictionary.js";
import { LIMITS } from "../../../model/limits.js";
import { list, text } from "../../../model/schema-parts.js";
import type { Rollout, Workload } from "../../../model/types.js";
import type { ApiKind } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import { podSpecSchema, SPEC_KEYS } from "../pod-schema.js";
import type { Reference } from "../references.js";
import { integer, type Metadata, metadata, misplaced, scalar, someFields } from "../schema-parts.js";

export type PodTemplate = v.InferOutput<typeof podTemplate>;

/** A set of pods that are alike. It becomes one workload. */
export interface PodSet extends Pick<Workload, "gang"> {
  /** This tells apart the sets of one object, and ends the workload's id. */
  role?: string;
  /** It is undefined where the manifest leaves the count to the server. */
  replicas: number | "all" | undefined;
  template: PodTemplate;
  /** The controller adds these labels to those of the template. */
  labels?: Record<string, string>;
  isSuspended?: boolean;
  /** The controller makes a volume claim for each pod from each of these. They have not been checked. */
  claimTemplates?: readonly unknown[];
  /** Where a StatefulSet makes the claims, they are named `TEMPLATE-NAME-ORDINAL` after it. */
  claimOwner?: { name: string; firstOrdinal: number };
}

export interface Manifest {
  body: Record<string, unknown>;
  reference: Reference;
  metadata: Metadata;
  annotations: Readonly<Record<string, string>>;
  cluster: Cluster;
}

/** This says which object, and which of its sets, a running pod belongs to. The kind defaults to the controller's. */
export type Membership = Pick<Reference, "name"> & Partial<Pick<Reference, "kind" | "role">>;

export interface Controller extends ApiKind {
  podSets(manifest: Manifest): PodSet[];
  /** A kind that replaces its pods when `spec.template` changes reads its strategy with this. */
  rollout?(body: Record<string, unknown>): Rollout;
  /** An autoscaler can set its `spec.replicas`, and a manifest without that field keeps the count. */
  readonly isScalable?: boolean;
  /** `identify` is asked about the pods whose direct owner is of one of these kinds. */
  readonly ownerKinds?: readonly string[];
  /** Recognizes a running pod as its own, so that the pod gets the id of its manifest's set. */
  identify?(owner: Reference, labels: Readonly<Record<string, string>>, cluster: Cluster): Membership | undefined;
}

export const count = v.optional(integer(0, LIMITS.replicas));
export const misplacedPodKeys = misplaced(SPEC_KEYS, "template.spec");
export const podTemplate = someFields({ metadata: v.optional(metadata), spec: podSpecSchema, ...misplacedPodKeys });

export const conditions = v.optional(list(someFields({ type: v.optional(text), status: v.optional(scalar) })));

const ENDINGS: ReadonlySet<string | undefined> = new Set(["Complete", "Completed", "Succeeded", "Failed"]);

export function hasEnded(status: { conditions?: v.InferOutput<typeof conditions> } | undefined): boolean {
  return status?.conditions?.some(({ type, status }) => ENDINGS.has(type) && status === "True") ?? false;
}

export const KUEUE_QUEUE = "kueue.x-k8s.io/queue-name";

/** Kueue suspends a job only until it admits it, so such a job is judged as it will run. */
export function staysSuspended(suspend: boolean | undefined, job: Metadata | undefined): boolean {
  return suspend === true && job?.labels?.[KUEUE_QUEUE] === undefined;
}

/** Returns a field of a raw object, or undefined where the path leads nowhere. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (isDictionary(inner) ? inner[key] : undefined), value);
}
