// Tells policies about the fleet and the expected workloads. Each answer is computed when first needed, but describes
// the state at the start of the evaluation.
import type { Inventory } from "../inventory/inventory.js";
import { Definition } from "../model/definition.js";
import { SHIPPED } from "../model/intent/profiles.js";
import { DemandCounts, type Mix, taskCount } from "../model/mix.js";
import type { EngineName, PlanOptions } from "../model/options.js";
import type { Shape } from "../model/shape.js";
import type { PolicyContext, ShapeCounts } from "../policies/policy.js";
import type { SolverState } from "./solver-state.js";

function countDemands(definitions: readonly Definition[], nodeCount: number): DemandCounts {
  const counts = new DemandCounts();
  for (const { perNode, replicas, tasks } of definitions) {
    for (const { demand } of tasks) counts.add(demand, perNode ? nodeCount : replicas);
  }
  return counts;
}

export class PlanningPolicyContext implements PolicyContext {
  readonly inventory: Inventory;
  readonly engine: EngineName;
  readonly seed: number;
  private readonly solver: SolverState;
  private readonly options: PlanOptions;
  private readonly batch: readonly Definition[];
  private readonly start: number;
  private readonly slots: number;
  private readonly nodeCount: number;
  private knownMix: Mix | undefined;

  constructor(solver: SolverState, options: PlanOptions, batch: readonly Definition[]) {
    this.solver = solver;
    this.options = options;
    this.batch = batch;
    this.inventory = solver.inventory;
    this.engine = solver.engine.kernel.name;
    this.seed = options.seed ?? 0;
    this.start = solver.inventory.mark();
    this.slots = solver.inventory.nodes.length;
    this.nodeCount = solver.inventory.nodes.count;
  }

  mix(): Mix {
    this.knownMix ??= this.statedMix() ?? this.runningAndBatch();
    return this.knownMix;
  }

  mixDrifts(): boolean {
    if (this.options.mix || this.solver.settings.mix) return false;
    return taskCount(this.mix()) > 2 * taskCount(countDemands(this.batch, this.nodeCount).toMix());
  }

  hardware(): ShapeCounts {
    // Nodes that this evaluation has provisioned are left out: they lie past the slots that it began with.
    return this.cached(`hardware ${this.slots}`, () => {
      const { nodes, offerings } = this.inventory;
      // An instance type counts as one node, however many zones offer it and however many nodes of it exist.
      const counts = new Map<Shape, number>(offerings.map(({ shape }) => [shape, 1]));
      for (let slot = offerings.length, end = slot; slot < this.slots; slot = end) {
        const shape = nodes.shapes[slot];
        while (end < this.slots && nodes.shapes[end] === shape) end++;
        if (shape) counts.set(shape, (counts.get(shape) ?? 0) + end - slot);
      }
      return counts;
    });
  }

  private statedMix(): Mix | undefined {
    const { profiles = SHIPPED } = this.solver.settings;
    const ofCall = this.options.mix?.map(
      (spec, index) => new Definition(profiles.resolve(spec, ["options", "mix", index])),
    );
    if (ofCall) return countDemands(ofCall, this.nodeCount).toMix();
    const { mix } = this.solver.settings;
    return mix && this.cached(`mix ${this.nodeCount}`, () => countDemands(mix, this.nodeCount).toMix());
  }

  /** Counts the running workloads and the batch. A workload that is in both counts as the batch declares it. */
  private runningAndBatch(): Mix {
    const { running } = this.inventory;
    const counts = countDemands(this.batch, this.nodeCount);
    for (const { demand, count } of running.demands.entries()) counts.add(demand, count);
    const declared = new Set(this.batch.map(({ id }) => id));
    for (const id of declared) for (const { demand } of running.get(id)?.bindings() ?? []) counts.add(demand, -1);
    for (const { binding, sign } of this.inventory.changesSince(this.start)) {
      if (binding && !binding.tentative && !declared.has(binding.definition.id)) counts.add(binding.demand, -sign);
    }
    return counts.toMix();
  }

  private cached<T>(name: string, compute: () => T): T {
    const key = `\0${name}`;
    return this.solver.cache.recall<T>(key) ?? this.solver.cache.keep(key, compute());
  }
}
