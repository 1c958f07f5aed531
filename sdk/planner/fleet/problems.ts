// Finds every problem in a fleet document, for the `validate` command. `createFleet` stops at the first.

import { slotOfNode } from "../../inventory/find-node.js";
import { Inventory } from "../../inventory/inventory.js";
import { checkBudgets } from "../../model/budget.js";
import { Catalog } from "../../model/catalog.js";
import { repeatedIds } from "../../model/consistency.js";
import { FleetfitError, relocate } from "../../model/errors.js";
import { offeringsOf } from "../../model/shape.js";
import type { FleetDocument, NodeSpec, RunningWorkload } from "../../model/types.js";
import { addNodes } from "../node-changes.js";
import { loadRunning } from "./load-running.js";

/** Returns the error that a step throws. If the step got only one entry of a list, `index` is its real position. */
function errorOf(step: () => unknown, index?: number): FleetfitError | undefined {
  try {
    step();
    return undefined;
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
    const isOfEntry = index !== undefined && error.segments.length > 1;
    return isOfEntry ? relocate(error, { segments: error.segments.with(1, index) }) : error;
  }
}

function* nodeProblems(inventory: Inventory, nodes: readonly NodeSpec[]): Generator<FleetfitError> {
  for (const [index, node] of nodes.entries()) {
    const error = errorOf(() => addNodes(inventory, [node]), index);
    if (error) yield error;
    // The node is added without its pool, so that what runs on it can still be checked.
    if (error?.code === "unknown-pool")
      errorOf(() => addNodes(inventory, [{ ...node, pool: undefined, tier: undefined }]));
  }
}

function* runningProblems(inventory: Inventory, running: readonly RunningWorkload[]): Generator<FleetfitError> {
  yield* repeatedIds(running, "running");
  for (const [index, workload] of running.entries()) {
    let isKnown = true;
    for (const [position, { node }] of workload.at.entries()) {
      const error = errorOf(() => slotOfNode(inventory, node, ["running", index, "at", position, "node"]));
      if (error) yield error;
      isKnown &&= !error;
    }
    if (!isKnown || inventory.running.get(workload.id)) continue;
    const error = errorOf(() => loadRunning(inventory, [workload]), index);
    if (error) yield error;
  }
}

/** Yields the problems lazily. The caller must have validated the document against its schema. */
export function* fleetProblems({
  nodes = [],
  pools = [],
  running = [],
  budgets = [],
  quotas,
  daemons,
}: FleetDocument): Generator<FleetfitError> {
  const sectionError = errorOf(() => new Catalog([], { quotas, daemons }));
  if (sectionError) yield sectionError;
  const budgetError = errorOf(() => checkBudgets(budgets));
  if (budgetError) yield budgetError;
  const poolError = errorOf(() => new Catalog(pools));
  if (poolError) yield poolError;
  const catalog = new Catalog(poolError ? [] : pools);
  const inventory = new Inventory(catalog, offeringsOf(catalog));
  for (const error of nodeProblems(inventory, nodes)) {
    if (!poolError || error.code !== "unknown-pool") yield error;
    if (error.code === "limit-exceeded") return;
  }
  yield* runningProblems(inventory, running);
}
