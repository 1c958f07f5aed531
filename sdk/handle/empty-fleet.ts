import { Inventory } from "../inventory/inventory.js";
import { cardsOf } from "../model/card.js";
import { Definition } from "../model/definition.js";
import type { Unplaced } from "../model/results.js";
import type { NodeRecord } from "../model/shape.js";
import { addReplicas } from "../planner/declare/add-replicas.js";
import { EvaluationContext } from "../planner/evaluation-context.js";
import { PlanBuilder } from "../planner/plan-builder.js";
import { createSolverState, type SolverState } from "../planner/solver-state.js";
import { FleetState } from "./fleet-state.js";

function asReady(node: NodeRecord): NodeRecord {
  const { state, cards, spec } = node.shape;
  const hasCordonedCards = cards.some(({ cordoned }) => cordoned);
  if (state === "ready" && !hasCordonedCards) return node;
  const readyCards = hasCordonedCards
    ? cardsOf(
        spec.gpus?.map((group) => ({ ...group, state: "ready" })),
        [],
      )
    : cards;
  return { ...node, shape: { ...node.shape, state: "ready", cards: readyCards } };
}

/** A copy of a fleet's nodes, all empty and ready, which is made when first needed. What does not fit here never will. */
export class EmptyFleet {
  /** This rises whenever a workload that fitted may no longer fit. */
  version = 0;
  private readonly provisions: boolean;
  private solver: SolverState | undefined;

  constructor({ provisions }: { readonly provisions: boolean }) {
    this.provisions = provisions;
  }

  /** The owner must call this after the real fleet's node with this id is added, changed or removed. */
  follow(state: FleetState, id: string): void {
    if (!this.solver) return;
    const real = FleetState.solverOf(state).inventory;
    const { inventory } = this.solver;
    const [slot, realSlot] = [inventory.nodes.slotOf(id), real.nodes.slotOf(id)];
    if (slot !== undefined) {
      inventory.removeNode(slot);
      this.version++;
    }
    if (realSlot !== undefined) inventory.addNode(asReady(real.nodes.record(realSlot)), slot);
    if (inventory.nodes.gaps > inventory.capacity / 2)
      this.solver = createSolverState(inventory.clone(), this.solver.settings);
  }

  /** Says why these replicas of the workload can never be placed at once, or returns undefined if they can. */
  refusal(
    state: FleetState,
    { spec, id }: Definition,
    replicas: readonly number[],
    exclude?: string[],
  ): Unplaced | undefined {
    const solver = this.solver ?? this.copy(FleetState.solverOf(state));
    const { inventory } = solver;
    // Affinity and spread are ignored: the workloads to run beside may yet arrive, and an empty fleet has no skew.
    const { with: _partners, spread: _spread, ...rest } = spec;
    const definition = new Definition(rest, id);
    const refusal = (): Unplaced | undefined => {
      const builder = new PlanBuilder(
        new EvaluationContext(solver, {
          options: { policy: "binpack", exclude },
          provisions: this.provisions && !definition.perNode,
        }),
      );
      addReplicas(builder, definition, replicas);
      const last = builder.unplaced.at(-1);
      return last?.reasons.some(({ reason }) => reason === "search-limit") ? undefined : last;
    };
    inventory.begin();
    try {
      const unplaced = refusal();
      if (!unplaced || inventory.offerings.length === 0) return unplaced;
      // A tier that has reached `maxNodes` could provision other instance types once its present nodes are gone.
      inventory.forEachNode((slot) => {
        if (inventory.nodes.shape(slot).tier.elastic) inventory.removeNode(slot);
      });
      return refusal() ? unplaced : undefined;
    } finally {
      inventory.rollback(0);
      inventory.commit();
    }
  }

  private copy({ inventory: real, settings }: SolverState): SolverState {
    const inventory = new Inventory(real.catalog, real.offerings);
    inventory.reserve(real.nodes.count);
    real.forEachNode((slot) => inventory.addNode(asReady(real.nodes.record(slot))));
    this.solver = createSolverState(inventory, settings);
    return this.solver;
  }
}
