// A ResourceQuota becomes a quota of the model. What it counts beside a pod's requests becomes the pod's `charges`.
import * as v from "valibot";
import { own } from "../../../../model/dictionary.js";
import { groupBy } from "../../../../model/group-by.js";
import { isSize, scaleOf, toQuantity, toUnits } from "../../../../model/quantity.js";
import { choice, list, text } from "../../../../model/schema-parts.js";
import type { Quota, Resources } from "../../../../model/types.js";
import type { ApiKind } from "../../api-kind.js";
import type { Checked, Cluster } from "../../cluster.js";
import { GPU, NAMESPACE, resourceName } from "../../labels.js";
import type { PodSpec } from "../../pod-schema.js";
import { describe, idOf } from "../../references.js";
import { amountsOf, containersOf, effectiveLimit, effectiveRequest, requestOf } from "../../requests.js";
import { metadata, quantities, scalar, someFields } from "../../schema-parts.js";
import { isInScope, type Scope } from "./quota-scopes.js";

export const RESOURCE_QUOTAS: ApiKind = { group: "", kind: "ResourceQuota", resource: "resourcequotas" };

const optional = v.optional;
const scope = someFields({
  scopeName: text,
  operator: choice(["In", "NotIn", "Exists", "DoesNotExist"]),
  values: optional(list(scalar)),
});
const statusSchema = someFields({ status: someFields({ used: quantities }) });
const schema = someFields({
  metadata,
  spec: optional(
    someFields({
      hard: optional(quantities),
      scopes: optional(list(text)),
      scopeSelector: optional(someFields({ matchExpressions: optional(list(scope)) })),
    }),
  ),
});

const POD_OBJECTS = "count/pods";
const LIMITS = "limits.";
const COMPUTE = /^((requests|limits)\.)?(cpu|memory|ephemeral-storage)$/;
/** Every container must state the resources that a quota limits under these keys. */
const MUST_STATE = /^((requests|limits)\.)?(cpu|memory)$/;

/** Returns the model's resource for a key of `hard`, or undefined if the key counts nothing of a pod. */
function resourceOf(key: string): string | undefined {
  if (key === "pods" || key === POD_OBJECTS) return "pods";
  const isOfPods = COMPUTE.test(key) || /^(requests\.)?hugepages-|^requests\..+\//.test(key);
  if (!isOfPods) return undefined;
  const name = resourceName(key.replace(/^requests\./, ""));
  return name === GPU ? "gpu" : name;
}

/** Returns what one pod uses, in exact units, under the model's names. */
export function usageOf(spec: PodSpec): Map<string, number> {
  const requests = [...effectiveRequest(spec)].map(([name, amount]) => [name === GPU ? "gpu" : name, amount] as const);
  const limits = [...effectiveLimit(spec)].map(([name, amount]) => [LIMITS + name, amount] as const);
  const entries = [...requests, ...limits, ["pods", 1000n] as const];
  return new Map(entries.map(([name, amount]) => [name, Number(isSize(name) ? (amount + 999n) / 1000n : amount)]));
}

export class ResourceQuota {
  /** This is `NAMESPACE/NAME`. */
  readonly name: string;
  readonly namespace: string;
  /** If the quota has scopes, the workloads that it counts get this label. */
  readonly label: string | undefined;
  /** These keys count objects other than pods, such as Services or volume claims. */
  readonly otherKeys: readonly string[];
  readonly #scopes: readonly Scope[];
  readonly #hard: Resources;
  /** These are the keys that count pods, each with its resource. */
  readonly #keys: readonly (readonly [key: string, resource: string])[];
  readonly #used: Resources | undefined;
  /** The listed pods use this much, in exact units. */
  readonly #listed = new Map<string, number>();
  #finishedPods = 0;

