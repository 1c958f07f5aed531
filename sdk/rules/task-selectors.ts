import type { Inventory } from "../inventory/inventory.js";
import { intersect, type Mask } from "../inventory/mask.js";
import type { TaskSelectors } from "../model/definition.js";
import { compileSelector } from "../model/selector.js";
import { blockedOutside, editWorkload, type Remedy } from "./remedy.js";
import type { NodeRule } from "./rule.js";
import { dropSelected, keepSelected } from "./select-nodes.js";
import { selectors } from "./selectors.js";

const FIELDS = ["require", "avoid"] as const;
type Field = (typeof FIELDS)[number];

function nodesAllowedBy(inventory: Inventory, task: TaskSelectors, field: Field): Mask {
  const nodes = inventory.index.inUse.slice();
  const selector = task[field];
  if (!selector) return nodes;
  return (field === "require" ? keepSelected : dropSelected)(inventory, compileSelector(selector), nodes);
}

function drop({ name }: TaskSelectors, field: Field): Remedy {
  const topic = `${field} of the task ${name}`;
  return editWorkload({ topic, cost: 0.8, text: `drop ${topic}` }, ({ tasks }) => ({
    tasks: tasks?.map((task) => (task.name === name ? { ...task, [field]: undefined } : task)),
  }));
}

/** A node must pass the `require` and `avoid` of each task that it takes. A change to them replaces the replica. */
export const taskSelectors: NodeRule = {
  scope: "node",
  reason: selectors.reason,
  wording: selectors.wording,
  fields: [],

  narrow({ inventory, part }, candidates) {
    for (const task of part.selectors) {
      for (const field of FIELDS) intersect(candidates, nodesAllowedBy(inventory, task, field));
    }
  },

  obstacles: ({ inventory, part }) =>
    part.selectors.flatMap((task) =>
      FIELDS.map((field) => blockedOutside(nodesAllowedBy(inventory, task, field), "selector", drop(task, field))),
    ),
};
