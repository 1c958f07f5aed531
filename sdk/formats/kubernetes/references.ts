// Objects name each other by namespace, kind and name, and so do the ids of workloads.
import { isDictionary } from "../../model/dictionary.js";
import { FleetfitError } from "../../model/errors.js";
import type { ApiObject } from "./objects.js";
import type { Metadata } from "./schema-parts.js";

export interface Reference {
  namespace: string;
  kind: string;
  name: string;
  /** Where an object makes several sets of pods, this names one, such as a Ray worker group. */
  role?: string;
}

export const DEFAULT_NAMESPACE = "default";

export function idOf({ namespace, kind, name, role }: Reference): string {
  return role === undefined ? `${namespace}/${kind}/${name}` : `${namespace}/${kind}/${name}/${role}`;
}

/** Returns the id of the object itself, whichever of its roles is meant. */
export function objectIdOf({ namespace, kind, name }: Reference): string {
  return idOf({ namespace, kind, name });
}

/** Names an object that may not be valid, for a message or an index. */
export function describe({ kind, type, body }: ApiObject): string {
  const { namespace, name, generateName } = isDictionary(body.metadata) ? body.metadata : ({} as Metadata);
  const local = `${kind}/${name || generateName || "?"}`;
  return type?.isClusterScoped ? local : `${namespace || DEFAULT_NAMESPACE}/${local}`;
}

export function referenceTo(kind: string, metadata: Metadata): Reference {
  const { namespace = DEFAULT_NAMESPACE, name = metadata.generateName } = metadata;
  if (name !== undefined) return { namespace, kind, name };
  throw new FleetfitError("missing-key", '"name" is missing; add it', { segments: ["metadata", "name"] });
}

export function controllerOf({ namespace = DEFAULT_NAMESPACE, ownerReferences = [] }: Metadata): Reference | undefined {
  // Manifests written by hand often leave the flag out.
  const owner =
    ownerReferences.find((one) => one.controller) ?? ownerReferences.find((one) => one.controller !== false);
  return owner && { namespace, kind: owner.kind, name: owner.name };
}
