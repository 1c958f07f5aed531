// The last resort: make room by evicting replicas of lower priority.
import TinyQueue from "tinyqueue";
import { forEachSlot, has, intersect, type Mask } from "../../inventory/mask.js";
import { together } from "../../rules/together.js";
import { existingInTiers } from "../../rules/traits.js";
import type { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { leastToll, type Toll } from "./toll.js";
import { cheapestVictims, type Victims } from "./victims.js";

interface Prospect extends Toll {
  readonly slot: number;
  /** Its tier's position in the cascade. */
  readonly tier: number;
}

function compare(a: Prospect, b: Prospect): number {
  return a.highest - b.highest || a.count - b.count || a.tier - b.tier || a.slot - b.slot;
}

/** Nodes by a toll that is at most their true one. Only those in front are ever worked out exactly. */
class Prospects {
  private readonly queue: TinyQueue<Prospect>;
  private readonly nodes: Mask;
  private readonly touched: readonly number[];
  private seen: number;

  constructor(request: Request, touched: readonly number[]) {
    const { inventory } = request;
    // Eviction cures none of what these rules refuse.
    this.nodes = intersect(existingInTiers(inventory, request.tiers), request.suitable);
    together.narrow(request, this.nodes);
    request.scope.restrict?.(this.nodes);
    this.touched = touched;
    this.seen = touched.length;
    const prospects: Prospect[] = [];
    const query = request.query();
    forEachSlot(this.nodes, (slot) => {
      const toll = leastToll(request, query, slot);
      if (toll) prospects.push(prospectOf(request, slot, toll));
    });
    this.queue = new TinyQueue(prospects, compare);
  }

  follows(touched: readonly number[]): boolean {
    return touched === this.touched;
  }

  best(request: Request): { slot: number; victims: Victims } | undefined {
    const query = request.query();
    for (const slot of new Set(this.touched.slice(this.seen))) {
      const toll = has(this.nodes, slot) && leastToll(request, query, slot);
      if (toll) this.queue.push(prospectOf(request, slot, toll));
    }
    this.seen = this.touched.length;
    const tried = new Map<number, Toll | undefined>();
    let best: (Prospect & { victims: Victims }) | undefined;
    for (let front = this.queue.peek(); front && !(best && compare(best, front) <= 0); front = this.queue.peek()) {
      const { slot } = this.queue.pop() as Prospect;
      if (tried.has(slot)) continue;
      const victims = cheapestVictims(request, slot);
      // What relations ask changes with what runs on other nodes, so for them only the bound may be kept.
      tried.set(slot, request.isRelated ? leastToll(request, query, slot) : victims);
      const prospect = victims && { ...prospectOf(request, slot, victims), victims };
      if (prospect && !(best && compare(best, prospect) <= 0)) best = prospect;
    }
    for (const [slot, toll] of tried) if (toll) this.queue.push(prospectOf(request, slot, toll));
    return best;
  }
}

function prospectOf({ inventory, tiers }: Request, slot: number, { highest, count }: Toll): Prospect {
  return { slot, highest, count, tier: tiers.indexOf(inventory.nodes.shape(slot).tier) };
}

/** A batch of alike requests surveys the fleet once. */
const prospectsByBuilder = new WeakMap<PlanBuilder, Map<string, Prospects>>();
const MAX_KEPT = 64;

/** For a request that found no place: evicts the cheapest victims and returns their node's slot; or -1. */
export function preempt(builder: PlanBuilder, request: Request): number {
  const kept = prospectsByBuilder.get(builder) ?? new Map<string, Prospects>();
  prospectsByBuilder.set(builder, kept);
  const key = `${request.definition.priority} ${builder.inventory.nodesVersion} ${request.key}`;
  const isShared = request.confinements.length === 0 && !request.scope.restrict;
  let prospects = isShared ? kept.get(key) : undefined;
  if (!prospects?.follows(builder.touched)) {
    prospects = new Prospects(request, builder.touched);
    if (kept.size >= MAX_KEPT) kept.clear();
    if (isShared) kept.set(key, prospects);
  }
  const best = prospects.best(request);
  if (!best) return -1;
  const bindings = best.victims.bindings();
  builder.evict(bindings, "preempted", request.definition.id);
  // A gang that only shrank is now cheaper to evict whole, also from nodes that were not touched.
  if (bindings.some(({ definition }) => definition.spec.gang && builder.inventory.running.get(definition.id)))
    kept.clear();
  return best.slot;
}
