// Changes for a gang, or a replica on several nodes, where no single node shows what is missing.
import type { Definition } from "../../../model/definition.js";
import { isSize } from "../../../model/quantity.js";
import type { EvaluationContext } from "../../evaluation-context.js";
import { raiseMaxNodes, separateRules } from "./obstacles.js";
import { askLess, fewerCards } from "./shortages.js";
import { type Change, edit } from "./variant.js";

/** Amounts are searched in at most this many steps, and for this many tasks. */
const MAX_STEPS = 100;
const MAX_TASKS = 4;

/** The smallest of the changes numbered 1 to `most` that works, given that a larger one works if a smaller one does. */
function smallest(most: number, changeBy: (steps: number) => Change, works: (change: Change) => boolean): Change[] {
  if (most < 1 || !works(changeBy(most))) return [];
  let [low, high] = [1, most];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (works(changeBy(middle))) high = middle;
    else low = middle + 1;
  }
  return [changeBy(high)];
}

export function groupChanges(
  evaluation: EvaluationContext,
  definition: Definition,
  works: (change: Change) => boolean,
): Change[] {
  const { inventory } = evaluation.solver;
  const { gangSize, gangTopology, parts, tasks, together } = definition;
  const changes = separateRules(definition).map(({ change }) => change);
  const gang = (min: number, topology?: string) => () => ({
    gang: { min, ...(topology !== undefined && { topology }) },
  });
  if (tasks.length > 1 && together !== "none" && !definition.perNode)
    changes.push(edit("together", 0.9, "let its tasks part (together: none)", () => ({ together: "none" })));
  if (gangTopology !== undefined)
    changes.push(edit("gang.topology", 0.9, `let the gang span more than one ${gangTopology}`, gang(gangSize)));
  if (gangSize < 2 && parts.length === 1) return changes;

  const smallerGang = (by: number): Change =>
    edit("gang.min", by / gangSize, `lower gang.min to ${gangSize - by}`, gang(gangSize - by, gangTopology));
  const capped = evaluation.tiersOf(definition).filter(({ elastic, maxNodes }) => elastic && Number.isFinite(maxNodes));
  const largest = [...tasks.keys()].sort(
    (a, b) => inventory.totals.bulkOf(tasks[b].demand) - inventory.totals.bulkOf(tasks[a].demand),
  );
  return [
    ...changes,
    ...smallest(gangSize - 1, smallerGang, works),
    ...capped.flatMap((tier) =>
      smallest(Math.max(1, gangSize) * parts.length, (more) => raiseMaxNodes(inventory, tier, more), works),
    ),
    ...largest.slice(0, MAX_TASKS).flatMap((task) => [
      ...tasks[task].demand.cards.flatMap(({ count }) =>
        smallest(count - 1, (by) => fewerCards(definition, task, by), works),
      ),
      ...tasks[task].demand.amounts.flatMap((amount) => {
        let step = 1;
        while (amount.units > step * MAX_STEPS) step *= isSize(amount.resource) ? 2 : 10;
        return smallest(
          Math.ceil(amount.units / step) - 1,
          (steps) => askLess(definition, task, amount, steps * step),
          works,
        );
      }),
    ]),
  ];
}
