import type { Binding } from "../../inventory/binding.js";
import { slotsOf } from "../../inventory/mask.js";
import type { ConsolidateOptions } from "../../model/options.js";
import { compileSelector } from "../../model/selector.js";
import { selectNodes } from "../../rules/select-nodes.js";
import { chargeOfferings } from "../decision/daemon-overhead.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { dimensionsOf } from "../optimize/dimensions.js";
import { blockerOfTask, blockersOfNodes, type RemovalBlocker } from "./blockers.js";
import { ItemReader, partOf, tenantsOf } from "./items.js";
import { NodeTypeReader } from "./node-types.js";
import { Bin, type Problem } from "./packing.js";
import type { PurchaseLimit } from "./purchase-limits.js";
import { RelationReader } from "./relations.js";

/** States the fleet as a packing problem, and says what holds each node that must stay. It changes nothing. */
export function readProblem(
  evaluation: EvaluationContext,
  options: ConsolidateOptions,
  limits: readonly PurchaseLimit[],
): { problem: Problem; blockers: Map<Bin, RemovalBlocker> } {
  const { inventory } = evaluation.solver;
  const { where = {}, maxMoves = Number.POSITIVE_INFINITY } = options;
  const slots = slotsOf(inventory.index.real);
  const tenants = slots.map((slot) => tenantsOf(inventory.nodes.bindings(slot)));
  const tasks = tenants.flat();

  // 1. Budgets and relations are read while everything runs.
  const blockerOfNode = blockersOfNodes(inventory, selectNodes(inventory, compileSelector(where)));
  const nodeBlockers = slots.map((slot, index) => blockerOfNode(slot, tenants[index].length === 0));
  const taskBlockers = new Map(
    tasks.map((task): [Binding, RemovalBlocker | undefined] => [task, blockerOfTask(inventory, task)]),
  );
  const relations = new RelationReader(inventory);

  // 2. Nodes and items are measured with the nodes empty.
  const mark = inventory.mark();
  chargeOfferings(evaluation);
  for (const task of tasks) inventory.unbind(task);
  const demands = new Set(tasks.map((task) => inventory.resolvePart(partOf(task)).demand));
  const dimensions = dimensionsOf(inventory, [...demands]);
  const items = new ItemReader(evaluation, relations, dimensions);
  const usable = options.headroom ? items.suitableForAny(tasks) : inventory.index.inUse;
  const types = new NodeTypeReader(inventory, dimensions, { tasks, usable, limits }, options);
  for (const task of tasks) {
    if (!taskBlockers.get(task) && !items.hasAlternative(task))
      taskBlockers.set(task, { reason: "no-other-node", name: task.definition.id });
  }
  const blockers = new Map<Bin, RemovalBlocker>();
  const existing = slots.map((slot, index) => {
    const blocker = nodeBlockers[index] ?? tenants[index].map((task) => taskBlockers.get(task)).find(Boolean);
    const type = types.typeAt(slot);
    const bin = new Bin(type, !blocker && type.cost > 0);
    if (blocker) blockers.set(bin, blocker);
    // Nothing leaves a node that is itself held, since its owner may want it left alone.
    const isMovable = (task: Binding): boolean => !nodeBlockers[index] && !taskBlockers.get(task);
    for (const item of items.itemsOn(bin, tenants[index], isMovable)) bin.residents.push(item);
    return bin;
  });
  const all = existing.flatMap(({ residents }) => residents);
  const { purchaseLimits, headroomNeeds } = types;
  const offerings = types.offeringsFor(all);
  inventory.rollback(mark);
  return { problem: { items: all, existing, offerings, purchaseLimits, headroomNeeds, maxMoves }, blockers };
}
