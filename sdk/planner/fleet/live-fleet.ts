// This class implements `Fleet`. Each method validates its input, and then runs one transaction.

import { slotOfNode } from "../../inventory/find-node.js";
import type { ForkableState } from "../../inventory/forkable-state.js";
import { intersect, slotsOf } from "../../inventory/mask.js";
import { define, defineAll } from "../../model/define.js";
import type { Definition } from "../../model/definition.js";
import { FleetfitError, show, type Warning } from "../../model/errors.js";
import {
  type ConsolidateOptions,
  consolidateOptionsSchema,
  type DrainOptions,
  drainOptionsSchema,
  type EngineName,
  type ExplainOptions,
  explainOptionsSchema,
  type PlanOptions,
  planOptionsSchema,
  type RebalanceOptions,
  rebalanceOptionsSchema,
} from "../../model/options.js";
import { planSchema } from "../../model/plan-schema.js";
import type { Capacity, Consolidation, Explanation, NodeView, Plan, ReplicaRef } from "../../model/results.js";
import { type RollingDrain, type RollingDrainOptions, rollingDrainOptionsSchema } from "../../model/rolling-drain.js";
import { integer, text } from "../../model/schema-parts.js";
import { nodeChangeSchema, selectorSchema } from "../../model/schemas.js";
import { compileSelector } from "../../model/selector.js";
import type { RunningWorkload, SavedFleet, Selector } from "../../model/types.js";
import { parse } from "../../model/validate.js";
import { selectNodes } from "../../rules/select-nodes.js";
import { applyPlan } from "../apply/apply.js";
import { measureCapacity } from "../capacity/capacity.js";
import { consolidate } from "../consolidate/consolidate.js";
import { warningsAbout } from "../consolidate/warnings.js";
import { downNodeWarnings } from "../down-nodes.js";
import { explain } from "../explain/explain.js";
import { drainRackWarnings, namesakeWarnings, runningRackWarnings } from "../failure-domains.js";
import { drain, schedulerWarnings } from "../moves/drain.js";
import { makeRoom } from "../moves/make-room.js";
import { rebalance } from "../moves/rebalance.js";
import { rollingDrain } from "../moves/rolling/rolling-drain.js";
import { addNodes, release, removeNode, updateNode } from "../node-changes.js";
import { makePlan } from "../plan.js";
import type { Settings, SolverState } from "../solver-state.js";
import type { Fleet } from "./fleet.js";
import { unboughtWarnings } from "./unbought.js";
import { checkProfiles } from "./unknown-profiles.js";
import { documentOf, nodeView, runningView } from "./views.js";
import { overcommitWarnings, uncheckedWarnings } from "./warnings.js";

const NO_OPTIONS = {};
const replicaSchema = integer(0);

export class LiveFleet implements Fleet {
  readonly #state: ForkableState<SolverState>;
  readonly #settings: Settings;

  constructor(state: ForkableState<SolverState>, settings: Settings) {
    this.#state = state;
    this.#settings = settings;
  }

  get engine(): EngineName {
    return this.#state.peek(({ engine }) => engine.kernel.name);
  }

