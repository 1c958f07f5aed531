// What can be switched off? The answer holds if its steps leave no pod Pending, wherever kube-scheduler puts them.
import { PRICE_LIST } from "../generators/rented.js";
import { addNodes, removeNodes } from "./node-steps.js";
import type { Question } from "./question.js";

export function consolidate(nodePool?): Question {
  return {
    args: ["consolidate"],
    files: { prices: PRICE_LIST, ...(nodePool && { fleet: nodePool }) },
    hasSteps: ({ removals }) => removals.length > 0,

    async carryOut(plane, plan) {
      await addNodes(plane, plan.provisions);
      return removeNodes(plane, plan);
    },
  };
}
