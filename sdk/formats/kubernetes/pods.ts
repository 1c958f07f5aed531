// Checks pods. This runs once for each pod of a dump, so a spec that repeats is read only once.
import { duplicateError } from "../../model/consistency.js";
import { deepEqual } from "../../model/deep-equal.js";
import { isDictionary } from "../../model/dictionary.js";
import { parse } from "../../model/validate.js";
import type { Cluster } from "./cluster.js";
import { MIRROR } from "./labels.js";
import type { ApiObject } from "./objects.js";
import { topOwner } from "./owners.js";
import { readHead } from "./pod-head.js";
import { essenceOf, hasStorage, type PodSpec, podSpecSchema, REQUIRED, SPEC_KEYS } from "./pod-schema.js";
import { idOf, type Reference, referenceTo } from "./references.js";
import { heldSpec } from "./resize.js";
import { type Metadata, misplaced, someFields } from "./schema-parts.js";
import { readTemplate, type Template } from "./template.js";

export interface Pod {
  object: ApiObject;
  self: Reference;
  /** This is the object that users write, such as the Deployment above the pod's ReplicaSet. */
  owner: Reference | undefined;
  metadata: Metadata;
  /** Pods whose specs say the same share one template, also across workloads. */
  template: Template;
  node: string | undefined;
  /** A waiting pod has preempted others on this node, and the scheduler holds room for it there. */
  nominatedNode: string | undefined;
  /** The kubelet runs it from a file, and the Pod only mirrors it. */
  isStatic: boolean;
  /** A cluster made or ran it, so its node is a result and no demand. */
  isFromCluster: boolean;
}

const writtenSchema = someFields({ spec: podSpecSchema, ...misplaced(SPEC_KEYS, "spec") });

/** Adds a name to those that are taken, and refuses one that already is. */
export function claimName(taken: Set<string>, what: string, name: string): void {
  const before = taken.size;
  taken.add(name);
  if (taken.size === before) throw duplicateError(what, name, ["metadata", "name"]);
}

/** Returns a bound pod's spec without the parts that only record where it is. */
function unbind({ nodeName: _, ...spec }: PodSpec, isDaemon: boolean): PodSpec {
  const { [REQUIRED]: required, ...preferences } = spec.affinity?.nodeAffinity ?? {};
  if (!isDaemon || !required) return spec;
  const terms = required.nodeSelectorTerms
    .filter(({ matchExpressions }) => matchExpressions?.length)
    .map(({ matchExpressions }) => ({ matchExpressions }));
  const nodeAffinity = terms.length > 0 ? { ...preferences, [REQUIRED]: { nodeSelectorTerms: terms } } : preferences;
  return { ...spec, affinity: { ...spec.affinity, nodeAffinity } };
}

/** Two templates are one if this is equal. It must cover whatever a feature reads of a running pod's spec. */
function meaningOf({ fields, spec }: Template, cluster: Cluster): string {
  return JSON.stringify([
    fields,
    spec.affinity?.podAffinity,
    spec.affinity?.podAntiAffinity,
    spec.topologySpreadConstraints,
    hasStorage(spec.volumes),
    spec.resourceClaims,
    spec.schedulerName ?? "default-scheduler",
    spec.runtimeClassName,
    spec.priorityClassName,
    cluster.features.map((feature) => feature.meaning?.(spec)),
  ]);
}

export class PodReader {
  readonly #cluster: Cluster;
  readonly #ids = new Set<string>();
  readonly #byEssence = new Map<string, Template>();
  readonly #byMeaning = new Map<string, Template>();
  #last: { essence: unknown[]; template: Template } | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Returns null for a finished pod, which counts for nothing. */
  read(object: ApiObject): Pod | null {
    const { body } = object;
    const { metadata, spec, status } = readHead(body);
    if (status?.phase === "Succeeded" || status?.phase === "Failed") return null;
    const self = referenceTo("Pod", metadata);
    const owner = topOwner(metadata, this.#cluster);
    const isDaemon = owner?.kind === "DaemonSet";
    const node = spec.nodeName;
    const template = node === undefined ? this.asWritten(body, { isDaemon }) : this.#bound(body, isDaemon);
    claimName(this.#ids, "pod", idOf(self));
    const { annotations } = body.metadata as Record<string, unknown>;
    const isMirror = isDictionary(annotations) && Object.hasOwn(annotations, MIRROR);
    return {
      object,
      self,
      owner,
      metadata,
      template,
      node,
      nominatedNode: status?.nominatedNodeName,
      isStatic: isMirror || owner?.kind === "Node",
      isFromCluster: owner !== undefined || status?.phase !== undefined,
    };
  }

  /** Reads a pod's spec as a manifest, in which `nodeName` is a demand. */
  asWritten(body: Record<string, unknown>, options: { isDaemon: boolean }): Template {
    return readTemplate(parse(writtenSchema, body).spec, options, this.#cluster);
  }

  #bound(body: Record<string, unknown>, isDaemon: boolean): Template {
    const spec = heldSpec(body.spec as Record<string, unknown>, body.status);
    const essence = essenceOf(spec, isDaemon);
    // Dumps are sorted by name, so most pods follow a sibling.
    if (this.#last && deepEqual(essence, this.#last.essence)) return this.#last.template;
    const key = JSON.stringify(essence);
    const template = this.#byEssence.get(key) ?? this.#intern(spec, isDaemon);
    this.#byEssence.set(key, template);
    this.#last = { essence, template };
    return template;
  }

  /** Specs that are spelt differently may still say the same, as 1 and 1000m do. */
  #intern(rawSpec: Record<string, unknown>, isDaemon: boolean): Template {
    const spec = unbind(parse(podSpecSchema, rawSpec, ["spec"]), isDaemon);
    const fresh = readTemplate(spec, { isDaemon }, this.#cluster);
    const meaning = meaningOf(fresh, this.#cluster);
    const template = this.#byMeaning.get(meaning) ?? fresh;
    this.#byMeaning.set(meaning, template);
    return template;
  }
}
