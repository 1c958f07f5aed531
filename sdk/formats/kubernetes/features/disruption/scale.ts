// A budget in percent, or with `maxUnavailable`, is measured against the replicas that its pods' controllers ask for.
import * as v from "valibot";
import { PODS } from "../../api-kind.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import { CONTROLLERS } from "../../controllers/index.js";
import type { ApiObject } from "../../objects.js";
import { topOwner } from "../../owners.js";
import { controllerOf, idOf, type Reference } from "../../references.js";
import { type Metadata, metadata } from "../../schema-parts.js";

export interface Owner {
  readonly hasScale: boolean;
  /** It is undefined where the input does not say. */
  readonly scale: number | undefined;
  /** This counts its pods that have not finished, on a node or not. */
  pods: number;
}

/** The API server offers no scale for these kinds. A Node owns mirror pods. */
const WITHOUT_SCALE: ReadonlySet<string> = new Set(["DaemonSet", "Job", "Node"]);

/** Returns the controller's object, if its kind is known and the input has it. */
export function findController(reference: Reference, cluster: Cluster): ApiObject | undefined {
  for (const type of CONTROLLERS) {
    const object = type.kind === reference.kind ? cluster.find(type, reference) : undefined;
    if (object) return object;
  }
  return undefined;
}

export class Owners {
  readonly #cluster: Cluster;
  readonly #byId = new Map<string, Owner>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Adds this many pods, all like the one described, to their controller, and returns it. */
  count(pod: Metadata, pods: number): Owner | undefined {
    const [direct, top] = [controllerOf(pod), topOwner(pod, this.#cluster)];
    if (!direct || !top) return undefined;
    const id = idOf(top);
    let owner = this.#byId.get(id);
    if (!owner) {
      // An operator's own `replicas` may count groups or shards, and not pods.
      const countsPods = top.role === undefined && (direct.kind === "ReplicaSet" || direct.kind === top.kind);
      const scale = countsPods ? dig(findController(top, this.#cluster)?.body, "spec", "replicas") : undefined;
      owner = {
        hasScale: !WITHOUT_SCALE.has(direct.kind),
        scale: Number.isSafeInteger(scale) && (scale as number) >= 0 ? (scale as number) : undefined,
        pods: 0,
      };
      this.#byId.set(id, owner);
    }
    owner.pods += pods;
    return owner;
  }
}

/** Yields the pods that are no part of a fleet, since they wait for a node or have finished. A budget still sees them. */
export function* podsNotRunning(cluster: Cluster): Generator<{ metadata: Metadata; isWaiting: boolean }> {
  for (const { body } of cluster.objects(PODS)) {
    const { spec, status } = body as Record<string, Record<string, unknown> | undefined>;
    const hasFinished = status?.phase === "Succeeded" || status?.phase === "Failed";
    if (!hasFinished && (spec?.nodeName || status?.nominatedNodeName)) continue;
    const head = v.safeParse(metadata, body.metadata);
    if (head.success) yield { metadata: head.output, isWaiting: !hasFinished && !head.output.deletionTimestamp };
  }
}
