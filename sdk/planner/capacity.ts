import { domainsOf, numaAt } from "../engine/numa-fit.js";
import { inNumaDomain, NO_DEVICES } from "../inventory/assignment.js";
import { Binding } from "../inventory/binding.js";
import { forEachSlot, intersect } from "../inventory/mask.js";
import { Definition } from "../model/definition.js";
import type { Demand } from "../model/demand.js";
import { FleetfitError } from "../model/errors.js";
import { checkLimit, LIMITS } from "../model/limits.js";
import { toQuantity } from "../model/quantity.js";
import type { Capacity } from "../model/results.js";
import { copyVolumes } from "../model/volumes.js";
import { existingInTiers } from "../rules/traits.js";
import { copiesAt, copiesInDomain } from "./decision/copies.js";
import { countReasons } from "./decision/refusals.js";
import { Request } from "./decision/request.js";
import { declare } from "./declare/declare.js";
import { placingOrder } from "./declare/order.js";
import { EvaluationContext } from "./evaluation-context.js";
import { PlanBuilder } from "./plan-builder.js";
import type { SolverState } from "./solver-state.js";

function takesSomething({ amounts, cards }: Demand): boolean {
  return (
    [...amounts, ...cards.flatMap((card) => card.amounts)].some(({ units }) => units > 0) ||
    cards.some(({ share }) => share > 0)
  );
}

function needsNothing(): FleetfitError {
  const problem =
    "these workloads need nothing that runs out, so there is no end of copies; give them resources or a gpu";
  return new FleetfitError("invalid-value", problem, { segments: ["workloads"] });
}

/** Makes one task that takes `times` as much as the demand. */
function multiple({ amounts }: Demand, times: number): Definition {
  const scaled = (optional: boolean): Record<string, number | string> =>
    Object.fromEntries(
      amounts
        .filter((amount) => amount.optional === optional)
        .map(({ resource, units }) => [resource, toQuantity(units * times, resource)]),
    );
  return new Definition({ id: "", resources: scaled(false), optionalResources: scaled(true) });
}

/** Alike replicas fill every node to the brim in whatever order they come, so they are counted by division. */
function countByDivision(request: Request, replicas: number): Capacity {
  const { inventory, part } = request;
  const query = request.query();
  const multiples = new Map<number, Definition>();
  let total = 0;
  forEachSlot(intersect(existingInTiers(inventory, request.tiers), request.suitable), (slot) => {
    const copies = copiesAt(query, slot);
    if (copies === Number.POSITIVE_INFINITY) throw needsNothing();
    if (copies === 0) return;
    total += copies;
    const numa = numaAt(query, slot);
    let left = copies;
    for (const domain of numa ? domainsOf(numa, slot) : [undefined]) {
      const here = numa && domain !== undefined ? Math.min(left, copiesInDomain(numa, slot, domain)) : left;
      left -= here;
      const filler = multiples.get(here) ?? multiple(part.demand, here);
      multiples.set(here, filler);
      inventory.bind(new Binding(filler, 0, 0, slot, inNumaDomain(NO_DEVICES, domain), true));
    }
  });
  return { copies: Math.floor(total / replicas), limitedBy: countReasons(request.renewed()) };
}

/** Counts how many copies of the set of workloads fit. It fills the inventory, and the caller's transaction undoes that. */
export function measureCapacity(solver: SolverState, definitions: readonly Definition[]): Capacity {
  const set = placingOrder(definitions.filter(({ replicas }) => replicas > 0));
  if (!set.some(({ parts }) => parts.some((part) => takesSomething(solver.inventory.resolvePart(part).demand))))
    throw needsNothing();
  const evaluation = new EvaluationContext(solver, { batch: set, provisions: false });
  const [first] = set;
  const { spec, parts } = first;
  const request = new Request(evaluation, first, 0, parts[0]);
  const isSimple =
    set.length === 1 && parts.length === 1 && !spec.gang && request.isPlain && request.part.demand.cards.length === 0;
  if (isSimple && !first.perNode && !first.constraints.variesByReplica) return countByDivision(request, first.replicas);

  const templates = set.map((each) =>
    each.spec.volumes ? each.revised({ volumes: copyVolumes(each.spec.volumes) }) : each,
  );
  for (let copies = 0, tasks = 0; ; copies++) {
    const builder = new PlanBuilder(evaluation);
    for (const template of templates) {
      // Each copy is a workload of its own, which other workloads' rules still know by its id.
      declare(builder, new Definition(template.spec, `\0${copies} ${template.id}`, template));
      const refused = builder.unplaced.at(-1);
      if (refused) return { copies, limitedBy: refused.reasons };
    }
    tasks += builder.placements.length;
    checkLimit(tasks, LIMITS.replicas, "tasks placed to count copies (make the set larger)", ["workloads"]);
  }
}
