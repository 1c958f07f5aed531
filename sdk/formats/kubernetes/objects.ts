// Lists the API objects of one file, out of its documents and Lists.
import { isDictionary } from "../../model/dictionary.js";
import { FleetfitError, type Segments, show } from "../../model/errors.js";
import { groupBy } from "../../model/group-by.js";
import { suggest } from "../../model/suggest.js";
import type { Source, Spot } from "../source.js";
import type { ApiKind } from "./api-kind.js";
import { BUILT_IN_KINDS, findKind } from "./kinds.js";
import { DEFAULT_NAMESPACE } from "./references.js";
import { restoreSpelling } from "./spelling.js";

export interface ApiObject {
  kind: string;
  /** It is undefined for a kind that we do not read. */
  type: ApiKind | undefined;
  /** The body has not been checked yet. */
  body: Record<string, unknown>;
  document: number;
  segments: Segments;
}

/** `helm template` prints these keys above a chart that it pulled from a registry. */
const HELM_PREAMBLE = ["Pulled", "Digest"];

export function isApiObject(value: unknown): boolean {
  if (Array.isArray(value)) return isApiObject(value[0]);
  if (!isDictionary(value) || typeof value.kind !== "string") return false;
  return "apiVersion" in value || "metadata" in value || "items" in value;
}

/** Refuses a kind that no cluster would take, so that a slip is not passed over as a kind that we do not read. */
function checkKind(kind: unknown, apiVersion: string): asserts kind is string {
  const place = { segments: ["kind"] };
  if (kind === "") throw new FleetfitError("missing-key", '"kind" is missing; every Kubernetes object has one', place);
  if (typeof kind === "string" && /^[A-Z][A-Za-z0-9]*$/.test(kind)) {
    const isListed = kind === "ControllerRevision" || kind.endsWith("List") || BUILT_IN_KINDS.has(kind);
    if (isListed || !/^(apps|batch)\/v1$/.test(apiVersion)) return;
  }
  const hint = suggest(typeof kind === "string" ? kind : "", [...BUILT_IN_KINDS.keys()]);
  throw new FleetfitError("invalid-value", `${show(kind)} is not a kind of ${show(apiVersion)}; ${hint}`, place);
}

interface Listing {
  objects: ApiObject[];
  byKind: Map<ApiKind | undefined, ApiObject[]>;
  faults: { error: FleetfitError; spot: Spot }[];
  /** This counts the objects of each `generateName`, in this file and in those before it. */
  generated: Map<string, number>;
}

const listings = new WeakMap<Source, Listing>();

function listingOf(source: Source): Listing {
  const listing = listings.get(source) ?? listObjects(source);
  listings.set(source, listing);
  return listing;
}

/** Returns every object of a file that is being read, and reports what in it is no object. */
export function objectsOf(source: Source): ApiObject[] {
  const { objects, faults } = listingOf(source);
  for (const { error, spot } of faults) source.error(error, spot);
  return objects;
}

/** Reports no fault, since the file does that when it is read itself. */
export function objectsOfKind(source: Source, type: ApiKind): readonly ApiObject[] {
  return listingOf(source).byKind.get(type) ?? [];
}

function listObjects(source: Source): Listing {
  const objects: ApiObject[] = [];
  const faults: Listing["faults"] = [];
  const previous = source.companions[source.companions.indexOf(source) - 1];
  const generated = new Map(previous && listingOf(previous).generated);

  /** Fills in what kubectl and the API server would. The second object of a `generateName` is `NAME#2`. */
  function complete(metadata: Record<string, unknown>, kind: string): void {
    if (source.namespace !== undefined && !metadata.namespace) metadata.namespace = source.namespace;
    if (metadata.name || typeof metadata.generateName !== "string") return;
    const key = `${metadata.namespace || DEFAULT_NAMESPACE}/${kind}/${metadata.generateName}`;
    const count = (generated.get(key) ?? 0) + 1;
    generated.set(key, count);
    if (count > 1) metadata.name = `${metadata.generateName}#${count}`;
  }

  function add(body: unknown, document: number, segments: Segments, list?: Record<string, unknown>): void {
    if (!isDictionary(body)) throw new FleetfitError("invalid-value", `${show(body)} is not a Kubernetes object`);
    // The API leaves kind and version out of the items of a PodList or a NodeList.
    const { kind = String(list?.kind ?? "").replace(/List$/, ""), apiVersion = list?.apiVersion ?? "v1" } = body;
    if (kind === "" && Object.keys(body).every((key) => HELM_PREAMBLE.includes(key))) return;
    checkKind(kind, String(apiVersion));
    const type = findKind(String(apiVersion), kind);
    if (type && source.hasRespeltNumbers) restoreSpelling(body, source, document, segments);
    if (isDictionary(body.metadata) && !type?.isClusterScoped) complete(body.metadata, kind);
    objects.push({ kind, type, body, document, segments });
  }

  function visit(value: unknown, document: number, segments: Segments, list?: Record<string, unknown>): void {
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) visit(item, document, [...segments, index], list);
    } else if (isDictionary(value) && "items" in value && /^$|List$/.test(String(value.kind ?? ""))) {
      visit(value.items, document, [...segments, "items"], value);
    } else if (value !== null) {
      try {
        add(value, document, segments, list);
      } catch (error) {
        if (!(error instanceof FleetfitError)) throw error;
        faults.push({ error, spot: { document, segments } });
      }
    }
  }

  for (const [document, value] of source.documents.entries()) visit(value, document, []);
  return { objects, byKind: groupBy(objects, ({ type }) => type), faults, generated };
}
