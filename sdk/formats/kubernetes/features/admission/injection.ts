// A running pod shows what admission added to its template. That is no change to the manifest, and new pods get it too.
import * as v from "valibot";
import { deepEqual } from "../../../../model/deep-equal.js";
import { NAMESPACES, PODS } from "../../api-kind.js";
import type { Cluster } from "../../cluster.js";
import { dig } from "../../controllers/controller.js";
import type { RawPod } from "../../live-pods.js";
import { type Container, type PodSpec, podSpecSchema } from "../../pod-schema.js";
import { describe } from "../../references.js";
import { containersOf, effectiveRequest } from "../../requests.js";
import { unchecked } from "../../warnings.js";
import type { NewPods } from "../feature.js";
import { templateOf } from "./written.js";

const UNSURE = unchecked(
  "injection",
  "the running pods have a container that the manifest lacks; it counts as injected, though the release may remove it",
);
const LIKELY = unchecked("injection", "other pods of the namespace were given a sidecar, which new ones may get too");

const ORDERED = unchecked("injection", "a label or annotation asks for a sidecar, whose size no running pod shows");

/** On a pod or its namespace, these labels and annotations ask for a sidecar, unless their value refuses it. */
const ORDERS =
  /^(istio-injection|istio\.io\/rev|sidecar\.(istio|opentelemetry)\.io\/inject|linkerd\.io\/inject|dapr\.io\/enabled|kuma\.io\/sidecar-injection|vault\.hashicorp\.com\/agent-inject|consul\.hashicorp\.com\/connect-inject|gke-gcsfuse\/volumes)$/;

/** Service meshes, secret stores and monitoring agents inject containers of these names. */
const SIDECARS =
  /^(istio-(proxy|init|validation)|linkerd-(proxy|init|network-validator)|vault-agent(-init)?|daprd|kuma-(sidecar|init)|consul-(dataplane|connect-inject-init)|otc-container|opentelemetry-auto-instrumentation.*|datadog-(lib-.*-init|init-.*)|gke-gcsfuse-sidecar)$/;

type Tolerations = NonNullable<PodSpec["tolerations"]>;

export function specOf(raw: unknown): PodSpec | undefined {
  const checked = v.safeParse(podSpecSchema, raw);
  return checked.success ? checked.output : undefined;
}

export function withTolerations(spec: PodSpec, added: Tolerations): PodSpec {
  const { tolerations = [] } = spec;
  const missing = added.filter((one) => !tolerations.some((other) => deepEqual(one, other)));
  return missing.length > 0 ? { ...spec, tolerations: [...tolerations, ...missing] } : spec;
}

/** Returns the template that the cluster has for the manifest's object, if the dump holds that object. */
function liveTemplate({ manifest }: NewPods, cluster: Cluster): PodSpec | undefined {
  const live = manifest.type && cluster.findLive(manifest.type, describe(manifest));
  return specOf(dig(templateOf(live), "spec"));
}

/** Injected containers keep their place before or after the others, since an init container's place changes the request. */
function merged(own: Container[] = [], seen: Container[] = [], injected: readonly Container[]): Container[] {
  const firstOwn = Math.max(
    0,
    seen.findIndex((one) => !injected.includes(one)),
  );
  const [before, after] = [seen.slice(0, firstOwn), seen.slice(firstOwn)].map((part) =>
    part.filter((one) => injected.includes(one)),
  );
  return [...before, ...own, ...after];
}

function hasSidecar(pod: RawPod): boolean {
  const containers = [dig(pod, "spec", "containers"), dig(pod, "spec", "initContainers")].flat();
  return containers.some((container) => SIDECARS.test(String(dig(container, "name"))));
}

/** Returns undefined where the object says nothing of sidecars. */
function ordersSidecar(object: unknown): boolean | undefined {
  const entries = ["labels", "annotations"].flatMap((field) => Object.entries(dig(object, "metadata", field) ?? {}));
  const orders = entries.filter(([key]) => ORDERS.test(key));
  return orders.length > 0 ? orders.some(([, value]) => !/^(false|disabled)$/.test(String(value))) : undefined;
}

export class Injections {
  readonly #cluster: Cluster;
  readonly #hasSidecars = new Map<string, boolean>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Returns the spec with what was injected into `seen`, which is that of the workload's newest pod. */
  apply(spec: PodSpec, seen: PodSpec, pods: NewPods): PodSpec {
    const live = liveTemplate(pods, this.#cluster);
    const written = new Set([spec, live ?? {}].flatMap(containersOf).map(({ name }) => name));
    const extra = containersOf(seen).filter(({ name }) => name !== undefined && !written.has(name));
    // Without the live template, a container that has merely been renamed would look injected.
    const isRenamed = containersOf(spec).some(({ name }) => !containersOf(seen).some((one) => one.name === name));
    const isKnown = ({ name = "" }: Container): boolean => live !== undefined || SIDECARS.test(name);
    const injected = isRenamed ? extra.filter(isKnown) : extra;
    if (!injected.every(isKnown)) this.#cluster.warnings.add(UNSURE, pods.id);

    // ExtendedResourceToleration adds a toleration for each extended resource that the pod asks for.
    const [asked, askedBefore] = [spec, seen].map(effectiveRequest);
    const tolerations = (seen.tolerations ?? []).filter((one) => {
      const { key = "" } = one;
      if (live?.tolerations?.some((other) => deepEqual(one, other))) return false;
      return key.includes("/") && askedBefore.has(key) ? asked.has(key) : live !== undefined && !seen.runtimeClassName;
    });
    const selected = Object.entries(live && !seen.runtimeClassName ? (seen.nodeSelector ?? {}) : {});
    const addedSelector = selected.filter(([key]) => !Object.hasOwn(live?.nodeSelector ?? {}, key));
    return {
      ...withTolerations(spec, tolerations),
      nodeSelector: { ...Object.fromEntries(addedSelector), ...spec.nodeSelector },
      containers: merged(spec.containers, seen.containers, injected),
      initContainers: merged(spec.initContainers, seen.initContainers, injected),
    };
  }

  /** Warns about a workload whose new pods may get a sidecar that its newest pod, if it has one, does not show. */
  suspect({ id, namespace, manifest }: NewPods, newest: RawPod | undefined): void {
    const cluster = this.#cluster;
    if (newest && hasSidecar(newest)) return;
    const isOrdered =
      ordersSidecar(manifest.type === PODS ? manifest.body : templateOf(manifest)) ??
      ordersSidecar(cluster.find(NAMESPACES, { name: namespace })?.body);
    if (isOrdered) cluster.warnings.add(ORDERED, id);
    if (newest || isOrdered !== undefined) return;
    const has = this.#hasSidecars.get(namespace) ?? cluster.livePods.inNamespace(namespace).some(hasSidecar);
    this.#hasSidecars.set(namespace, has);
    if (has) cluster.warnings.add(LIKELY, id);
  }
}
