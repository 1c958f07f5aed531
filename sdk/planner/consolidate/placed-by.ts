// The two ways in which the replicas of removed nodes find their new ones. Each returns the items that find none.
import { intersect } from "../../inventory/mask.js";
import { existingInTiers } from "../../rules/traits.js";
import { bestOf } from "../decision/cascade.js";
import { exceededBudgets } from "../disruption.js";
import type { Guide } from "../evaluation-context.js";
import { cordon, markLeaving } from "../moves/node-steps.js";
import { type Execution, inPasses } from "./execution.js";
import type { Bin, Item, Packing } from "./packing.js";

const slotOf = ({ type }: Bin): number => type.slot;

/** Under `placedBy: plan`, each item goes where the packing says. One that a real rule refuses there goes anywhere. */
export function followPacking(execution: Execution, { problem }: Packing): readonly Item[] {
  markLeaving(execution.inventory, execution.leaving.map(slotOf));
  const toTarget = (item: Item): boolean => item.bin !== undefined && execution.moveTo(item, item.bin);
  const moving = problem.items.filter(({ bin, home }) => bin !== home);

  // Items that trade places among the nodes that stay go first, while there is room to step aside.
  let waiting = inPasses(
    moving.filter(({ home }) => home.isOpen),
    toTarget,
  );
  for (const item of waiting) {
    const stepsAside = waiting.includes(item) && execution.moveAway(item);
    if (stepsAside) waiting = inPasses(waiting, toTarget);
  }
  const refused = inPasses([...waiting, ...moving.filter(({ home }) => !home.isOpen)], toTarget);
  const mustMove = (item: Item): boolean => !execution.binOf(item).isOpen;
  return inPasses(refused.filter(mustMove), (item) => !mustMove(item) || execution.moveAway(item));
}

/** A cluster's scheduler knows no tiers. Under the policy `spread`, this takes the least allocated node of them all. */
export const leastAllocated: Guide = (request) => {
  const candidates = intersect(existingInTiers(request.inventory, request.tiers), request.allowed);
  return request.tiers.length > 0 ? bestOf(request, request.tiers[0], candidates) : -1;
};

/** A drain evicts a node's pods at once, so they reach the scheduler in no particular order. */
export type EvictionOrder = (items: readonly Item[]) => readonly Item[];

/**
 * Under `placedBy: cluster`, the nodes are drained and deleted one after another. Until it is deleted, a node is still a
 * domain of a spread, so a replica may have to wait. That is a deadlock if its budget then holds back the next eviction.
 */
export function drainInTurn(execution: Execution, order: EvictionOrder): readonly Item[] {
  const { inventory, leaving } = execution;
  cordon(inventory, leaving.map(slotOf));
  const move = (item: Item): boolean => execution.binOf(item).isOpen || execution.moveAway(item);
  const waitsForDeletion = ({ tasks }: Item): boolean =>
    tasks.some(({ definition }) => definition.relations?.spread.some(({ hard }) => hard));
  const hasBudget = ({ tasks }: Item): boolean =>
    tasks.some(({ definition }) => inventory.budgetsOf(definition).length > 0);
  const stuck: Item[] = [];
  const waitingToTheEnd: Item[] = [];
  let deleted = 0;
  // Deleting a node drops the rules' caches, so it is put off until it can matter.
  const deleteUpTo = (count: number): void => {
    markLeaving(inventory, leaving.slice(deleted, count).map(slotOf));
    deleted = count;
  };
  for (const [position, { residents }] of leaving.entries()) {
    let waiting = inPasses(order(residents), move);
    if (waiting.some(waitsForDeletion)) {
      deleteUpTo(position);
      waiting = inPasses(waiting, move);
      const tasks = waiting.flatMap((item) => item.tasks.map((task) => execution.present(task)));
      if (exceededBudgets(inventory, tasks).length === 0) {
        deleteUpTo(position + 1);
        waiting = inPasses(waiting, move);
      }
    }
    for (const item of waiting) (waitsForDeletion(item) && !hasBudget(item) ? waitingToTheEnd : stuck).push(item);
  }
  if (waitingToTheEnd.length > 0) deleteUpTo(leaving.length);
  return [...stuck, ...inPasses(waitingToTheEnd, move)];
}
