// Finds the pods that a manifest's controller has in the cluster. A namespace is indexed when it is first asked about.
import * as v from "valibot";
import { compareText } from "../../model/dictionary.js";
import { groupBy } from "../../model/group-by.js";
import { PODS } from "./api-kind.js";
import type { Cluster } from "./cluster.js";
import { dig } from "./controllers/controller.js";
import type { ApiObject } from "./objects.js";
import { topOwner } from "./owners.js";
import { DEFAULT_NAMESPACE, idOf } from "./references.js";
import { metadata } from "./schema-parts.js";

/** A pod as it is written in the dump. It has not been checked. */
export type RawPod = ApiObject["body"];

export function hasFinished(pod: RawPod): boolean {
  const phase = dig(pod, "status", "phase");
  return phase === "Succeeded" || phase === "Failed";
}

const createdAt = (pod: RawPod): string => String(dig(pod, "metadata", "creationTimestamp") ?? "");

interface WorkloadName {
  id: string;
  namespace: string;
}

export class LivePods {
  readonly #cluster: Cluster;
  #byNamespace: Map<unknown, RawPod[]> | undefined;
  readonly #byOwner = new Map<string, Map<string | undefined, RawPod[]>>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Returns the namespace's pods in all files, the finished ones too. */
  inNamespace(namespace: string): readonly RawPod[] {
    this.#byNamespace ??= groupBy(
      this.#cluster.objects(PODS).map(({ body }) => body),
      (pod) => dig(pod, "metadata", "namespace") ?? DEFAULT_NAMESPACE,
    );
    return this.#byNamespace.get(namespace) ?? [];
  }

  /** Returns the pods that the workload's controller counts, whether or not they have a node. */
  of(workload: WorkloadName): RawPod[] {
    return this.#ownedBy(workload).filter((pod) => !hasFinished(pod) && !dig(pod, "metadata", "deletionTimestamp"));
  }

  /** Returns the newest pod of the workload. It may have finished, as the last run of a CronJob has. */
  newestOf(workload: WorkloadName): RawPod | undefined {
    return this.#ownedBy(workload).toSorted((a, b) => compareText(createdAt(b), createdAt(a)))[0];
  }

  #ownedBy({ id, namespace }: WorkloadName): RawPod[] {
    const byOwner = this.#byOwner.get(namespace) ?? groupBy(this.inNamespace(namespace), (pod) => this.#ownerOf(pod));
    this.#byOwner.set(namespace, byOwner);
    return byOwner.get(id) ?? [];
  }

  #ownerOf(pod: RawPod): string | undefined {
    const head = v.safeParse(metadata, pod.metadata);
    const owner = head.success ? topOwner(head.output, this.#cluster) : undefined;
    return owner && idOf(owner);
  }
}