  /** Gives sdk/handle access to a fleet without the validation of this class. */
  static stateOf(fleet: Fleet): ForkableState<SolverState> {
    if (typeof fleet === "object" && fleet !== null && #state in fleet) return fleet.#state;
    throw new FleetfitError("invalid-value", `${show(fleet)} is not a fleet; make one with createFleet`, {
      segments: ["fleet"],
    });
  }

  /** Lets sdk/handle run `place`, with its validation and its warnings, around a planner of its own. */
  static placeWith(planner: typeof makePlan, fleet: Fleet, workloads: unknown, options: PlanOptions): Plan {
    return (fleet as LiveFleet).#plan("change", workloads, options, planner);
  }

  plan(workloads: unknown, options?: PlanOptions): Plan {
    return this.#plan("peek", workloads, options);
  }

  place(workloads: unknown, options?: PlanOptions): Plan {
    return this.#plan("change", workloads, options);
  }

  explain(workload: unknown, options: ExplainOptions = NO_OPTIONS): Explanation {
    const [definition] = this.#checked([define(workload, [], this.#settings.profiles)], workload);
    const checked = parse(explainOptionsSchema, options, ["options"]);
    const explanation = this.#state.peek((solver) => explain(solver, definition, checked));
    if (explanation.decision === "failure" && this.#settings.onWarning) {
      const refused = [{ workload: definition.id, replica: 0 }];
      this.#warn(this.#state.peek((solver) => unboughtWarnings(solver, refused, [definition])));
    }
    return explanation;
  }

  capacity(workloads: unknown): Capacity {
    const definitions = this.#checked(defineAll(workloads, this.#settings.profiles), workloads);
    return this.#state.peek((solver) => measureCapacity(solver, definitions));
  }

  drain(selector: Selector, options: DrainOptions = NO_OPTIONS): Plan {
    const matcher = compileSelector(parse(selectorSchema, selector, ["selector"]));
    const { placedBy } = parse(drainOptionsSchema, options, ["options"]);
    const plan = this.#planned("peek", [], (solver) => drain(solver, matcher));
    this.#warnOf(({ inventory }) => drainRackWarnings(inventory, [...plan.moves, ...plan.unplaced]));
    if (placedBy === "cluster") this.#warnOf((solver) => schedulerWarnings(solver, matcher, plan));
    return plan;
  }

  rollingDrain(selector: Selector, options: RollingDrainOptions = NO_OPTIONS): RollingDrain {
    const matcher = compileSelector(parse(selectorSchema, selector, ["selector"]));
    const checked = parse(rollingDrainOptionsSchema, options, ["options"]);
    const result = this.#state.peek((solver) => rollingDrain(solver, matcher, checked));
    this.#warnOf(({ inventory }) => {
      const moves = [...result.waves.flatMap(({ plan }) => plan.moves), ...result.finish.moves];
      const stranded = [...result.blocked, result.finish].flatMap(({ unplaced }) => unplaced);
      return [
        ...downNodeWarnings(inventory, { placements: [], moves }),
        ...drainRackWarnings(inventory, [...moves, ...stranded]),
      ];
    });
    return result;
  }

  rebalance(options: RebalanceOptions = NO_OPTIONS): Plan {
    const { workloads, maxMoves = Number.POSITIVE_INFINITY } = parse(rebalanceOptionsSchema, options, ["options"]);
    const definitions =
      workloads === undefined ? undefined : this.#checked(defineAll(workloads, this.#settings.profiles), workloads);
    const plan = this.#state.peek((solver) =>
      definitions ? makeRoom(solver, definitions, maxMoves) : rebalance(solver, maxMoves),
    );
    this.#warnOf(({ inventory }) => {
      const hasWarnedOfRacks = namesakeWarnings(inventory, definitions ?? []).length > 0;
      return [
        ...downNodeWarnings(inventory, plan, definitions),
        ...(hasWarnedOfRacks ? [] : runningRackWarnings(inventory)),
      ];
    });
    return plan;
  }

  consolidate(options: ConsolidateOptions = NO_OPTIONS): Consolidation {
    const checked = parse(consolidateOptionsSchema, options, ["options"]);
    const plan = this.#state.peek((solver) => consolidate(solver, checked));
    this.#warnOf(({ inventory }) => warningsAbout(inventory, plan, checked));
    return plan;
  }

  apply(plan: unknown, workloads: unknown = []): void {
    const checked = parse(planSchema, plan, ["plan"]);
    const definitions = defineAll(workloads, this.#settings.profiles);
    this.#state.change((solver) => applyPlan(solver, checked, definitions));
  }

  release(id: string, replica?: number): boolean {
    parse(text, id, ["id"]);
    if (replica !== undefined) parse(replicaSchema, replica, ["replica"]);
    return this.#state.change(({ inventory }) => release(inventory, id, replica));
  }

  addNodes(nodes: unknown): void {
    const specs = Array.isArray(nodes) ? nodes : [nodes];
    this.#warn(this.#state.change(({ inventory }) => addNodes(inventory, specs)));
  }

  updateNode(id: string, change: unknown): void {
    const checked = parse(nodeChangeSchema, change);
    const warnings = this.#state.change(({ inventory }) => {
      const slot = slotOfNode(inventory, id, ["id"]);
      const cardChanges = updateNode(inventory, slot, checked);
      return checked.resources || checked.gpus || checked.numa
        ? [...cardChanges, ...overcommitWarnings(inventory, [slot])]
        : [];
    });
    this.#warn(warnings);
  }

  removeNode(id: string): ReplicaRef[] {
    return this.#state.change(({ inventory }) => removeNode(inventory, slotOfNode(inventory, id, ["id"])));
  }

  nodes(selector: Selector = {}): NodeView[] {
    const matcher = compileSelector(parse(selectorSchema, selector, ["selector"]));
    return this.#state.peek(({ inventory }) =>
      slotsOf(intersect(selectNodes(inventory, matcher), inventory.index.real)).map((slot) =>
        nodeView(inventory, slot),
      ),
    );
  }

  running(id: string): RunningWorkload | undefined {
    return this.#state.peek(({ inventory }) => {
      const active = inventory.running.get(id);
      return active && runningView(inventory, active);
    });
  }

  fork(): Fleet {
    return new LiveFleet(this.#state.fork(), this.#settings);
  }

  toJSON(): SavedFleet {
    return this.#state.peek(({ inventory }) => documentOf(inventory));
  }

  #plan(how: "peek" | "change", workloads: unknown, options: PlanOptions | undefined, planner = makePlan): Plan {
    const definitions = this.#checked(defineAll(workloads, this.#settings.profiles), workloads);
    const checked = options === undefined ? NO_OPTIONS : parse(planOptionsSchema, options, ["options"]);
    return this.#planned(how, definitions, (solver) => planner(solver, definitions, checked));
  }

  /** Makes a plan, and warns of replicas that no node could be bought for, or that go on a node that is down. */
  #planned(how: "peek" | "change", declared: readonly Definition[], planner: (solver: SolverState) => Plan): Plan {
    if (!this.#settings.onWarning) return this.#state[how](planner);
    const [plan, warnings] = this.#state[how]((solver) => {
      const made = planner(solver);
      const unbought = unboughtWarnings(solver, made.unplaced, declared);
      return [made, [...unbought, ...downNodeWarnings(solver.inventory, made, declared)]] as const;
    });
    this.#warn(warnings);
    return plan;
  }

  #checked(definitions: Definition[], given: unknown): Definition[] {
    checkProfiles(
      definitions,
      () => this.#state.peek(({ inventory }) => inventory.knownNames.migProfiles),
      (index) => (Array.isArray(given) ? ["workloads", index] : []),
    );
    this.#warnOf(({ inventory }) => uncheckedWarnings(inventory, definitions));
    return definitions;
  }

  /** Looks for warnings only if anybody listens. */
  #warnOf(find: (solver: SolverState) => readonly Warning[]): void {
    if (this.#settings.onWarning) this.#warn(this.#state.peek(find));
  }

  /** This must not run inside a transaction, because the handler may call this fleet or a fork of it. */
  #warn(warnings: readonly Warning[]): void {
    for (const warning of warnings) this.#settings.onWarning?.(warning);
  }
}
