import * as v from "valibot";
import { isDictionary, put } from "../../model/dictionary.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { type Quantity, scaleOf, toQuantity, toUnits } from "../../model/quantity.js";
import { list, name, text } from "../../model/schema-parts.js";
import type { NodeSpec, Resources, Taint } from "../../model/types.js";
import { parse } from "../../model/validate.js";
import { WELL_KNOWN } from "../../model/well-known-labels.js";
import { countCards, readPluginCards } from "./cards/plugin-cards.js";
import { GPU, nodeKey, renameLabels, resourceName } from "./labels.js";
import { taintEffect } from "./pod-schema.js";
import { referenceTo } from "./references.js";
import { flag, metadata, quantities, scalar, someFields } from "./schema-parts.js";
import { isAlwaysTolerated, NOT_READY, UNREACHABLE, UNSCHEDULABLE } from "./taints.js";

const optional = v.optional;

const nodeSchema = someFields({
  metadata,
  spec: optional(
    someFields({
      unschedulable: optional(flag),
      taints: optional(list(someFields({ key: name, value: optional(scalar), effect: taintEffect }))),
    }),
  ),
  status: optional(
    someFields({
      allocatable: optional(quantities),
      capacity: optional(quantities),
      conditions: optional(list(someFields({ type: optional(text), status: optional(scalar) }))),
    }),
  ),
});

function readTaints({ spec = {}, status = {} }: v.InferOutput<typeof nodeSchema>): Taint[] {
  const taints: Taint[] = (spec.taints ?? []).filter((taint) => !isAlwaysTolerated(taint));
  const imply = (key: string): void => {
    const isThere = taints.some((taint) => taint.key === key && taint.effect === "NoSchedule");
    if (!isThere) taints.push({ key, effect: "NoSchedule" });
  };
  if (spec.unschedulable) imply(UNSCHEDULABLE);
  const ready = status.conditions?.find(({ type }) => type === "Ready")?.status?.toLowerCase();
  if (ready === "false") imply(NOT_READY);
  if (ready === "unknown") imply(UNREACHABLE);
  return taints;
}

/** Kubernetes rounds a node's quantities up too, and a node that lists no pods takes none. */
function readResources(stated: Resources): Resources {
  const resources: Record<string, Quantity> = {};
  for (const [key, quantity] of Object.entries(stated)) {
    const name = resourceName(key);
    put(resources, name, toQuantity(toUnits(quantity, scaleOf(name), "up"), name));
  }
  resources.pods ??= 0;
  return resources;
}

export function readNode(body: unknown): NodeSpec {
  const node = parse(nodeSchema, body);
  const { allocatable = {}, capacity = {} } = node.status ?? {};
  const source = Object.keys(allocatable).length > 0 ? "allocatable" : "capacity";
  const resources = source === "allocatable" ? allocatable : capacity;
  const { [GPU]: _, ...stated } = resources;
  const { labels: given = {}, annotations } = node.metadata;
  const gpus = readPluginCards({ resources, labels: given, annotations: isDictionary(annotations) ? annotations : {} });
  checkLimit(countCards(gpus), LIMITS.cardsPerNode, "cards on one node", ["status", source, GPU]);

  const labels = renameLabels(given, nodeKey);
  for (const [ours, theirs] of WELL_KNOWN) if (Object.hasOwn(given, theirs)) labels[theirs] = labels[ours];
  const taints = readTaints(node);
  return {
    id: referenceTo("Node", node.metadata).name,
    resources: readResources(stated),
    ...(gpus.length > 0 && { gpus }),
    labels,
    ...(taints.length > 0 && { taints }),
  };
}
