// Compares what a manifest says with what a pod of the cluster holds.
import { isDictionary } from "../../../../model/dictionary.js";
import { dig } from "../../controllers/controller.js";
import type { RawPod } from "../../live-pods.js";
import type { ApiObject } from "../../objects.js";

/** Returns the raw pod template of a controller that keeps it in the usual place. */
export function templateOf(controller: ApiObject | undefined): unknown {
  const spec = dig(controller?.body, "spec");
  return dig(dig(spec, "jobTemplate", "spec") ?? spec, "template");
}

/** Says whether all that was written is in the object, to which the server may have added. */
export function isWithin(written: unknown, stored: unknown): boolean {
  if (Array.isArray(written))
    return written.every((item) => Array.isArray(stored) && stored.some((other) => isWithin(item, other)));
  if (isDictionary(written)) return Object.keys(written).every((key) => isWithin(written[key], dig(stored, key)));
  return written === null || String(written) === String(stored);
}

export function hasTemplateOf(pod: RawPod | undefined, manifest: ApiObject | undefined): boolean {
  const template = templateOf(manifest);
  return pod !== undefined && template !== undefined && isWithin(template, pod);
}

/** Each release changes the labels and annotations with these keys. */
export const VERSION_KEYS = /checksum|version$|^helm\.sh\/chart$|restartedAt$/;

/** Returns a pod or a template without what each release changes. The tag `latest` stays, since policies forbid it. */
export function withoutVersions(value: unknown, key = ""): unknown {
  if (key === "image" && typeof value === "string") return value.replace(/:(?!latest$)[^/]+$/, ":TAG");
  if (Array.isArray(value)) return value.map((item) => withoutVersions(item));
  if (!isDictionary(value)) return value;
  const isMetadata = key === "labels" || key === "annotations";
  const kept = Object.entries(value).filter(([name]) => !(isMetadata && VERSION_KEYS.test(name)));
  return Object.fromEntries(kept.map(([name, field]) => [name, withoutVersions(field, name)]));
}
