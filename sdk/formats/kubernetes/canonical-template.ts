// Compares pod templates by what they say. The API server fills in defaults and respells quantities, so a manifest and
// the object that it became differ in their text.
import { isDictionary, put } from "../../model/dictionary.js";
import { hashData } from "../../model/hash.js";
import { toUnits } from "../../model/quantity.js";
import { dig } from "./controllers/controller.js";
import { REVISION_LABELS } from "./labels.js";
import { asBoolean } from "./schema-parts.js";

/** A field with this value says no more than its absence. */
const DEFAULTS = new Map<string, unknown>([
  ["dnsPolicy", "ClusterFirst"],
  ["restartPolicy", "Always"],
  ["schedulerName", "default-scheduler"],
  ["terminationGracePeriodSeconds", 30],
  ["terminationMessagePath", "/dev/termination-log"],
  ["terminationMessagePolicy", "File"],
  ["protocol", "TCP"],
  ["scheme", "HTTP"],
  ["path", "/"],
  ["initialDelaySeconds", 0],
  ["timeoutSeconds", 1],
  ["periodSeconds", 10],
  ["successThreshold", 1],
  ["failureThreshold", 3],
  ["apiVersion", "v1"],
  ["defaultMode", 0o644],
  ["expirationSeconds", 3600],
  ["volumeMode", "Filesystem"],
  ["divisor", "0"],
  ["hostPort", 0],
  ...["hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "stdinOnce", "tty"].map((key) => [key, false] as const),
]);

const AMOUNTS: ReadonlySet<string> = new Set(["requests", "limits", "overhead"]);
const QUANTITIES: ReadonlySet<string> = new Set(["sizeLimit", "divisor"]);
/** The keys of these maps are the user's, so none of them has a default. */
export const USERS_MAPS: ReadonlySet<string> = new Set(["labels", "annotations", "nodeSelector", "matchLabels"]);
/** `kubectl rollout restart` adds this to the live template, and applying the manifest again leaves it there. */
const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

function defaultPullPolicy(image: unknown): string {
  return /:[^/]+$/.test(String(image)) && !/:latest(@|$)/.test(String(image)) ? "IfNotPresent" : "Always";
}

function canonicalField(key: string, map: Record<string, unknown>, parent: string): unknown {
  const stated = map[key];
  if (stated === null || stated === undefined) return undefined;
  if (USERS_MAPS.has(parent)) return key === RESTARTED_AT || REVISION_LABELS.has(key) ? undefined : String(stated);
  const value = asBoolean(stated);
  if (value === "" || value === DEFAULTS.get(key)) return undefined;
  if (key === "imagePullPolicy" && value === defaultPullPolicy(map.image)) return undefined;
  const isQuantity = AMOUNTS.has(parent) || QUANTITIES.has(key);
  return isQuantity ? toUnits(String(value), 1000, "up") : canonical(value, key);
}

/** Returns the value without its defaults, or undefined if nothing else is in it. */
function canonical(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => canonical(item, key)) : undefined;
  if (!isDictionary(value)) return value;
  let kept: Record<string, unknown> | undefined;
  for (const name in value) {
    const field = canonicalField(name, value, key);
    if (field === undefined) continue;
    kept ??= {};
    // The server keeps the old name of this field beside the new one.
    put(kept, key === "spec" && name === "serviceAccount" ? "serviceAccountName" : name, field);
  }
  return kept;
}

export function canonicalTemplate(template: unknown): unknown {
  const [labels, annotations] = ["labels", "annotations"].map((key) => dig(template, "metadata", key));
  return canonical({ labels, annotations, spec: dig(template, "spec") }, "");
}

/** Templates that a controller takes for the same have the same hash. */
export function templateHash(template: unknown): string {
  return (hashData(canonicalTemplate(template)) >>> 0).toString(36);
}
