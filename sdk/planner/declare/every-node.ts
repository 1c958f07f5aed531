// `replicas: all`: one on every node that takes it, in listed order. It never provisions, and only a
// daemon preempts.
import { firstSlot, intersect, type Mask, setBit, slotsOf, subtract } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import { facesAdmission } from "../../rules/admission.js";
import { affectsOwnReplicas, SELF_MONOTONE_RULES } from "../../rules/index.js";
import type { Confinement } from "../../rules/rule.js";
import { gangAnchor } from "../../rules/together.js";
import { existingInTiers } from "../../rules/traits.js";
import { countReasons } from "../decision/refusals.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { refuseGang } from "./add-replicas.js";
import { type Coverage, coverageOf } from "./coverage.js";
import { coverRemainingNodes } from "./daemon.js";

/** A gang's domain: the one that it is in, or else the one with most nodes for it. */
function gangDomain({ inventory, definition }: Request, candidates: Mask): Confinement[] {
  const topology = definition.gangTopology;
  if (topology === undefined) return [];
  const anchor = gangAnchor(inventory, definition);
  const counts = new Map<string | undefined, number>();
  for (const slot of anchor ? [anchor.slot] : slotsOf(candidates)) {
    const value = inventory.nodes.label(slot, topology);
    if (value !== undefined) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [{ topology, value: [...counts].sort((a, b) => b[1] - a[1]).at(0)?.[0] }];
}

export interface EveryNodeOptions {
  /** This gives, by slot, the numbers of replicas that are being replaced. */
  readonly formerNumbers?: ReadonlyMap<number, number>;
  /** This finds the present coverage, if the caller keeps track of it. It must not be given with `formerNumbers`. */
  readonly findCoverage?: () => Coverage;
  /** Only these nodes get a replica. */
  readonly within?: Mask;
}

export function placeOnEveryNode(
  builder: PlanBuilder,
  definition: Definition,
  { formerNumbers = new Map(), findCoverage, within }: EveryNodeOptions = {},
): void {
  const { inventory, evaluation } = builder;
  const mark = builder.mark();
  const coverage = findCoverage?.() ?? coverageOf(inventory, definition.id, formerNumbers.values());
  const unconfined = new Request(evaluation, definition, 0, definition.parts[0]);
  const open = intersect(existingInTiers(inventory, unconfined.tiers), unconfined.suitable);
  if (within) intersect(open, within);
  subtract(open, coverage.nodes);
  unconfined.keepFitting(open);
  const scope = { confinements: gangDomain(unconfined, open) };
  const ask = (replica: number): Request => new Request(evaluation, definition, replica, definition.parts[0], scope);
  for (const rule of SELF_MONOTONE_RULES) rule.narrow(ask(0), open);

  const slots = slotsOf(open);
  checkLimit(builder.placements.length + slots.length * definition.tasks.length, 2 * LIMITS.nodes, "tasks in one plan");
  const fresh = coverage.freeNumbers(slots.length + 1);
  let used = 0;
  const put = (slot: number): void =>
    builder.start(builder.prepare(ask(formerNumbers.get(slot) ?? fresh[used++]), slot));
  if (affectsOwnReplicas(definition) || facesAdmission(unconfined)) {
    const next = (): number => firstSlot(intersect(open.slice(), ask(0).allowed));
    for (let slot = next(); slot >= 0; slot = next()) {
      setBit(open, slot, false);
      put(slot);
    }
  } else slots.forEach(put);

  if (definition.spec.daemon) {
    coverRemainingNodes(builder, definition, [], findCoverage?.(), within);
    return;
  }
  const count = inventory.running.get(definition.id)?.replicaCount ?? 0;
  if (count >= Math.max(1, definition.gangSize)) return;
  const reasons = countReasons(ask(0));
  const fitted = builder.placed - mark.placed;
  builder.rollback(mark);
  if (!definition.spec.gang) builder.refuse(definition, [0], reasons);
  else
    refuseGang(
      builder,
      definition,
      (findCoverage?.() ?? coverageOf(inventory, definition.id)).freeNumbers(definition.gangSize - count + fitted),
      { fitted, reasons },
    );
}
