// Leads from a node or a workload that was read back to the object that it came from.
import * as v from "valibot";
import type { Segments } from "../../model/errors.js";
import type { ReadEntry } from "../format.js";
import type { Source, Spot } from "../source.js";
import { Cluster } from "./cluster.js";
import { type ApiObject, objectsOf } from "./objects.js";
import { topOwner } from "./owners.js";
import { DEFAULT_NAMESPACE, idOf } from "./references.js";
import { metadata, scalar, someFields } from "./schema-parts.js";

const headSchema = someFields({ metadata, spec: v.optional(someFields({ nodeName: v.optional(scalar) })) });

export function spotOf(source: Source, [section, , key, index]: Segments, entry?: ReadEntry): Spot | undefined {
  if (!entry) return undefined;
  const objects = objectsOf(source);
  const cluster = new Cluster(source, "fleet");
  // Pods of one controller that are not alike are ID, ID~2…
  const id = entry.id.replace(/~\d+$/, "");
  const node = key === "at" ? entry.at?.[Number(index)]?.node : undefined;

  function isIt({ kind, type, body }: ApiObject): boolean {
    if (!type) return false;
    const head = v.safeParse(headSchema, body);
    if (!head.success) return false;
    const { metadata, spec } = head.output;
    const { namespace = DEFAULT_NAMESPACE, name = metadata.generateName ?? "" } = metadata;
    if (section === "nodes") return kind === "Node" && name === id;
    if (node !== undefined && spec?.nodeName !== node) return false;
    const owner = kind === "Pod" ? topOwner(metadata, cluster) : undefined;
    const ownId = idOf({ namespace, kind, name });
    return ownId === id || id.startsWith(`${ownId}/`) || (owner !== undefined && idOf(owner) === id);
  }

  const object = objects.find(isIt);
  const field = node === undefined ? ["metadata", "name"] : ["spec", "nodeName"];
  return object && { document: object.document, segments: [...object.segments, ...field] };
}
