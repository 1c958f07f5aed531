import { shortfall } from "../../engine/fit.js";
import type { Query, Term } from "../../engine/query.js";
import type { Binding } from "../../inventory/binding.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import { totalShare } from "../../model/demand.js";
import type { Request } from "../decision/request.js";

/** What evicting on a node costs. Lower is better, and `highest` outranks `count`. */
export interface Toll {
  /** The highest priority among the victims. */
  readonly highest: number;
  /** Replicas, with those of any gang that falls. */
  readonly count: number;
}

export function isEvictable({ definition, tentative }: Binding, request: Request): boolean {
  return !tentative && definition.priority < request.definition.priority && request.evaluation.mayEvict(definition);
}

export function freedBy({ demand }: Binding, { resource }: Term): number {
  if (resource === undefined) return totalShare(demand);
  for (const amount of demand.amounts) if (amount.resource === resource) return amount.units;
  return 0;
}

/** The fewest replicas that go with this one: itself, or a gang that has none to spare. */
function leastLoss({ inventory }: Request, { definition }: Binding): number {
  const running = definition.spec.gang ? (inventory.running.get(definition.id) as ActiveWorkload).replicaCount : 1;
  return running <= definition.gangSize ? running : 1;
}

/** No eviction on the node costs less than this; undefined if none can help. It is cheap enough for every node. */
export function leastToll(request: Request, query: Query, slot: number): Toll | undefined {
  const first = request.inventory.nodes.firstBinding(slot);
  let [highest, count] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
  for (let binding = first; binding; binding = binding.next) {
    if (!isEvictable(binding, request)) continue;
    highest = Math.min(highest, binding.definition.priority);
    count = Math.min(count, leastLoss(request, binding));
  }
  if (highest === Number.POSITIVE_INFINITY) return undefined;
  for (const term of query.terms) {
    const missing = term.units > 0 ? shortfall(query, term, slot) : 0;
    if (missing <= 0) continue;
    let [total, largest] = [0, 0];
    for (let binding = first; binding; binding = binding.next) {
      if (!isEvictable(binding, request)) continue;
      const freed = freedBy(binding, term);
      total += freed;
      if (freed === 0) continue;
      // With several tasks or a gang, one victim may free more than one binding holds.
      const { tasks, spec } = binding.definition;
      largest = Math.max(largest, tasks.length > 1 || spec.gang ? missing : freed);
    }
    if (total < missing) return undefined;
    count = Math.max(count, Math.ceil(missing / largest));
  }
  return { highest, count };
}
