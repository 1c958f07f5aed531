// Declares a batch of workloads. Their controllers all act at once, so a rollout cannot count on surging into room that
// another workload of the batch will take.
import type { Definition } from "../../model/definition.js";
import { groupBy } from "../../model/group-by.js";
import type { PlanBuilder } from "../plan-builder.js";
import { declare } from "./declare.js";
import { needsRollout } from "./rollout/outgoing.js";

/** Rollouts come last. What did not fit is then tried again, since it would wait for the room that they free. */
function declareEquals(builder: PlanBuilder, definitions: readonly Definition[]): void {
  const { unplaced, evictions } = builder;
  const since = unplaced.length;
  const rollouts: Definition[] = [];
  for (const definition of definitions) {
    if (needsRollout(builder.evaluation, definition)) rollouts.push(definition);
    else declare(builder, definition);
  }
  const evicted = evictions.length;
  for (const definition of rollouts) declare(builder, definition);
  if (evictions.length === evicted || definitions.length === 1) return;
  const waiting = new Set(unplaced.splice(since).map(({ workload }) => workload));
  for (const definition of definitions) if (waiting.has(definition.id)) declare(builder, definition);
}

export function mayRollOut(definitions: readonly Definition[]): boolean {
  return definitions.some(({ spec }) => spec.rollout);
}

/** The workloads must be in order of priority. */
export function declareAll(builder: PlanBuilder, definitions: readonly Definition[]): void {
  if (!mayRollOut(definitions)) for (const definition of definitions) declare(builder, definition);
  else for (const equals of groupBy(definitions, ({ priority }) => priority).values()) declareEquals(builder, equals);
}
