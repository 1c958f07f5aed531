// The fields of a Karpenter NodePool that bear on what it buys and gives up.
import * as v from "valibot";
import { LIMITS } from "../../../model/limits.js";
import { choice, list, name, numberOrText } from "../../../model/schema-parts.js";
import { budgetedNodesSchema, durationSchema } from "../../../model/schemas.js";
import { taintEffect } from "../pod-schema.js";
import {
  allFields,
  integer,
  labels,
  metadata,
  misplaced,
  quantities,
  scalar,
  someFields,
  spelledFields,
} from "../schema-parts.js";
import { kubeletSchema } from "./node-classes.js";

const optional = v.optional;

const requirement = v.pipe(
  allFields({
    key: name,
    operator: choice(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"]),
    values: optional(list(scalar)),
    minValues: optional(integer(1)),
  }),
  v.check(
    ({ operator, values = [] }) =>
      /^[GL]t/.test(operator)
        ? values.length === 1 && /^\d{1,15}$/.test(values[0])
        : operator !== "In" || values.length > 0,
    "a valid requirement; In takes values, and Gt, Lt, Gte and Lte one whole number",
  ),
);

/** Karpenter writes a count as text. */
const budgetedNodes = v.pipe(
  numberOrText(() => undefined),
  v.transform((nodes) => (/^\d{1,9}$/.test(String(nodes)) ? Number(nodes) : nodes)),
  budgetedNodesSchema,
);

const budget = allFields({
  nodes: optional(budgetedNodes),
  reasons: optional(list(choice(["Empty", "Underutilized", "Drifted"]))),
  schedule: optional(name),
  duration: optional(durationSchema),
});

const templateSpec = spelledFields({
  requirements: optional(list(requirement, LIMITS.rules)),
  taints: optional(list(someFields({ key: name, value: optional(scalar), effect: taintEffect }))),
  nodeClassRef: optional(someFields({ kind: optional(scalar), name: scalar })),
  kubelet: optional(kubeletSchema),
  ...misplaced(["limits", "weight", "disruption"], "spec"),
});

export const nodePoolSchema = someFields({
  metadata,
  spec: spelledFields({
    template: someFields({
      metadata: optional(someFields({ labels: optional(labels) })),
      spec: optional(templateSpec),
    }),
    limits: optional(quantities),
    weight: optional(integer(0)),
    replicas: optional(integer(0)),
    disruption: optional(
      spelledFields({
        consolidationPolicy: optional(
          choice(["WhenEmpty", "WhenEmptyOrUnderutilized", "WhenUnderutilized", "Balanced"]),
        ),
        consolidateAfter: optional(scalar),
        budgets: optional(list(budget, LIMITS.rules)),
      }),
    ),
    ...misplaced(["requirements", "taints"], "spec.template.spec"),
  }),
  status: optional(
    someFields({ conditions: optional(list(someFields({ type: optional(scalar), status: optional(scalar) }))) }),
  ),
});

export type NodePool = v.InferOutput<typeof nodePoolSchema>;
