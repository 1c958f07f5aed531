// The two ways in which the replicas of removed nodes find their new ones. Each returns the items that find none.
import { groupBy } from "../../model/group-by.js";
import { exceededBudgets } from "../disruption.js";
import type { EvictionOrder } from "../moves/cluster-scheduler.js";
import { cordon, markLeaving } from "../moves/node-steps.js";
import { type Execution, inPasses } from "./execution.js";
import type { Bin, Item, Packing } from "./packing.js";

const MAX_TRADING_ROUNDS = 8;

const slotOf = ({ type }: Bin): number => type.slot;

/**
 * Moves items among the nodes that stay, and returns those that have not arrived. Where they block each other, the items
 * on a target step aside, even those that belong there, since small ones find a gap where a large one would not.
 */
function tradePlaces(execution: Execution, items: readonly Item[], toTarget: (item: Item) => boolean): readonly Item[] {
  const stepAside = (item: Item): boolean => execution.park(item) || execution.moveAway(item);
  let waiting = inPasses(
    items.filter(({ bin, home }) => bin !== home),
    toTarget,
  );
  for (let round = 0; round < MAX_TRADING_ROUNDS && waiting.length > 0; round++) {
    const occupants = groupBy(items, (item) => execution.binOf(item));
    for (const item of waiting.toSorted((a, b) => b.value - a.value)) {
      const mark = execution.builder.mark();
      const inTheWay = (occupants.get(item.bin as Bin) ?? []).filter((other) => execution.binOf(other) === item.bin);
      inTheWay.sort((a, b) => Number(a.bin === item.bin) - Number(b.bin === item.bin) || a.value - b.value);
      const hasArrived = toTarget(item) || inTheWay.some((other) => stepAside(other) && toTarget(item));
      if (!hasArrived) execution.builder.rollback(mark);
    }
    waiting = inPasses(
      items.filter((item) => execution.binOf(item) !== item.bin),
      toTarget,
    );
  }
  return waiting;
}

/** Under `placedBy: plan`, each item goes where the packing says. One that a real rule refuses there goes anywhere. */
export function followPacking(execution: Execution, { problem }: Packing): readonly Item[] {
  const { inventory } = execution;
  const leaving = execution.leaving.map(slotOf);
  markLeaving(inventory, leaving);
  const toTarget = (item: Item): boolean => item.bin !== undefined && execution.moveTo(item, item.bin);
  // Items that trade places among the nodes that stay go first, while there is room to step aside.
  const staying = problem.items.filter(({ home, isMovable }) => home.isOpen && isMovable);
  const blocked = tradePlaces(execution, staying, toTarget);
  // The replicas of a workload go one after another, while the rules still have its counts at hand.
  const evicted = groupBy(
    problem.items.filter(({ home }) => !home.isOpen),
    ({ tasks }) => tasks[0].definition,
  );
  const waiting = inPasses([...blocked, ...[...evicted.values()].flat()], toTarget);
  const mustMove = (item: Item): boolean => !execution.binOf(item).isOpen;
  if (!waiting.some(mustMove)) return [];
  cordon(inventory, leaving);
  markLeaving(inventory, leaving);
  return inPasses(waiting.filter(mustMove), (item) => !mustMove(item) || execution.moveAway(item));
}

/**
 * Under `placedBy: cluster`, the nodes are drained and deleted one after another. Until it is deleted, a node is still a
 * domain of a spread, so a replica may have to wait. That is a deadlock if its budget then holds back the next eviction.
 */
export function drainInTurn(execution: Execution, order: EvictionOrder<Item>): readonly Item[] {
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
