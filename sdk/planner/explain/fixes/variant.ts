// A workload, its options and its fleet with some changes made, and whether it then fits.
import { fits } from "../../../engine/fit.js";
import { countSlots, forEachSlot, has, intersect } from "../../../inventory/mask.js";
import type { TierEntry } from "../../../model/catalog.js";
import { Definition } from "../../../model/definition.js";
import type { PlanOptions } from "../../../model/options.js";
import type { Workload } from "../../../model/types.js";
import { existingInTiers } from "../../../rules/traits.js";
import type { Request } from "../../decision/request.js";
import { EvaluationContext } from "../../evaluation-context.js";
import { updateNode } from "../../node-changes.js";
import { isEvictable } from "../../preemption/toll.js";
import { cheapestVictims } from "../../preemption/victims.js";
import type { SolverState } from "../../solver-state.js";
import { adopt, requestToShow, tryNextReplica } from "../trial.js";

export interface Variant {
  readonly spec: Workload;
  readonly options: PlanOptions;
  readonly uncordoned?: readonly number[];
  /** A tier that may have this many more nodes. */
  readonly raised?: readonly [TierEntry, number];
}

export interface Change {
  /** What it changes. One fix on a topic is enough. */
  readonly topic: string;
  /** What it gives up, where 1 is about the whole of one thing that the workload asks for. */
  readonly cost: number;
  /** Both are given the nodes that the change is meant to open. */
  text(slots: readonly number[]): string;
  apply(variant: Variant, slots: readonly number[]): Variant;
}

/** A change to the workload alone. */
export function edit(topic: string, cost: number, text: string, fields: (spec: Workload) => Partial<Workload>): Change {
  return {
    topic,
    cost,
    text: () => text,
    apply: (variant) => ({ ...variant, spec: { ...variant.spec, ...fields(variant.spec) } }),
  };
}

/** What `ask` says in the fleet as the variant would have it. */
export function within<T>(
  solver: SolverState,
  variant: Variant,
  ask: (evaluation: EvaluationContext, definition: Definition) => T,
): T {
  const { inventory } = solver;
  const { spec, options, uncordoned = [], raised } = variant;
  const mark = inventory.mark();
  const definition = new Definition(spec);
  const evaluation = new EvaluationContext(solver, { options, batch: [definition], provisions: !definition.perNode });
  for (const slot of uncordoned) updateNode(inventory, slot, { state: "ready" });
  adopt(evaluation, definition);
  const answer = raised
    ? inventory.withRaisedMaxNodes(...raised, () => ask(evaluation, definition))
    : ask(evaluation, definition);
  inventory.rollback(mark);
  return answer;
}

/** A relation is asked about this many nodes at most, since each answer takes a pass over the fleet. */
const MAX_ASKED = 1000;

function countByPreempting(request: Request): number {
  const { inventory, definition, sharesCards } = request;
  let [count, asked] = [0, 0];
  forEachSlot(intersect(existingInTiers(inventory, request.tiers), request.suitable), (slot) => {
    const victims = inventory.nodes.bindings(slot).filter((binding) => isEvictable(binding, request));
    if (victims.length === 0) return;
    const query = request.query();
    for (const victim of victims) inventory.columns.charge(victim, -1);
    const hasRoom = fits(query, slot);
    for (const victim of victims) inventory.columns.charge(victim, 1);
    if (!hasRoom) return;
    const isSure = !sharesCards && !definition.relations?.with.length && has(request.allowed, slot);
    if (isSure || (asked++ < MAX_ASKED && cheapestVictims(request, slot))) count++;
  });
  return count;
}

export interface Success {
  /** Those that take its next replica; if it needs a new node, the new ones. */
  readonly nodes: number;
  /** The nodes that it provisions, where no other would do. */
  readonly added: number;
}

/** Undefined if it still does not fit. */
export function tryVariant(solver: SolverState, variant: Variant): Success | undefined {
  return within(solver, variant, (evaluation, definition) => {
    const trial = tryNextReplica(evaluation, definition, !variant.options.preempt);
    if (!trial.placement) return undefined;
    const request = requestToShow(evaluation, definition, trial);
    const { inventory, tiers, allowed } = request;
    const free = countSlots(request.keepFitting(intersect(existingInTiers(inventory, tiers), allowed)));
    const nodes = free || (trial.evicts ? countByPreempting(request) : 0);
    return { nodes: nodes || Math.max(1, trial.provisions), added: nodes ? 0 : trial.provisions };
  });
}
