import { isDictionary, put } from "../../model/dictionary.js";
import { show } from "../../model/errors.js";
import type { Workload } from "../../model/types.js";
import { compact } from "../compact.js";
import type { Source } from "../source.js";
import { API_VERSION, type Manifest, readManifests } from "./manifest.js";
import type { ManifestValue } from "./manifest-value.js";
import { readRequirements } from "./requirements.js";

/** The annotation `crm/PATH` holds, as JSON, a part of a manifest that the model has no field for. */
export const ANNOTATION_PREFIX = "crm/";
export const KEPT_PARTS = [
  "metadata.label.args",
  "spec.flow",
  "spec.inputs",
  "spec.outputs",
  "spec.args",
  "spec.requirements.network",
  "spec.requirements.timing",
  "spec.requirements.host_capabilities",
  "spec.reference_platform",
];

const SPEC_KEYS = ["role", "requirements", "flow", "inputs", "outputs", "args", "reference_platform"];
const UNKNOWN_KEY = "this key is not known, and has no effect";

export function readWorkloads(source: Source): Workload[] {
  return readManifests(source).map(toWorkload);
}

function toWorkload({ name, root }: Manifest): Workload {
  const [apiVersion, metadata, spec] = [root.get("apiVersion"), root.get("metadata"), root.get("spec")];
  if (apiVersion.value !== API_VERSION) {
    apiVersion.unchecked("unknown-version", `${show(apiVersion.value)} is read as if it were ${API_VERSION}`);
  }
  root.expectKeys(["apiVersion", "kind", "metadata", "spec"], UNKNOWN_KEY);
  if (isDictionary(spec.value)) spec.expectKeys(SPEC_KEYS, UNKNOWN_KEY);
  if (metadata.get("labels").isPresent)
    metadata.get("labels").unchecked("not-honoured", `${UNKNOWN_KEY}; did you mean "label"?`);
  if (!spec.get("role").isPresent) spec.get("role").warn("outside-schema", "it is missing, and the schema requires it");

  const labels = scalarsOf([
    ...metadata.get("label").entries(),
    ["namespace", metadata.get("namespace")],
    ["role", spec.get("role")],
  ]);
  const annotations = scalarsOf(metadata.get("annotations").entries());
  for (const path of KEPT_PARTS) {
    const part = path.split(".").reduce((parent, key) => parent.get(key), root);
    const isLabel = path.startsWith("metadata.") && part.text() !== undefined;
    if (part.isPresent && !isLabel) annotations[ANNOTATION_PREFIX + path] = JSON.stringify(part.value);
  }
  return compact({ id: name, ...readRequirements(spec.get("requirements")), labels, annotations });
}

function scalarsOf(entries: readonly [string, ManifestValue][]): Record<string, string> {
  const scalars: Record<string, string> = {};
  for (const [key, part] of entries) {
    const text = part.text();
    if (text !== undefined) put(scalars, key, text);
  }
  return scalars;
}
