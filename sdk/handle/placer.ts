import type { Inventory } from "../inventory/inventory.js";
import { selects } from "../inventory/label-index.js";
import { intersect, isEmpty, type Mask, setBit, slotsOf } from "../inventory/mask.js";
import type { Definition } from "../model/definition.js";
import type { Placement, Provision, ReasonCount, ReplicaRef, Unplaced } from "../model/results.js";
import { countReasonsAmong } from "../planner/decision/refusals.js";
import { ANYWHERE, Request, type Scope } from "../planner/decision/request.js";
import { addReplicas } from "../planner/declare/add-replicas.js";
import { placeOnEveryNode } from "../planner/declare/every-node.js";
import { EvaluationContext, type EvaluationOptions } from "../planner/evaluation-context.js";
import { PlanBuilder } from "../planner/plan-builder.js";
import type { SolverState } from "../planner/solver-state.js";
import { quotasOf } from "../rules/admission.js";
import { nodesNearData } from "../rules/locality.js";
import type { Confinement } from "../rules/rule.js";
import { inTiers } from "../rules/traits.js";
import { liveCoverage } from "./coverage.js";
import { covers, footprintOf, largestFree } from "./footprint.js";

export type PlacerOptions = EvaluationOptions;

/** Says how near to its preferred data a replica must be: on the same host, in the same rack, or anywhere. */
export type LocalityScope = "host" | "rack" | "cluster";

export interface PlaceOptions {
  /** A per-node workload goes on no node but these. Other workloads ignore it. */
  readonly only?: readonly string[];
  readonly locality: LocalityScope;
  /** If more replicas than this would be placed, none is. Only a per-node workload places more than it was asked to. */
  readonly limit: number;
  /** No replica may go into these domains. A per-node workload ignores them. */
  readonly closed?: readonly Confinement[];
}

/** What one successful `place` did to the fleet. */
export interface Placed {
  /** This counts replicas, while `placements` has an entry for each task. */
  readonly placed: number;
  readonly placements: Placement[];
  readonly provisions: readonly Provision[];
  /** Each names its workload by the id that it ran under. */
  readonly evictions: readonly (ReplicaRef & { readonly node: string })[];
}

/** Says what, besides a lack of capacity, may keep a workload's next replica from being placed. */
export interface Blockers {
  /** These are the keys of the running workloads' anti-affinity terms, and of the fleet's quotas, that select this one. */
  readonly restrictedBy: readonly string[];
  /** Its own relations, or those of running workloads, make the answer depend on what runs on other nodes. */
  readonly isRelated: boolean;
  /** These are the keys of its `with` and `spread` selectors that match nothing that runs, if there are any. */
  readonly unmatched: readonly string[] | undefined;
  /** It must be `with` one of those, so it fits nowhere until such a workload starts. */
  readonly lacksPartner: boolean;
  /**
   * Returns false if no node would take the replica even if relations were ignored and, with `preempt`, all that runs
   * at a lower priority were evicted. This visits every node.
   */
  mayFitWithoutRelations(preempt?: boolean): boolean;
}

/** Places replicas with one set of options. Its policies keep their state from one replica to the next. */
export class Placer {
  readonly #evaluation: EvaluationContext;

  constructor(solver: SolverState, options: PlacerOptions) {
    this.#evaluation = new EvaluationContext(solver, options);
  }

