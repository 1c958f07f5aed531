// Remedies for several replicas, or for a replica on several nodes, where no single node shows what is missing.
import { ANY_DOMAIN } from "../../../model/consistency.js";
import type { Definition } from "../../../model/definition.js";
import { isSize } from "../../../model/quantity.js";
import type { Gang } from "../../../model/types.js";
import { editWorkload, type Remedy } from "../../../rules/remedy.js";
import type { EvaluationContext } from "../../evaluation-context.js";
import type { Goal } from "./goals.js";
import { raiseMaxNodes } from "./obstacles.js";
import { askLess, fewerCards } from "./shortages.js";

/** Amounts are searched in at most this many steps, and for this many tasks. */
const MAX_STEPS = 100;
const MAX_TASKS = 4;

/** Finds by binary search the smallest of the remedies 1 to `most` that works. If one works, so must every larger one. */
function smallest(most: number, remedyBy: (steps: number) => Remedy, works: (remedy: Remedy) => boolean): Remedy[] {
  if (most < 1 || !works(remedyBy(most))) return [];
  let [low, high] = [1, most];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (works(remedyBy(middle))) high = middle;
    else low = middle + 1;
  }
  return [remedyBy(high)];
}

export function groupRemedies(
  evaluation: EvaluationContext,
  definition: Definition,
  works: (remedy: Remedy) => boolean,
  goal: Goal,
): Remedy[] {
  const { inventory } = evaluation.solver;
  const { gangSize, gangTopology, parts, tasks, together } = definition;
  const replicas = goal.replicasOf(definition);
  const remedies: Remedy[] = [];
  const { gangLevels } = definition;
  const gang = (min: number, topology: Gang["topology"]) => () => ({
    gang: { min, ...(topology !== undefined && { topology }) },
  });
  const stated = typeof definition.spec.gang === "object" ? definition.spec.gang.topology : undefined;
  if (tasks.length > 1 && together !== "none" && !definition.perNode)
    remedies.push(
      editWorkload({ topic: "together", cost: 0.9, text: "let its tasks part (together: none)" }, () => ({
        together: "none",
      })),
    );
  if (gangTopology !== undefined)
    remedies.push(
      editWorkload(
        { topic: "gang.topology", cost: 0.9, text: `let the gang span more than one ${gangTopology}` },
        gang(gangSize, gangLevels.length > 0 ? [...gangLevels, ANY_DOMAIN] : undefined),
      ),
    );
  if (replicas < 2 && parts.length === 1) return remedies;

  const smallerGang = (by: number): Remedy => {
    const size = gangSize - by;
    const text = `lower ${goal.isWhole ? "replicas" : "gang.min"} to ${size}`;
    return editWorkload({ topic: "gang.min", cost: by / gangSize, text }, () => ({
      ...gang(size, stated)(),
      ...(goal.isWhole && { replicas: size }),
    }));
  };
  const capped = evaluation.tiersOf(definition).filter(({ elastic, maxNodes }) => elastic && Number.isFinite(maxNodes));
  const largest = [...tasks.keys()].sort(
    (a, b) => inventory.totals.bulkOf(tasks[b].demand) - inventory.totals.bulkOf(tasks[a].demand),
  );
  return [
    ...remedies,
    ...smallest(gangSize - 1, smallerGang, works),
    ...capped.flatMap((tier) =>
      smallest(replicas * parts.length, (more) => raiseMaxNodes(inventory, tier, more), works),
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
