import { forEachSlot, intersect } from "../../inventory/mask.js";
import { Definition } from "../../model/definition.js";
import type { Demand } from "../../model/demand.js";
import { FleetfitError } from "../../model/errors.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import type { Capacity } from "../../model/results.js";
import { copyVolumes } from "../../model/volumes.js";
import { facesAdmission } from "../../rules/admission.js";
import { affectsOwnReplicas, exclusiveTopologies } from "../../rules/index.js";
import { existingInTiers } from "../../rules/traits.js";
import { copiesAt } from "../decision/copies.js";
import { countReasons } from "../decision/refusals.js";
import { Request } from "../decision/request.js";
import { declare } from "../declare/declare.js";
import { placingOrder } from "../declare/order.js";
import { EvaluationContext } from "../evaluation-context.js";
import { PlanBuilder } from "../plan-builder.js";
import type { SolverState } from "../solver-state.js";
import { BulkCharger } from "./bulk-charger.js";
import { Rounds } from "./rounds.js";

function takesSomething({ amounts, cards }: Demand): boolean {
  return (
    [...amounts, ...cards.flatMap((card) => card.amounts)].some(({ units }) => units > 0) ||
    cards.some(({ share }) => share > 0)
  );
}

function endless(cause: string, fix: string): FleetfitError {
  const problem = `${cause}, so there is no end of copies; ${fix}`;
  return new FleetfitError("invalid-value", problem, { segments: ["workloads"] });
}

const needsNothing = (): FleetfitError =>
  endless("these workloads need nothing that runs out", "give them resources or a gpu");

/** Says whether each replica only takes the same amounts of one node, so that dividing what is free counts them. */
function isDivisible(request: Request): boolean {
  const { spec, parts, perNode, constraints, relations } = request.definition;
  if (parts.length > 1 || spec.gang || perNode || constraints.variesByReplica || relations?.volumes) return false;
  return request.part.demand.cards.length === 0 && !request.sharesCards && !facesAdmission(request);
}

/** Says whether placing one replica can change any rule's verdict for the next. */
function hindersItself(definition: Definition): boolean {
  return affectsOwnReplicas(definition) || exclusiveTopologies(definition).length > 0;
}

/** Alike replicas fill every node to the brim in whatever order they come. */
function countByDivision(request: Request): Capacity {
  const { inventory, definition } = request;
  const open = intersect(existingInTiers(inventory, request.tiers), request.allowed);
  const query = request.query();
  const charger = new BulkCharger(inventory);
  let total = 0;
  forEachSlot(open, (slot) => {
    const replicas = copiesAt(query, slot);
    if (replicas === Number.POSITIVE_INFINITY) throw needsNothing();
    if (replicas > 0) charger.charge(query, slot, replicas);
    total += replicas;
  });
  return { copies: Math.floor(total / definition.replicas), limitedBy: countReasons(request.renewed()) };
}

function countByPlacing(evaluation: EvaluationContext, set: readonly Definition[], rounds?: Rounds): Capacity {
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
    if (builder.placements.length === 0)
      throw endless("these workloads run on no node of this fleet", "check their selectors and tolerations");
    tasks += builder.placements.length;
    checkLimit(tasks, LIMITS.replicas, "tasks placed to count copies (make the set larger)", ["workloads"]);
    if (rounds)
      copies += rounds.follow(builder.placements.map(({ node }) => builder.inventory.nodes.slotOf(node) as number));
  }
}

/** Counts how many copies of the set of workloads fit. It fills the inventory, and the caller's transaction undoes that. */
export function measureCapacity(solver: SolverState, definitions: readonly Definition[]): Capacity {
  const set = placingOrder(definitions.filter(({ replicas }) => replicas > 0));
  if (!set.some(({ parts }) => parts.some((part) => takesSomething(solver.inventory.resolvePart(part).demand))))
    throw needsNothing();
  const evaluation = new EvaluationContext(solver, { batch: set, provisions: false });
  const [first] = set;
  const request = new Request(evaluation, first, 0, first.parts[0]);
  if (set.length > 1 || !isDivisible(request)) return countByPlacing(evaluation, set);
  if (!hindersItself(first)) return countByDivision(request);
  const onlySpreads = first.tasks.length === 1 && !hindersItself(first.revised({ spread: undefined }));
  return countByPlacing(evaluation, set, onlySpreads ? Rounds.of(request) : undefined);
}
