import { Inventory } from "../../inventory/inventory.js";
import { Definition } from "../../model/definition.js";
import type { Unplaced } from "../../model/results.js";
import type { NodeRecord } from "../../model/shape.js";
import { addReplicas, lowestFree } from "../../planner/declare/add-replicas.js";
import { EvaluationContext } from "../../planner/evaluation-context.js";
import { PlanBuilder } from "../../planner/plan-builder.js";
import { createSolverState, type SolverState } from "../../planner/solver-state.js";

function asReady(node: NodeRecord): NodeRecord {
  return node.shape.state === "ready" ? node : { ...node, shape: { ...node.shape, state: "ready" } };
}

/** The fleet's nodes, all empty and ready. What does not fit here can never fit. */
export class EmptyFleet {
  /** Rises when something that fitted may no longer. */
  version = 0;
  private readonly provisions: boolean;
  private solver: SolverState | undefined;

  constructor(provisions: boolean) {
    this.provisions = provisions;
  }

  /** After the real fleet's node of this id was added, changed or removed. */
  follow(real: Inventory, id: string): void {
    if (!this.solver) return;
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

  /** Why `replicas` of it can never be placed at once; undefined if they can. */
  refusal(real: SolverState, { spec, id }: Definition, replicas: number): Unplaced | undefined {
    const solver = this.solver ?? this.copy(real);
    const { inventory } = solver;
    // Partners may yet come, and an empty fleet has no skew to judge.
    const { with: _partners, spread: _spread, ...rest } = spec;
    const definition = new Definition(rest, id);
    const refusal = (): Unplaced | undefined => {
      const builder = new PlanBuilder(
        new EvaluationContext(solver, {
          options: { policy: "binpack" },
          provisions: this.provisions && !definition.perNode,
        }),
      );
      addReplicas(builder, definition, lowestFree(replicas));
      const last = builder.unplaced.at(-1);
      return last?.reasons.some(({ reason }) => reason === "search-limit") ? undefined : last;
    };
    inventory.begin();
    try {
      const unplaced = refusal();
      if (!unplaced || inventory.offerings.length === 0) return unplaced;
      // A tier that is at its limit could have other types in place of its nodes.
      inventory.forEachNode((slot) => inventory.nodes.shape(slot).tier.elastic && inventory.removeNode(slot));
      return refusal() && unplaced;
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
