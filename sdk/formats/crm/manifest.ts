// Reads the envelope of JT-DMF Compute Resource Management manifests, which all their dialects share.
import { isDictionary } from "../../model/dictionary.js";
import { type Segments, show } from "../../model/errors.js";
import type { ReadEntry } from "../format.js";
import type { Source, Spot } from "../source.js";
import { ManifestValue } from "./manifest-value.js";

export const API_VERSION = "mxl.media.fn/v1alpha1";
export const KIND = "MxlMediaFunctionParameters";
const PARENT_KIND = "MediaFunctionManifestParent";

export interface Manifest {
  name: string;
  root: ManifestValue;
}

export function isManifest(document: unknown): boolean {
  return (
    isDictionary(document) && typeof document.apiVersion === "string" && document.apiVersion.startsWith("mxl.media.fn/")
  );
}

/** Returns the manifests of a source, after checking their kinds, names and structure. */
export function readManifests(source: Source): Manifest[] {
  const roots = source.documents.map((value, document) => new ManifestValue(source, document, [], value));
  const isParent = (root: ManifestValue): boolean => root.get("kind").value === PARENT_KIND;
  for (const parent of roots.filter(isParent)) refuseParent(parent);
  const names = new Set<string>();
  const manifests = roots
    .filter((root) => root.isPresent && !isParent(root))
    .flatMap((root) => readHead(root, names) ?? []);
  for (const { root } of manifests) {
    for (const [key, part] of root.entries()) if (key !== "metadata") checkNesting(part);
  }
  return manifests;
}

function refuseParent(root: ManifestValue): void {
  const spec = root.get("spec");
  const profiles = spec.get("workload_profiles").items();
  const parts = [...profiles.map((profile) => profile.get("resource_manifest")), spec.get("fallback_manifest")];
  const files = parts.filter(({ isPresent }) => isPresent).map(({ value }) => show(value));
  const problem = `a parent manifest only points at other files; pass the profile that you want instead: ${files.join(", ") || "it lists none"}`;
  root.get("kind").error("invalid-value", problem);
}

function readHead(root: ManifestValue, names: Set<string>): Manifest | undefined {
  const kind = root.get("kind");
  if (kind.value !== KIND) {
    const given = kind.isPresent ? `${show(kind.value)} is not the kind of a manifest` : "the kind is missing";
    kind.error(kind.isPresent ? "invalid-value" : "missing-key", `${given}; write ${KIND}`);
    if (!isManifest(root.value)) return undefined;
  }
  const namePart = root.get("metadata").get("name");
  const name = namePart.text() ?? "";
  if (name === "") namePart.error("missing-key", "the name is missing; add it");
  if (!isDictionary(root.get("spec").value))
    root.get("spec").error("missing-key", "it is missing; add it, with the requirements");
  if (names.has(name)) namePart.error("duplicate-id", `duplicate name ${show(name)}; give each document its own`);
  if (name !== "") names.add(name);
  return { name, root };
}

/** The schema forbids no key, so a block that has slipped out of its place would otherwise ask for nothing. */
function checkNesting(part: ManifestValue): void {
  const { segments } = part;
  const key = segments.at(-1);
  if (key === "requirements" || key === "compute") {
    const expected = key === "compute" ? ["spec", "requirements", key] : ["spec", key];
    if (segments.length !== expected.length || expected.some((step, depth) => step !== segments[depth])) {
      part.error(
        "unknown-key",
        `this block is not read here; check its indentation, and move it to ${expected.join(".")}`,
      );
      return;
    }
  }
  const children = Array.isArray(part.value) ? part.items() : part.entries().map(([, child]) => child);
  for (const child of children) checkNesting(child);
}

export function hostIdOf(name: string): string {
  return `${name}-reference`;
}

/** Locates the name of the manifest that a workload, or a reference host, was read from. */
export function spotOf(source: Source, [section]: Segments, entry?: ReadEntry): Spot | undefined {
  const idOf = (name: string): string => (section === "nodes" ? hostIdOf(name) : name);
  const manifest = readManifests(source).find(({ name }) => idOf(name) === entry?.id);
  return manifest && { document: manifest.root.document, segments: ["metadata", "name"] };
}

/** Finds the description of the machine on which the figures were measured. */
export function hostOf(root: ManifestValue): ManifestValue {
  const spec = root.get("spec");
  const inRequirements = spec.get("requirements").get("host_capabilities");
  return inRequirements.isPresent ? inRequirements : spec.get("reference_platform").get("host_capabilities");
}
