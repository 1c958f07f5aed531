// A rollout or a daemon can fail although one more replica would fit somewhere, so an explanation tries them whole.
import type { Definition } from "../../model/definition.js";
import type { Fix } from "../../model/results.js";
import type { Rollout } from "../../model/types.js";
import { declare } from "../declare/declare.js";
import { needsRollout } from "../declare/rollout/outgoing.js";
import { attemptRollout } from "../declare/rollout/roll-out.js";
import type { Stall } from "../declare/rollout/steps.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import { fixOf } from "./fixes/wording.js";

/** If the workload's rollout stalls, this leaves the inventory as it is at that moment. Otherwise it changes nothing. */
export function runUntilStall(evaluation: EvaluationContext, definition: Definition): Stall | undefined {
  if (definition.perNode || !needsRollout(evaluation, definition)) return undefined;
  const builder = new PlanBuilder(evaluation);
  const mark = builder.mark();
  const stall = attemptRollout(builder, definition).at(0);
  if (!stall) builder.rollback(mark);
  return stall;
}

function planAndUndo<T>(evaluation: EvaluationContext, definition: Definition, read: (builder: PlanBuilder) => T): T {
  const builder = new PlanBuilder(evaluation);
  const mark = builder.mark();
  declare(builder, definition);
  const result = read(builder);
  builder.rollback(mark);
  return result;
}

/** Returns the first node that a daemon misses, or on which its rollout stalls. It changes nothing. */
export function firstMiss(evaluation: EvaluationContext, definition: Definition): Stall | undefined {
  const miss = definition.spec.daemon && planAndUndo(evaluation, definition, ({ unplaced }) => unplaced.at(0));
  return miss ? { replicas: [miss.replica], reasons: miss.reasons, node: miss.node } : undefined;
}

/** Returns the mildest change of strategy under which a stalled rollout would finish, if there is one. */
export function strategyFixes(evaluation: EvaluationContext, definition: Definition): Fix[] {
  const { rollout } = definition.spec;
  if (!rollout || rollout.strategy === "ordered" || !needsRollout(evaluation, definition)) return [];
  const changes: [string, Rollout][] = [
    ["roll out with maxSurge 0 and maxUnavailable 1", { maxUnavailable: 1 }],
    ["stop all the old replicas first, with the strategy recreate", { strategy: "recreate" }],
  ];
  for (const [change, instead] of changes) {
    const changed = definition.revised({ rollout: { ...instead, partition: rollout.partition } });
    const nodes = planAndUndo(evaluation, changed, ({ placements, unplaced }) =>
      unplaced.length > 0 ? 0 : new Set(placements.map(({ node }) => node)).size,
    );
    if (nodes > 0) return [fixOf([{ text: change }], { nodes, isWhole: true, added: 0 })];
  }
  return [];
}
