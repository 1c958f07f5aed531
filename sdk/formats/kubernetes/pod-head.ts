// A pod's head is the part that differs from pod to pod, and so is checked once for each.
import * as v from "valibot";
import { isDictionary } from "../../model/dictionary.js";
import { text } from "../../model/schema-parts.js";
import { parse } from "../../model/validate.js";
import { metadata, scalar, someFields } from "./schema-parts.js";

const headSchema = someFields({
  metadata,
  spec: someFields({ nodeName: v.optional(scalar) }),
  status: v.optional(someFields({ phase: v.optional(text), nominatedNodeName: v.optional(scalar) })),
});

type Head = v.InferOutput<typeof headSchema>;

const isName = (value: unknown): boolean => typeof value === "string" && value !== "";
const isNameOrAbsent = (value: unknown): boolean => value === undefined || isName(value);

function isPlainOwner(owner: unknown): boolean {
  return isDictionary(owner) && isName(owner.kind) && isName(owner.name) && owner.controller === true;
}

function arePlainLabels(labels: unknown): boolean {
  if (!isDictionary(labels)) return false;
  for (const key in labels) if (typeof labels[key] !== "string") return false;
  return true;
}

/** Says whether the schema would accept the head unchanged, as it does all that a server writes. */
function isPlain(body: Record<string, unknown>): body is Record<string, unknown> & Head {
  const { metadata, spec, status } = body;
  if (!isDictionary(metadata) || !isDictionary(spec)) return false;
  const { labels, ownerReferences: owners } = metadata;
  return (
    isName(metadata.name) &&
    isNameOrAbsent(metadata.namespace) &&
    isNameOrAbsent(metadata.deletionTimestamp) &&
    isNameOrAbsent(spec.nodeName) &&
    (status === undefined ||
      (isDictionary(status) && isNameOrAbsent(status.phase) && isNameOrAbsent(status.nominatedNodeName))) &&
    (labels === undefined || arePlainLabels(labels)) &&
    (owners === undefined || (Array.isArray(owners) && owners.every(isPlainOwner)))
  );
}

/** The schema copies what it checks, which for a dump of small pods costs as much as parsing it. */
export function readHead(body: Record<string, unknown>): Head {
  return isPlain(body) ? body : parse(headSchema, body);
}
