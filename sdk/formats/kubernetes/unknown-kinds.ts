// An object of a kind that we do not read is passed over, unless it looks as if an operator will make pods for it.
import { isDictionary } from "../../model/dictionary.js";
import { USERS_MAPS } from "./canonical-template.js";
import type { Cluster } from "./cluster.js";
import type { ApiObject } from "./objects.js";
import { describe } from "./references.js";
import { unchecked } from "./warnings.js";

/** These hold pod templates or schemas of them, but make no pod. */
const INERT_KINDS: ReadonlySet<string> = new Set([
  "ConfigMap",
  "ControllerRevision",
  "CustomResourceDefinition",
  "PodTemplate",
]);

/** A spec with one of these keys, at any depth, describes something that runs, though the template may be elsewhere. */
const RUNNING_KEYS = ["image", "imageName", "replicas", "instances", "runtimeRef", "chart", "chartRef"];

function asksForCompute(amounts: unknown): boolean {
  return isDictionary(amounts) && Object.keys(amounts).some((name) => /^(cpu|memory)$|^hugepages-|\..*\//.test(name));
}

function holdsPodsOrRequests(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsPodsOrRequests);
  if (!isDictionary(value)) return false;
  if (Array.isArray(value.containers) && value.containers.some(isDictionary)) return true;
  if (asksForCompute(value.requests) || asksForCompute(value.limits) || asksForCompute(value.resources)) return true;
  return Object.values(value).some(holdsPodsOrRequests);
}

function describesRunning(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(describesRunning);
  if (!isDictionary(value)) return false;
  return Object.entries(value).some(
    ([key, inner]) => RUNNING_KEYS.includes(key) || (!USERS_MAPS.has(key) && describesRunning(inner)),
  );
}

function mayMakePods({ kind, body: { metadata: _, status: __, ...body } }: ApiObject): boolean {
  if (INERT_KINDS.has(kind)) return false;
  return describesRunning(body.spec) || holdsPodsOrRequests(body);
}

export function reportUnknown(object: ApiObject, cluster: Cluster): void {
  if (!mayMakePods(object)) return;
  const text = `the kind ${object.kind} is not understood, so the pods that it makes or changes are not counted`;
  cluster.warnings.add(unchecked("unknown-kind", text, "object"), describe(object));
}
