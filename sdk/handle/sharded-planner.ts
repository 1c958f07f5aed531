// The expensive part of a decision is the first scan of the fleet for a request that has not been seen before. For a
// window of such requests, each shard scans its range of the nodes and returns the best score of every block. The one
// planner then decides in order, exactly as it does alone: it rescores the nodes that have changed since the scan, and
// confirms each winner by exact values.
import type { Scan, ShardScans } from "../engine/shards/encoder.js";
import { LARGEST_BLOCK } from "../inventory/inventory.js";
import type { Definition } from "../model/definition.js";
import type { PlanOptions } from "../model/options.js";
import type { Plan } from "../model/results.js";
import { Request } from "../planner/decision/request.js";
import { withRunningCounts } from "../planner/declare/autoscale.js";
import { areInterdependent } from "../planner/declare/batch.js";
import { declare } from "../planner/declare/declare.js";
import { placingOrder } from "../planner/declare/order.js";
import { downNodeWarnings } from "../planner/down-nodes.js";
import { EvaluationContext } from "../planner/evaluation-context.js";
import type { Fleet } from "../planner/fleet/fleet.js";
import { LiveFleet } from "../planner/fleet/live-fleet.js";
import { uncheckedWarnings } from "../planner/fleet/warnings.js";
import { makePlan } from "../planner/plan.js";
import { PlanBuilder } from "../planner/plan-builder.js";
import type { SolverState } from "../planner/solver-state.js";

/** Something that scans a range of the nodes elsewhere, through a `ShardEncoder` and a `ShardScanner`. */
export interface Shard {
  /** Resolves to the scanner's answer, or to undefined if the shard died. */
  computeBounds(scans: ShardScans): Promise<Float32Array | undefined>;
}

export interface ShardedRequest {
  readonly options: PlanOptions;
  /** Says whether the fleet keeps the plan, as with `place`. */
  readonly commit: boolean;
  readonly signal: AbortSignal;
}

/** A window has few enough scans for the engine's cache to hold, and enough to hide the cost of a round trip. */
const MAX_SCANS = 256;
/** A round trip costs about as much as scanning this many nodes. */
const MIN_NODE_VISITS = 200_000;

/** Returns the scan that a workload will start with, if a shard can do it and the engine has not done it already. */
function firstScan(evaluation: EvaluationContext, definition: Definition): Scan | undefined {
  const { inventory, engine } = evaluation.solver;
  const request = new Request(evaluation, definition, 0, definition.parts[0]);
  const tier = request.tiers.find(({ index }) => inventory.totals.nodesByTier[index] > 0);
  if (!tier || !request.isPlain || definition.perNode) return undefined;
  const query = request.query(tier);
  const candidates = query.scorer.parameters ? undefined : request.strata(tier, query).at(0, request);
  return candidates && !engine.hasBounds(query, candidates) ? { query, candidates } : undefined;
}

/**
 * Plans as `Fleet.plan` does, with first scans done by shards. Its transactions span `await`s, so the fleet must never
 * be forked or lose a node, and nothing else may use it while a plan is being made.
 */
export class ShardedPlanner {
  readonly #solver: SolverState;
  readonly #shards: readonly Shard[];

  constructor(fleet: Fleet, shards: readonly Shard[]) {
    this.#solver = LiveFleet.stateOf(fleet).peek((solver) => solver);
    this.#shards = shards;
  }

  async plan(definitions: readonly Definition[], { options, commit, signal }: ShardedRequest): Promise<Plan> {
    const { inventory, settings } = this.#solver;
    for (const warning of uncheckedWarnings(inventory, definitions)) settings.onWarning?.(warning);
    let plan: Plan | undefined;
    inventory.begin();
    try {
      plan =
        options.optimize || areInterdependent(definitions)
          ? makePlan(this.#solver, definitions, options)
          : await this.#planInWindows(withRunningCounts(inventory, definitions), options, signal);
    } finally {
      if (!plan || !commit) inventory.rollback(0);
      inventory.commit();
    }
    if (settings.onWarning)
      for (const warning of downNodeWarnings(inventory, plan, definitions)) settings.onWarning(warning);
    return plan;
  }

  async #planInWindows(definitions: readonly Definition[], options: PlanOptions, signal: AbortSignal): Promise<Plan> {
    const basis = this.#solver.inventory.basis();
    const builder = new PlanBuilder(new EvaluationContext(this.#solver, { options, batch: definitions }));
    const order = placingOrder(definitions);
    for (let start = 0, end = 0; start < order.length; start = end) {
      const scans = new Map<string, Scan>();
      for (; end < order.length && scans.size < MAX_SCANS; end++) {
        const scan = this.#shards.length > 0 ? firstScan(builder.evaluation, order[end]) : undefined;
        if (scan) scans.set(`${scan.query.scorer.key} ${scan.query.demand.key}\0${scan.candidates.key}`, scan);
      }
      // A warning's handler may have closed the fleet, and a scan would start its threads again.
      signal.throwIfAborted();
      await this.#computeBounds([...scans.values()]);
      signal.throwIfAborted();
      for (const definition of order.slice(start, end)) declare(builder, definition);
    }
    return builder.toPlan(basis);
  }

  /** If a shard dies or has no Wasm memory, the engine does the window's scans itself when it comes to them. */
  async #computeBounds(scans: readonly Scan[]): Promise<void> {
    const { inventory, engine } = this.#solver;
    const { capacity } = inventory;
    if (scans.length * capacity < MIN_NODE_VISITS) return;
    const shards = this.#shards.slice(0, capacity / LARGEST_BLOCK);
    const firstSlotOf = (shard: number): number =>
      LARGEST_BLOCK * Math.floor((shard * (capacity / LARGEST_BLOCK)) / shards.length);
    const answers = await Promise.all(
      shards.map((shard, index) =>
        shard.computeBounds({ scans, start: firstSlotOf(index), end: firstSlotOf(index + 1) }),
      ),
    );
    if (!answers.every((answer) => answer !== undefined)) return;
    scans.forEach(({ query, candidates }, position) => {
      const boundsByShard = answers.map((answer) => {
        const blocks = answer.length / scans.length;
        return answer.subarray(position * blocks, (position + 1) * blocks);
      });
      engine.adoptBounds(engine.query(query.demand, query.scorer), candidates, boundsByShard);
    });
  }
}
