// Where a dump lacks a controller, only its pods show what its template was. Admission adds to pods, so a field that a
// pod has and a manifest lacks may have been injected, or may have been removed by the release.
import { isDictionary, own } from "../../model/dictionary.js";
import { canonicalTemplate } from "./canonical-template.js";
import type { Cluster } from "./cluster.js";
import { dig } from "./controllers/controller.js";
import { LIMIT_RANGES } from "./features/admission/limit-ranges.js";

/** With `unsure`, the pod has all that the template states, and more that the cluster may or may not have added. */
export type Likeness = "same" | "unsure" | "different";

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(${patterns.join("|")})$`);

/** Only a template gives a pod these. A path leaves out the names of containers. */
const NEVER_ADDED = anyOf(
  "spec containers (command|args|workingDir|ports.*|(liveness|readiness|startup)Probe)",
  "spec (hostNetwork|hostPID|hostIPC|topologySpreadConstraints.*|affinity pod(Anti)?Affinity.*)",
  "annotations checksum.*",
);

/** The API server, a controller or a cloud's own webhook adds these. Extra containers and requests are judged elsewhere. */
const ALWAYS_ADDED = anyOf(
  "spec (nodeName|priority|priorityClassName|preemptionPolicy|overhead.*|enableServiceLinks|hostname|subdomain)",
  "spec (serviceAccountName|imagePullSecrets.*|ephemeralContainers.*|containers \\[.*)",
  "spec tolerations \\[(?!node-role).*/.*",
  "spec containers (resources requests.*|env \\[(AWS|AZURE)_.*)",
  "spec (volumes|containers volumeMounts) \\[(kube-api-access-.*|.*-token(-.*)?)",
  "labels (?!app\\.)(.*\\.)?(k8s|kubernetes|kruise|istio|linkerd)\\.io/.*",
  "annotations (.*\\.)?(kubernetes\\.io|k8s\\.io|kruise\\.io|projectcalico\\.org|cncf\\.io|amazonaws\\.com)/.*",
);

/** An injector that adds a container adds these along with it. */
const ADDED_WITH_SIDECARS = anyOf("(labels|annotations) .*", "spec (volumes|containers (env|volumeMounts)) .*");

function isWithin(part: unknown, whole: unknown): boolean {
  if (part === undefined) return true;
  if (Array.isArray(part)) {
    if (!Array.isArray(whole)) return false;
    // Admission adds to lists of objects, such as containers and volumes, but not to a command line.
    if (part.some(isDictionary)) return part.every((item) => whole.some((other) => isWithin(item, other)));
    return part.length === whole.length && part.every((item, index) => isWithin(item, whole[index]));
  }
  if (!isDictionary(part)) return String(part) === String(whole);
  return isDictionary(whole) && Object.keys(part).every((key) => isWithin(part[key], own(whole, key)));
}

/** Lists the paths of what is in `whole` and not in `part`. An item of a list is written as `[` and its name. */
function extrasOf(part: unknown, whole: unknown, path: string): string[] {
  if (Array.isArray(whole) && whole.some(isDictionary)) {
    const stated: unknown[] = Array.isArray(part) ? part : [];
    return whole.flatMap((item) => {
      const match = stated.find((one) => isWithin(one, item));
      if (match === undefined) return `${path} [${dig(item, "name") ?? dig(item, "key") ?? ""}`;
      return path === "spec containers" ? extrasOf(match, item, path) : [];
    });
  }
  if (!isDictionary(whole)) return part === undefined && whole !== undefined ? [path] : [];
  if (part === undefined && NEVER_ADDED.test(path)) return [path];
  return Object.keys(whole).flatMap((key) => {
    const step = key === "initContainers" ? "containers" : key;
    return extrasOf(dig(part, key), whole[key], `${path} ${step}`.trim());
  });
}

/** Istio points a pod's probes at its proxy. Such a probe is taken to be the template's. */
function restoreProbes(template: unknown, pod: unknown): void {
  const containersIn = (value: unknown): Record<string, unknown>[] =>
    [dig(value, "spec", "containers")].flat().filter(isDictionary);
  for (const container of containersIn(pod)) {
    const stated = containersIn(template).find(({ name }) => name === container.name);
    for (const key of ["livenessProbe", "readinessProbe", "startupProbe"]) {
      const isRewritten = String(dig(container[key], "httpGet", "path")).startsWith("/app-health/");
      if (isRewritten && stated?.[key]) container[key] = stated[key];
    }
  }
}

/** Says whether a controller of this kind could have made the pod from the template. */
export function compareWithPod(template: unknown, pod: unknown, kind: string, cluster: Cluster): Likeness {
  const [stated, found] = [template, pod].map(canonicalTemplate);
  for (const affinity of [stated, found].map((each) => dig(each, "spec", "affinity"))) {
    // A DaemonSet overwrites this in each pod, to tie the pod to its node.
    if (kind === "DaemonSet" && isDictionary(affinity)) affinity.nodeAffinity = undefined;
  }
  restoreProbes(stated, found);
  if (!isWithin(stated, found)) return "different";
  const extras = extrasOf(stated, found, "");
  if (extras.some((path) => NEVER_ADDED.test(path))) return "different";
  const hasSidecars = extras.some((path) => path.startsWith("spec containers ["));
  const volumes = dig(found, "spec", "volumes");
  const claims =
    kind === "StatefulSet" && Array.isArray(volumes) ? volumes.filter((one) => one?.persistentVolumeClaim) : [];
  const isExplained = (path: string): boolean =>
    ALWAYS_ADDED.test(path) ||
    (path.startsWith("spec containers resources limits") && cluster.objects(LIMIT_RANGES).length > 0) ||
    (hasSidecars && ADDED_WITH_SIDECARS.test(path)) ||
    (dig(stated, "spec", "runtimeClassName") !== undefined && /^spec (nodeSelector|tolerations)/.test(path)) ||
    claims.some(({ name }) => path === `spec volumes [${name}`);
  return extras.every(isExplained) ? "same" : "unsure";
}
