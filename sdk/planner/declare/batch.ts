// Declares a batch of workloads. Their controllers all act at once, so a rollout cannot count on surging into room that
// another workload of the batch will take.
import type { Definition } from "../../model/definition.js";
import { groupBy } from "../../model/group-by.js";
import type { PlanBuilder } from "../plan-builder.js";
import { lowestFree } from "./add-replicas.js";
import { declare } from "./declare.js";
import { declareUnit, groupOf, type Unit, unitsOf } from "./gang-groups.js";
import { needsRollout } from "./rollout/outgoing.js";
import { findDeadlock, worstOrders } from "./rollout/races.js";

/** Declares again the units that have a replica among the unplaced from position `since` on. */
export function retryUnplaced(builder: PlanBuilder, units: readonly Unit[], since: number): void {
  const waiting = new Set(builder.unplaced.splice(since).map(({ workload }) => workload));
  for (const unit of units) if (unit.some(({ id }) => waiting.has(id))) declareUnit(builder, unit);
}

/** What did not fit is tried again after the rollouts, since it would wait for the room that they free. */
function rollOutAll(builder: PlanBuilder, order: readonly Definition[], units: readonly Unit[], since: number): void {
  const evicted = builder.evictions.length;
  for (const definition of order) declare(builder, definition);
  if (builder.evictions.length > evicted && units.length > 1) retryUnplaced(builder, units, since);
}

/** If some order of the rollouts leaves a replica unplaced, the plan takes that order. */
function rollOutAtOnce(builder: PlanBuilder, rollouts: Definition[], units: readonly Unit[], since: number): void {
  const { unplaced } = builder;
  const mark = builder.mark();
  const refused = unplaced.slice(since);
  for (const order of worstOrders(builder, rollouts)) {
    rollOutAll(builder, order, units, since);
    if (unplaced.length > since) return;
    builder.rollback({ ...mark, unplaced: since });
    for (const entry of refused) unplaced.push(entry);
  }
  rollOutAll(builder, rollouts, units, since);
}

/** Rollouts come last. */
function declareEquals(builder: PlanBuilder, units: readonly Unit[]): void {
  const since = builder.unplaced.length;
  const rollouts: Definition[] = [];
  for (const unit of units) {
    if (needsRollout(builder.evaluation, unit[0])) rollouts.push(unit[0]);
    else declareUnit(builder, unit);
  }
  const stuck = findDeadlock(builder, rollouts);
  const free = rollouts.filter((definition) => !stuck.has(definition));
  rollOutAtOnce(builder, free, units, since);
  for (const [definition, reasons] of stuck) builder.refuse(definition, lowestFree(definition.replicas), reasons);
}

/** Says whether the workloads cannot simply be declared one after another. */
export function areInterdependent(definitions: readonly Definition[]): boolean {
  return definitions.some((definition) => definition.spec.rollout || groupOf(definition));
}

/** The workloads must be in order of priority. */
export function declareAll(builder: PlanBuilder, definitions: readonly Definition[]): void {
  if (!areInterdependent(definitions)) for (const definition of definitions) declare(builder, definition);
  else
    for (const equals of groupBy(unitsOf(definitions), ([{ priority }]) => priority).values())
      declareEquals(builder, equals);
}
