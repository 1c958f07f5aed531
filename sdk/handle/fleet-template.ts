import type { Inventory } from "../inventory/inventory.js";
import { slotsOf } from "../inventory/mask.js";
import type { Definition } from "../model/definition.js";
import type { Warning, WarningHandler } from "../model/errors.js";
import { shuffle } from "../model/hash.js";
import type { Profiles } from "../model/intent/profiles.js";
import type { FleetDocument } from "../model/types.js";
import type { EvaluationOptions } from "../planner/evaluation-context.js";
import { liveFleet, loadInventory } from "../planner/fleet/create-fleet.js";
import type { Fleet } from "../planner/fleet/fleet.js";
import { uncheckedWarnings } from "../planner/fleet/warnings.js";
import { createSolverState, type Settings, type SolverState } from "../planner/solver-state.js";
import { Filler } from "./filler.js";
import { FleetView } from "./fleet-view.js";
import { OutageTester } from "./outage.js";

/** A fleet document, validated and loaded once. It never changes: a run works on a copy, or undoes each step. */
export class FleetTemplate extends FleetView {
  readonly #inventory: Inventory;
  #solver: SolverState | undefined;

  /** Throws what `createFleet` would throw for the document. */
  constructor(document: FleetDocument, { onWarning, profiles }: { onWarning?: WarningHandler; profiles?: Profiles }) {
    const inventory = loadInventory(document, onWarning, profiles);
    super(inventory);
    this.#inventory = inventory;
  }

  /** Returns the warnings that `place` would give for these workloads. */
  warningsFor(definitions: readonly Definition[]): Warning[] {
    return uncheckedWarnings(this.#inventory, definitions);
  }

  copy(settings: Settings): Fleet {
    return liveFleet(this.#inventory.clone(), settings);
  }

  /** The copy lists its nodes in a random order. Ties go to the node listed first, so that order breaks them. */
  copyToFill(
    settings: Settings,
    options: EvaluationOptions,
    random: () => number,
  ): { view: FleetView; filler: Filler } {
    const inventory = this.#inventory.clone(shuffle(slotsOf(this.#inventory.index.real), random));
    return { view: new FleetView(inventory), filler: new Filler(createSolverState(inventory, settings), options) };
  }

  /** Outages are undone, so only a batch calls for a copy. All the runs of a template must ask for the same engine. */
  forOutages(settings: Settings, options: EvaluationOptions): { view: FleetView; tester: OutageTester } {
    const solver = options.batch?.length ? createSolverState(this.#inventory.clone(), settings) : this.#lend(settings);
    return { view: new FleetView(solver.inventory), tester: new OutageTester(solver, options) };
  }

  #lend(settings: Settings): SolverState {
    this.#solver ??= createSolverState(this.#inventory, settings);
    return { ...this.#solver, settings };
  }
}