  constructor({ reference, spec = {} }: Checked<v.InferOutput<typeof schema>>, used: Resources | undefined) {
    const { hard = {}, scopes = [], scopeSelector } = spec;
    this.name = `${reference.namespace}/${reference.name}`;
    this.namespace = reference.namespace;
    this.#scopes = [
      ...scopes.map((scopeName): Scope => ({ scopeName, operator: "Exists" })),
      ...(scopeSelector?.matchExpressions ?? []),
    ];
    this.label = this.#scopes.length > 0 ? `k8s:quota/${reference.name}` : undefined;
    this.#hard = hard;
    this.#keys = Object.keys(hard).flatMap((key) => {
      const resource = resourceOf(key);
      return resource === undefined ? [] : [[key, resource] as const];
    });
    this.otherKeys = Object.keys(hard).filter((key) => resourceOf(key) === undefined);
    this.#used = used;
  }

  /** It is true if the model's quota says all, also of a manifest that is read without this object. */
  get standsAlone(): boolean {
    const readsSpec = ([key]: readonly [string, string]): boolean => key.startsWith(LIMITS) || MUST_STATE.test(key);
    return this.#keys.length === 0 || (this.label === undefined && !this.#keys.some(readsSpec));
  }

  counts(spec: PodSpec): boolean {
    return this.#scopes.every((each) => isInScope(each, spec));
  }

  /** Returns the pod's limits, as far as the quota counts them. */
  chargesOf(usage: ReadonlyMap<string, number>): Resources {
    const counted = this.#keys.filter(([key]) => key.startsWith(LIMITS) && usage.get(key));
    return Object.fromEntries(counted.map(([key]) => [key, toQuantity(usage.get(key) ?? 0, key)]));
  }

  /** Says why a pod that the quota counts is refused for what it leaves out, if it is. */
  refusal(spec: PodSpec): string | undefined {
    const hasPodLevel = Object.keys({ ...spec.resources?.requests, ...spec.resources?.limits }).length > 0;
    const isStated = ([key, resource]: readonly [string, string]): boolean =>
      containersOf(spec).every((container) =>
        key.startsWith(LIMITS)
          ? amountsOf(container.resources?.limits).has(key.slice(LIMITS.length))
          : requestOf(container).has(resource),
      );
    const missing = this.#keys.filter((entry) => !hasPodLevel && MUST_STATE.test(entry[0]) && !isStated(entry));
    if (missing.length === 0) return undefined;
    return `under the ResourceQuota ${this.name}, each container must state ${missing.map(([key]) => key).join(", ")}`;
  }

  /** Notes pods that are accounted for elsewhere, so that only the rest of `status.used` is taken off the quota. */
  noteListed(usage: ReadonlyMap<string, number>, pods: number): void {
    for (const [resource, units] of usage) this.#listed.set(resource, (this.#listed.get(resource) ?? 0) + pods * units);
  }

  noteFinished(): void {
    this.#finishedPods++;
  }

  get countsFinishedPods(): boolean {
    return Object.hasOwn(this.#hard, POD_OBJECTS);
  }

  /** Returns undefined if it limits nothing of pods. Without `trustsStatus`, the listed pods are taken to be all. */
  toQuota(trustsStatus: boolean): Quota | undefined {
    const left = new Map<string, number>();
    for (const [key, resource] of this.#keys) {
      const units = (amounts: Resources = {}): number => toUnits(own(amounts, key) ?? 0, scaleOf(resource), "down");
      const unlisted = trustsStatus ? units(this.#used) - (this.#listed.get(resource) ?? 0) : 0;
      const finished = key === POD_OBJECTS ? 1000 * this.#finishedPods : 0;
      const max = Math.max(0, units(this.#hard) - Math.max(unlisted, finished));
      left.set(resource, Math.min(max, left.get(resource) ?? max));
    }
    if (left.size === 0) return undefined;
    const max = Object.fromEntries([...left].map(([resource, units]) => [resource, toQuantity(units, resource)]));
    return {
      name: this.name,
      workloads: { [NAMESPACE]: this.namespace, ...(this.label && { [this.label]: "true" }) },
      max,
    };
  }
}

export function readResourceQuotas(cluster: Cluster): Map<string, ResourceQuota[]> {
  // A manifest that replaces a quota has no status, so that comes from the dump.
  const used = new Map<string, Resources>();
  for (const object of cluster.objects(RESOURCE_QUOTAS)) {
    const checked = v.safeParse(statusSchema, object.body);
    if (checked.success) used.set(describe(object), checked.output.status.used);
  }
  const quotas = cluster
    .read(RESOURCE_QUOTAS, schema)
    .map((one) => new ResourceQuota(one, used.get(idOf(one.reference))));
  return groupBy(quotas, ({ namespace }) => namespace);
}
