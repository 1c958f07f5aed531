// A node is what its agent reports, with an administrator's overrides on top.
import { isDictionary } from "../../sdk/model/dictionary.js";
import type { NodeChange } from "../../sdk/model/types.js";
import type { NodeOverrides } from "../protocol/api.js";

export interface NodeSettings {
  readonly node: string;
  readonly version: string;
  readonly reported: Omit<NodeChange, "state">;
  readonly overrides: NodeOverrides;
}

export function overridden<T extends NodeOverrides | NodeSettings["reported"]>(base: T, overrides: NodeOverrides): T {
  const labels = overrides.labels && { labels: { ...base.labels, ...overrides.labels } };
  const resources = overrides.resources && { resources: { ...base.resources, ...overrides.resources } };
  return { ...base, ...overrides, ...labels, ...resources };
}

export function descriptionOf({ reported, overrides }: NodeSettings): NodeChange {
  const { labels = {}, ...rest } = overridden(reported, overrides);
  return { ...rest, labels: Object.fromEntries(Object.entries(labels).filter(([, value]) => value !== null)) };
}

function emptyValueOf(field: string, former: unknown): unknown {
  if (Array.isArray(former)) return [];
  if (isDictionary(former)) return {};
  if (typeof former === "boolean") return false;
  if (typeof former === "number") return 0;
  return field === "pool" ? "default" : undefined;
}

/** A change replaces only the fields that it has, so this gives an empty value to those that are gone. */
export function changeBetween(before: NodeSettings, after: NodeSettings): NodeChange {
  const emptied = Object.entries(descriptionOf(before)).map(([field, value]) => [field, emptyValueOf(field, value)]);
  return { ...Object.fromEntries(emptied), ...descriptionOf(after) };
}