  /**
   * Places as many of these replicas as fit, in order; a gang gets none unless it reaches its minimum. A per-node
   * workload ignores `replicas`, and goes on every node that lacks it. Returns undefined if nothing was placed.
   */
  place(definition: Definition, replicas: readonly number[], options: PlaceOptions): Placed | undefined {
    const builder = new PlanBuilder(this.#evaluation, true);
    const mark = builder.mark();
    placeReplicas(builder, definition, replicas, this.#scopeOf(definition, options), options.only);
    if (builder.placed === 0) return undefined;
    if (builder.placed > options.limit) {
      builder.rollback(mark);
      return undefined;
    }
    const { placed, placements, provisions, evicted, inventory } = builder;
    const evictions = evicted.map(({ definition: { id }, replica, slot }) => ({
      workload: id,
      replica,
      node: inventory.nodes.ids[slot],
    }));
    return { placed, placements, provisions, evictions };
  }

  /** Says why none of these replicas can be placed, or returns undefined if some can. Changes nothing. */
  whyNot(definition: Definition, replicas: readonly number[]): Pick<Unplaced, "code" | "reasons"> | undefined {
    const builder = new PlanBuilder(this.#evaluation);
    const mark = builder.mark();
    placeReplicas(builder, definition, replicas, ANYWHERE);
    const { code = "no-capacity", reasons = [] } = builder.unplaced.at(-1) ?? {};
    const fits = builder.placed > 0;
    builder.rollback(mark);
    return fits ? undefined : { code, reasons };
  }

  /** Counts those of the nodes that refuse a replica, by reason. */
  refusalsOn(definition: Definition, nodes: readonly string[]): ReasonCount[] {
    const request = new Request(this.#evaluation, definition, 0, definition.parts[0]);
    return countReasonsAmong(request, maskOf(request.inventory, nodes));
  }

  blockersOf(definition: Definition, replica = 0): Blockers {
    const request = new Request(this.#evaluation, definition, replica, definition.parts[0]);
    const { with: partners = [], spread = [] } = definition.relations ?? {};
    const unmatched = [...partners, ...spread].flatMap(({ workloads }) =>
      workloads && !request.inventory.running.byLabels.hasMatch(workloads) ? workloads.key : [],
    );
    return {
      unmatched: unmatched.length > 0 ? unmatched : undefined,
      lacksPartner: partners.some(
        ({ hard, workloads }) => hard && unmatched.includes(workloads.key) && !selects(workloads, definition),
      ),
      restrictedBy: [...request.repelledBy.map(({ key }) => key), ...quotasOf(request).map((name) => `quota ${name}`)],
      isRelated: request.isRelated,
      mayFitWithoutRelations(preempt) {
        const { inventory, part } = request;
        const suitable = intersect(inTiers(inventory, request.tiers), request.suitable);
        const needed = footprintOf(part.demand);
        const couldMakeRoom = (slot: number): boolean =>
          covers(largestFree(inventory, [inventory.nodes.ids[slot]], definition.priority), needed);
        if (preempt && slotsOf(suitable).some(couldMakeRoom)) return true;
        return !isEmpty(request.keepFitting(suitable));
      },
    };
  }

  /** Turns the workload's soft locality preferences into a requirement, at the given level. */
  #scopeOf(definition: Definition, { locality, closed = [] }: PlaceOptions): Scope {
    if (locality === "cluster" && closed.length === 0) return ANYWHERE;
    const { inventory } = this.#evaluation.solver;
    return {
      restrict(candidates): void {
        if (locality !== "cluster") intersect(candidates, nodesNearData(inventory, definition.constraints, locality));
        for (const { topology, value } of closed)
          if (value !== undefined) inventory.index.byLabel(topology).clearBits(value, candidates);
      },
    };
  }
}

function maskOf(inventory: Inventory, nodes: readonly string[]): Mask {
  const mask = inventory.emptyMask();
  for (const node of nodes) {
    const slot = inventory.nodes.slotOf(node);
    if (slot !== undefined) setBit(mask, slot, true);
  }
  return mask;
}

export function placeOnUncoveredNodes(builder: PlanBuilder, definition: Definition, only?: readonly string[]): void {
  const { inventory } = builder;
  placeOnEveryNode(builder, definition, {
    findCoverage: () => liveCoverage(inventory, definition.id),
    within: only && maskOf(inventory, only),
  });
}

function placeReplicas(
  builder: PlanBuilder,
  definition: Definition,
  replicas: readonly number[],
  scope: Scope,
  only?: readonly string[],
): void {
  if (definition.perNode) placeOnUncoveredNodes(builder, definition, only);
  else addReplicas(builder, definition, replicas, scope);
}
