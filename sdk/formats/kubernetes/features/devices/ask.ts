// Each way of asking for cards in Kubernetes is read into an ask. These are the parts that they share.
import { isDictionary } from "../../../../model/dictionary.js";
import type { GpuRequest, Workload } from "../../../../model/types.js";
import type { RawPod } from "../../live-pods.js";
import type { Template } from "../../template.js";
import type { Cause } from "../../warnings.js";

/** This is one running pod, or all the pods of a manifest. */
export interface Asker {
  /** This is the id of the workload. */
  id: string;
  namespace: string;
  replicas: Workload["replicas"];
  template: Template;
  annotations: Readonly<Record<string, unknown>>;
  /** These two are set only for a running pod. */
  node?: string;
  body?: RawPod;
}

export interface Ask {
  /** It is undefined if the pod takes no card, whatever its resources say. */
  gpu: GpuRequest | undefined;
  /** A running pod holds the cards with these numbers. */
  cards?: readonly number[];
  /** These resources of the pod's are no resources of its node. */
  replaces?: readonly string[];
  /** The pod can run only on one of these nodes. */
  nodes?: readonly string[];
  /** These matter only if the pod may be placed. */
  doubts?: readonly Cause[];
  /** These matter even if the pod stays, since they bear on what it leaves to others. */
  estimates?: readonly Cause[];
}

const NO_ANNOTATIONS = {};

export function annotationsOf(object: { metadata?: unknown } | undefined): Readonly<Record<string, unknown>> {
  const metadata = object?.metadata;
  const annotations = isDictionary(metadata) && metadata.annotations;
  return isDictionary(annotations) ? annotations : NO_ANNOTATIONS;
}
