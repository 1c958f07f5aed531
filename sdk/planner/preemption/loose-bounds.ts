// Bounds that look at no node's tasks, but take each node to run any number of replicas of the running workloads.
// They let a plan with few preemptors leave most of a large fleet alone.
import { countSlots, type Mask } from "../../inventory/mask.js";
import type { Running } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { Request } from "../decision/request.js";
import { type PreemptionCost, priorityLimitOf } from "./cost.js";
import type { Need } from "./gauge.js";

/** A bound reads what each node has free, so a range that is longer than this gets only that of any one victim. */
const MAX_SPAN = 64;

/** Tells whether it is less work to look at each running workload than at the tasks of the nodes. */
export function areLooseBoundsCheap({ inventory: { running, nodes }, evaluation }: Request, candidates: Mask): boolean {
  // Whether a task may be relocated cannot be told from its workload.
  return !evaluation.relocates && countSlots(candidates) * running.bindingCount >= nodes.count * running.workloads.size;
}

function ofLowestPriority({ workloads }: Running): Definition[] {
  const lowest: Definition[] = [];
  workloads.forEach(({ definition }) => {
    if (lowest.length > 0 && definition.priority < lowest[0].priority) lowest.length = 0;
    if (lowest.length === 0 || definition.priority === lowest[0].priority) lowest.push(definition);
  });
  return lowest;
}

/** Returns a cost that none of the slots can beat, or undefined if no eviction there can help. */
export function looseBound(
  preemptor: Request,
  needs: readonly Need[],
  first: number,
  span: number,
): PreemptionCost | undefined {
  const { running } = preemptor.inventory;
  let highestPriority = Number.NEGATIVE_INFINITY;
  let victimCount = 1;
  let lowest: Definition[] | undefined;
  for (const { gauge, units } of needs) {
    if (gauge.isOfCards) continue;
    if (gauge.notedUpTo === Number.NEGATIVE_INFINITY) {
      lowest ??= ofLowestPriority(running);
      for (const definition of lowest) gauge.note(definition, preemptor);
      gauge.notedUpTo = lowest.at(0)?.priority ?? Number.POSITIVE_INFINITY;
    }
    const missing = gauge.term && span > MAX_SPAN ? 0 : units - gauge.freeAt(first, span);
    if (missing <= 0) continue;
    // The other workloads are worth a look only if many nodes lack what the lowest do not hold.
    if (span >= MAX_SPAN && gauge.lowestPriority > gauge.notedUpTo) {
      for (const definition of running.definitions()) gauge.note(definition, preemptor);
      gauge.notedUpTo = Number.POSITIVE_INFINITY;
    }
    const isKnown = gauge.lowestPriority <= gauge.notedUpTo;
    // Priorities are whole numbers.
    const priority = isKnown ? gauge.lowestPriority : gauge.notedUpTo + 1;
    if (priority > highestPriority) victimCount = 1;
    if (priority >= highestPriority && isKnown) victimCount = Math.max(victimCount, Math.ceil(missing / gauge.most));
    highestPriority = Math.max(highestPriority, priority);
  }
  return highestPriority < priorityLimitOf(preemptor)
    ? { budgetViolations: 0, highestPriority, victimCount }
    : undefined;
}
