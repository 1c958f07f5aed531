// Says why no node was bought for a replica, where a price list gives a pool too many types to go through by eye.
import { intersect, isEmpty, slotsOf, subtract } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { show, type Warning } from "../../model/errors.js";
import { describeAmount, fromUnits } from "../../model/quantity.js";
import type { ReplicaRef } from "../../model/results.js";
import { inTiers } from "../../rules/traits.js";
import { filterWithReasons } from "../decision/refusals.js";
import { Request } from "../decision/request.js";
import { EvaluationContext } from "../evaluation-context.js";
import type { SolverState } from "../solver-state.js";

/** Each workload takes a pass over all the offerings. */
const MAX_WORKLOADS = 10;

interface Shortage {
  text: string;
  /** This is the part of the request that is missing. */
  share: number;
}

function shortagesAt({ inventory, part: { demand } }: Request, slot: number): Shortage[] {
  const shortages = demand.amounts.flatMap(({ resource, units, optional }): Shortage[] => {
    const short = units - Math.max(0, inventory.columns.resource(resource, optional).freeAt(slot));
    const text = `${describeAmount(fromUnits(short, resource), resource)} of ${resource}`;
    return short > 0 ? [{ text, share: short / units }] : [];
  });
  const wanted = Math.max(0, ...demand.cards.map(({ count }) => count));
  const short = wanted - inventory.nodes.shape(slot).cards.length;
  if (short > 0) shortages.push({ text: short === 1 ? "1 card" : `${short} cards`, share: short / wanted });
  return shortages;
}

function describeNearest(request: Request, slots: readonly number[]): string {
  const { offerings } = request.inventory;
  const distances = slots.map((slot) => {
    const shortages = shortagesAt(request, slot);
    return { slot, shortages, distance: shortages.reduce((sum, { share }) => sum + share, 0) };
  });
  const costOf = ({ slot }: { slot: number }): number => offerings[slot].shape.costPerHour;
  const nearest = distances.reduce((a, b) => ((a.distance - b.distance || costOf(a) - costOf(b)) <= 0 ? a : b));
  const { instanceType, shape } = offerings[nearest.slot];
  const lacks =
    nearest.shortages.map(({ text }) => text).join(" and ") || "devices of the kind or size that it asks for";
  return `the nearest, ${show(instanceType)} of the pool ${show(shape.tier.pool)}, lacks ${lacks}`;
}

/** Returns undefined if some type would do, or if what stops them all is not in the types. */
function whyUnbought(request: Request): string | undefined {
  const { offerings, poolUsage, index } = request.inventory;
  const open = subtract(inTiers(request.inventory, request.tiers), index.real);
  if (isEmpty(open)) return undefined;
  const suitable = intersect(open.slice(), request.suitable);
  const refusals = filterWithReasons(request, open);
  if (!isEmpty(open)) {
    const shapes = slotsOf(open).map((slot) => offerings[slot].shape);
    const passed = shapes.every((shape) => poolUsage.allowance(shape) === 0) && poolUsage.passedBy(shapes[0]);
    if (!passed) return undefined;
    const limit = describeAmount(fromUnits(passed.limit, passed.name), passed.name);
    return `each that fits would pass a limit, as that of the pool ${show(shapes[0].tier.pool)} on ${passed.name} (${limit})`;
  }
  if (isEmpty(suitable))
    return `its rules admit none (${[...new Set(refusals.map(({ reason }) => reason))].join(", ")})`;
  return isEmpty(request.keepFitting(suitable.slice())) ? describeNearest(request, slotsOf(suitable)) : undefined;
}

/** `declared` holds the workloads that do not run yet. */
export function unboughtWarnings(
  solver: SolverState,
  unplaced: readonly ReplicaRef[],
  declared: readonly Definition[],
): Warning[] {
  const { catalog, poolUsage, running } = solver.inventory;
  const selecting = catalog.tiers.filter(({ spec }) => spec.typeSelector);
  if (unplaced.length === 0 || (selecting.length === 0 && !poolUsage.hasLimits)) return [];
  const warnings: Warning[] = [];
  const objects = [...new Set(selecting.filter(({ spec }) => !spec.candidateInstanceTypes).map(({ pool }) => pool))];
  if (objects.length > 0) {
    const message = `with no price list, it is not known what these pools could buy: ${objects.map(show).join(", ")}; give one with --prices`;
    warnings.push({ code: "no-price-list", message, unchecked: true, objects });
  }
  const evaluation = new EvaluationContext(solver);
  for (const [id, replica] of [...new Map(unplaced.map((each) => [each.workload, each.replica]))].slice(
    0,
    MAX_WORKLOADS,
  )) {
    const definition = declared.find((each) => each.id === id) ?? running.get(id)?.definition;
    if (!definition || definition.perNode) continue;
    const reasons = definition.parts.map((part) => whyUnbought(new Request(evaluation, definition, replica, part)));
    const reason = reasons.find((each) => each !== undefined);
    if (reason)
      warnings.push({
        code: "no-instance-type",
        message: `no instance type can be bought for ${show(id)}: ${reason}`,
        objects: [id],
      });
  }
  return warnings;
}
