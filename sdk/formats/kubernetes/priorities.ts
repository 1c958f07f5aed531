import * as v from "valibot";
import { isDictionary } from "../../model/dictionary.js";
import { text } from "../../model/schema-parts.js";
import { type ApiKind, PODS } from "./api-kind.js";
import type { Cluster } from "./cluster.js";
import type { PodSpec } from "./pod-schema.js";
import { flag, integer, metadata, someFields } from "./schema-parts.js";

export const PRIORITY_CLASSES: ApiKind = {
  group: "scheduling.k8s.io",
  kind: "PriorityClass",
  resource: "priorityclasses",
  isClusterScoped: true,
};

export const SYSTEM_PRIORITIES: ReadonlyMap<string, number> = new Map([
  ["system-cluster-critical", 2_000_000_000],
  ["system-node-critical", 2_000_001_000],
]);

export interface PriorityClass {
  value: number;
  preemptionPolicy?: string;
}

const classSchema = someFields({
  metadata,
  value: integer(),
  globalDefault: v.optional(flag),
  preemptionPolicy: v.optional(text),
});

/** Resolves a pod's `priorityClassName`, as admission does. */
export class Priorities {
  /** A pod that names no class gets this one. */
  readonly defaultName: string | undefined;
  readonly #cluster: Cluster;
  readonly #classes = new Map<string, PriorityClass>([...SYSTEM_PRIORITIES].map(([name, value]) => [name, { value }]));
  readonly #default: PriorityClass;
  #seenOnPods: Map<unknown, PriorityClass> | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    const listed = cluster.read(PRIORITY_CLASSES, classSchema);
    for (const one of listed) this.#classes.set(one.reference.name, one);
    const defaults = listed.filter(({ globalDefault }) => globalDefault).sort((a, b) => a.value - b.value);
    this.defaultName = defaults.at(0)?.reference.name;
    this.#default = defaults[0] ?? { value: 0 };
  }

  /** Returns undefined where the class is unknown. */
  of({ priority, priorityClassName, preemptionPolicy }: PodSpec): PriorityClass | undefined {
    if (priority !== undefined) return { value: priority, preemptionPolicy };
    if (priorityClassName === undefined) return this.#default;
    return this.#classes.get(priorityClassName) ?? this.#fromPods(priorityClassName);
  }

  /** A dump of nodes and pods lists no classes, but admission has copied them into its pods. */
  #fromPods(name: string): PriorityClass | undefined {
    if (!this.#seenOnPods) {
      this.#seenOnPods = new Map();
      for (const {
        body: { spec },
      } of this.#cluster.objects(PODS)) {
        if (!isDictionary(spec) || !Number.isSafeInteger(spec.priority)) continue;
        const preemptionPolicy = spec.preemptionPolicy === "Never" ? "Never" : undefined;
        this.#seenOnPods.set(spec.priorityClassName, { value: Number(spec.priority), preemptionPolicy });
      }
    }
    return this.#seenOnPods.get(name);
  }
}
