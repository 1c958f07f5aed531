// Makes moves that are given, one task at a time, and checks each. Tasks that must share a domain cannot all leave it in
// one step, so those rules are checked after the last move. Every other rule holds after each move.
import { assignmentOf } from "../../inventory/assignment.js";
import { Binding } from "../../inventory/binding.js";
import { type Segments, show } from "../../model/errors.js";
import type { Step } from "../../model/plan-schema.js";
import type { ReasonCount } from "../../model/results.js";
import { PARTNER_RULES, PER_MOVE_RULES } from "../../rules/index.js";
import { moveBlockers } from "../disruption.js";
import type { PlanBuilder } from "../plan-builder.js";
import type { AffinityDependents } from "./dependents.js";
import { detach, rebind, tasksOf, whileDetached } from "./detach.js";
import { invalid, nameOf, runningAt, trySteps } from "./invalid-plan.js";
import { checkOneNumaDomain, checkTogether, inOneDomain, StepChecker } from "./step-checker.js";

/** Moves, with the provisions of the new nodes that they go to. */
export interface MoveSequence {
  readonly provisions: readonly Step<"provisions">[];
  readonly moves: readonly Step<"moves">[];
}

function describeBlocker({ reason, budget }: ReasonCount): string {
  if (budget !== undefined) return `held by the budget ${show(budget)}`;
  return reason === "pinned" ? reason : `protected (${reason})`;
}

function checkPartners(checker: StepChecker, task: Binding, at: Segments): void {
  const { inventory } = checker.builder;
  const tasks = tasksOf(inventory, task);
  const reason = whileDetached(inventory, tasks, () => checker.failingRule(tasks[task.task], PARTNER_RULES));
  if (reason)
    invalid(`it parts ${nameOf({ workload: task.definition.id, replica: task.replica })} from its partner`, at);
}

/** Says whether the move at this position is known to be valid, so that it needs no check. */
export type TrustedMoves = (position: number) => boolean;

function repeatMove(checker: StepChecker, step: Step<"moves">): void {
  const { builder } = checker;
  const { inventory } = builder;
  while (checker.hasProvisionsLeft && inventory.nodes.slotOf(step.to) === undefined) checker.provisionNext();
  const source = runningAt(inventory, step, step.from, []);
  const { definition, replica, task, status } = source;
  const slot = inventory.nodes.slotOf(step.to) as number;
  const target = new Binding(definition, replica, task, slot, assignmentOf(step)).withStatus(status);
  inventory.unbind(source);
  inventory.bind(target);
  builder.recordMove(source, target);
}

/** Throws if a move is invalid. `start` is the position of the first move in its plan, for the error's path. */
export function replayMoves(
  checker: StepChecker,
  moves: readonly Step<"moves">[],
  dependents: AffinityDependents,
  start = 0,
  isTrusted?: TrustedMoves,
): void {
  const { builder } = checker;
  const { inventory } = builder;
  // The keys say what is checked, so that many moves that call for one check add it only once.
  const finalChecks = new Map<string, () => void>();
  for (const [offset, step] of moves.entries()) {
    if (isTrusted?.(offset)) {
      repeatMove(checker, step);
      continue;
    }
    const at = ["moves", start + offset];
    const source = runningAt(inventory, step, step.from, at);
    const { definition, replica } = source;
    const { id, tasks, together, gangTopology } = definition;
    // The gate judges a replica whole, before the first of its tasks moves.
    const previous = offset > 0 ? moves[offset - 1] : undefined;
    const isUnderWay = previous?.workload === id && previous.replica === replica;
    const [blocker] = isUnderWay ? [] : moveBlockers(inventory, source, builder.evaluation.movePurpose);
    if (blocker) invalid(`${nameOf(step)} is ${describeBlocker(blocker)}, and cannot move`, at);

    const detached = detach(inventory, tasksOf(inventory, source));
    const [target] = checker.admit(definition, [{ ...step, node: step.to }], at, { rules: PER_MOVE_RULES });
    const lacksPartner = definition.relations && checker.failingRule(target, PARTNER_RULES);
    for (const binding of detached) inventory.unbind(binding);
    rebind(inventory, detached, [target]);
    builder.recordMove(source, target);

    const leaves = (topology: string): boolean => !inOneDomain(inventory, [source, target], topology);
    if (tasks.length > 1 && together !== "none" && leaves(together))
      finalChecks.set(`tasks ${replica} ${id}`, () =>
        checkTogether(inventory, tasksOf(inventory, source), together, at),
      );
    if (tasks.length > 1 && definition.spec.numa)
      finalChecks.set(`numa ${replica} ${id}`, () => checkOneNumaDomain(tasksOf(inventory, source), at));
    if (gangTopology !== undefined && leaves(gangTopology))
      finalChecks.set(`gang ${id}`, () =>
        checkTogether(inventory, inventory.running.get(id)?.bindings() ?? [], gangTopology, at),
      );
    const stranded = dependents.strandedBy(source).flatMap((each) => each.tasks);
    for (const task of lacksPartner ? [target, ...stranded] : stranded)
      finalChecks.set(`with ${task.replica} ${task.task} ${task.definition.id}`, () =>
        checkPartners(checker, task, at),
      );
  }
  for (const check of finalChecks.values()) check();
}

/** Adds the moves to the plan and returns true. If one is invalid it returns false, and the caller must roll back. */
export function tryMoves(
  builder: PlanBuilder,
  { provisions, moves }: MoveSequence,
  dependents: AffinityDependents,
  isTrusted?: TrustedMoves,
): boolean {
  const checker = new StepChecker(builder, provisions);
  return trySteps(builder.inventory, () => replayMoves(checker, moves, dependents, 0, isTrusted)) === undefined;
}
