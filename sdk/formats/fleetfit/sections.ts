import * as v from "valibot";
import { isDictionary } from "../../model/dictionary.js";
import { LIMITS } from "../../model/limits.js";
import { fields, list, text } from "../../model/schema-parts.js";
import { versionSchema } from "../../model/schemas.js";
import type { Kind } from "../format.js";
import type { Source, Spot } from "../source.js";

export type SectionName = "nodes" | "pools" | "running" | "quotas" | "daemons" | "budgets" | "workloads";

/** An entry is one node, pool or workload that has not been checked yet. */
export interface UncheckedEntry extends Required<Omit<Spot, "line">> {
  value: unknown;
}

const entries = v.optional(list(v.unknown()));

/** This checks the top level of a document. `$schema` is allowed because editors follow it. */
export const headSchema = fields({
  $schema: v.optional(text),
  version: versionSchema,
  nodes: v.optional(list(v.unknown(), LIMITS.nodes)),
  pools: entries,
  running: entries,
  quotas: entries,
  daemons: entries,
  budgets: entries,
  workloads: entries,
  unchecked: v.optional(list(text)),
});

/** A bare document is a list of entries, or a single one, with no `nodes:` or `workloads:` above it. */
export function isBare(document: unknown): boolean {
  return Array.isArray(document) || (isDictionary(document) && "id" in document && !("nodes" in document));
}

const NODE_KEYS = [
  "count",
  "gpus",
  "taints",
  "pool",
  "tier",
  "state",
  "hotSpare",
  "doNotDisrupt",
  "instanceType",
  "costPerHour",
];

const FLEET_SECTIONS: readonly SectionName[] = ["nodes", "pools", "running", "budgets", "quotas", "daemons"];

export function kindsOf(document: unknown): Kind[] {
  if (isBare(document)) {
    const isNode = (entry: unknown): boolean => isDictionary(entry) && NODE_KEYS.some((key) => key in entry);
    return [[document].flat().some(isNode) ? "fleet" : "workloads"];
  }
  if (!isDictionary(document)) return [];
  const kinds: Kind[] = FLEET_SECTIONS.some((section) => section in document) ? ["fleet"] : [];
  return "workloads" in document ? [...kinds, "workloads"] : kinds;
}

/** Yields one section's entries from all documents. Bare ones are nodes or workloads, whichever is asked for. */
export function* entriesOf(source: Source, section: SectionName): Generator<UncheckedEntry> {
  for (const [document, value] of source.documents.entries()) {
    const bare = isBare(value);
    if (bare && section !== "nodes" && section !== "workloads") continue;
    const items = !bare && isDictionary(value) ? value[section] : value;
    if (Array.isArray(items)) {
      for (const [index, item] of items.entries()) {
        yield { value: item, document, segments: bare ? [index] : [section, index] };
      }
    } else if (bare) yield { value, document, segments: [] };
  }
}
