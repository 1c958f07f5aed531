// The dear part of a decision is the first scan for a request not seen before. For a window of such requests, each
// shard scans its stretch of the nodes and returns the best score of every block. The one planner then decides in
// order, exactly as it does alone: it rescores the nodes touched since, and confirms each winner by exact values.
import * as v from "valibot";
import { LARGEST_BLOCK } from "../../sdk/inventory/inventory.js";
import { type Definition, defineAll } from "../../sdk/model/definition.js";
import { fleetOptionsSchema, type PlanOptions, planOptionsSchema } from "../../sdk/model/options.js";
import type { Plan } from "../../sdk/model/results.js";
import { fields } from "../../sdk/model/schema-parts.js";
import type { FleetDocument } from "../../sdk/model/types.js";
import { parse } from "../../sdk/model/validate.js";
import { Request } from "../../sdk/planner/decision/request.js";
import { declare } from "../../sdk/planner/declare/declare.js";
import { placingOrder } from "../../sdk/planner/declare/order.js";
import { EvaluationContext } from "../../sdk/planner/evaluation-context.js";
import { createFleet } from "../../sdk/planner/fleet/create-fleet.js";
import type { Fleet } from "../../sdk/planner/fleet/fleet.js";
import { LiveFleet } from "../../sdk/planner/fleet/live-fleet.js";
import { uncheckedWarnings } from "../../sdk/planner/fleet/warnings.js";
import { makePlan } from "../../sdk/planner/plan.js";
import { PlanBuilder } from "../../sdk/planner/plan-builder.js";
import type { SolverState } from "../../sdk/planner/solver-state.js";
import type { ShardedFleet, ShardedFleetOptions } from "../api.js";
import type { Platform } from "../threads/platform.js";
import { threadCount, threadsSchema } from "../threads/thread.js";
import { Turns } from "../threads/turns.js";
import { type Search, Shard } from "./shard.js";

const optionsSchema = fields({
  ...fleetOptionsSchema.entries,
  threads: threadsSchema,
  signal: v.optional(v.instance(AbortSignal, "an AbortSignal")),
});

/** Searches in a window: few enough for the engine's cache to hold, many enough to hide a round trip. */
const MAX_SEARCHES = 256;
/** A round trip costs about as much as scanning this many nodes. */
const MIN_NODE_VISITS = 200_000;

/** The search that a workload will start with, if a shard can do it and the engine has not done it already. */
function firstSearch(evaluation: EvaluationContext, definition: Definition): Search | undefined {
  const { inventory, engine } = evaluation.solver;
  const request = new Request(evaluation, definition, 0, definition.parts[0]);
  const tier = request.tiers.find(({ index }) => inventory.totals.nodesByTier[index] > 0);
  if (!tier || !request.isPlain || definition.perNode) return undefined;
  const query = request.query(tier);
  const candidates = query.scorer.parameters ? undefined : request.strata(tier, query).at(0, request);
  return candidates && !engine.hasSurveyed(query, candidates) ? { query, candidates } : undefined;
}

export class FannedFleet implements ShardedFleet {
  readonly #fleet: Fleet;
  /** Nothing here forks the fleet or removes a node, so it keeps this site for good. */
  readonly #site: SolverState;
  readonly #shards: Shard[];
  readonly #turns = new Turns();
  readonly #detach: () => void;

  /** `fleet` must never have been forked, and is not to be used until this is closed. */
  constructor(platform: Platform, fleet: Fleet, options: Pick<ShardedFleetOptions, "threads" | "signal">) {
    const [threads, signal] = [threadCount(platform, options.threads), options.signal];
    signal?.throwIfAborted();
    this.#fleet = fleet;
    this.#site = LiveFleet.timelineOf(this.#fleet).peek((solver) => solver);
    // Shards run the Wasm kernel, and one alone would only do this thread's work in its stead.
    const count = this.#fleet.engine === "wasm" && threads > 1 ? threads : 0;
    this.#shards = Array.from({ length: count }, () => new Shard(platform));
    const abort = (): Promise<void> => this.#close(signal?.reason);
    signal?.addEventListener("abort", abort);
    this.#detach = () => signal?.removeEventListener("abort", abort);
  }

  plan(workloads: unknown, options?: PlanOptions): Promise<Plan> {
    return this.#plan(workloads, options, false);
  }

  place(workloads: unknown, options?: PlanOptions): Promise<Plan> {
    return this.#plan(workloads, options, true);
  }

  release(id: string, replica?: number): Promise<boolean> {
    return this.#turns.take(() => this.#fleet.release(id, replica));
  }

  toJSON(): Promise<Required<FleetDocument>> {
    return this.#turns.take(() => this.#fleet.toJSON());
  }

  close(): Promise<void> {
    return this.#close(undefined);
  }

  async #close(reason: unknown): Promise<void> {
    this.#detach();
    this.#turns.close(reason);
    await Promise.all(this.#shards.map((shard) => shard.stop()));
  }

  async #plan(workloads: unknown, given: PlanOptions | undefined, keep: boolean): Promise<Plan> {
    const definitions = defineAll(workloads, this.#site.settings.profiles);
    const options = parse(planOptionsSchema, given ?? {}, ["options"]);
    return this.#turns.take(async (signal) => {
      const { inventory, settings } = this.#site;
      for (const warning of uncheckedWarnings(inventory, definitions)) settings.onWarning?.(warning);
      let plan: Plan | undefined;
      inventory.begin();
      try {
        plan = options.optimize
          ? makePlan(this.#site, definitions, options)
          : await this.#planInWindows(definitions, options, signal);
        return plan;
      } finally {
        if (!plan || !keep) inventory.rollback(0);
        inventory.commit();
      }
    });
  }

  async #planInWindows(definitions: readonly Definition[], options: PlanOptions, signal: AbortSignal): Promise<Plan> {
    const basis = this.#site.inventory.basis();
    const builder = new PlanBuilder(new EvaluationContext(this.#site, { options, batch: definitions }));
    const order = placingOrder(definitions);
    for (let start = 0, end = 0; start < order.length; start = end) {
      const searches = new Map<string, Search>();
      for (; end < order.length && searches.size < MAX_SEARCHES; end++) {
        const search = this.#shards.length > 0 ? firstSearch(builder.evaluation, order[end]) : undefined;
        if (search)
          searches.set(`${search.query.scorer.key} ${search.query.demand.key}\0${search.candidates.key}`, search);
      }
      // A warning's handler may have closed the fleet, and a survey would start its threads again.
      signal.throwIfAborted();
      await this.#survey([...searches.values()]);
      signal.throwIfAborted();
      for (const definition of order.slice(start, end)) declare(builder, definition);
    }
    return builder.toPlan(basis);
  }

  /** If a shard dies, the engine does the window's scans itself when it comes to them. */
  async #survey(searches: readonly Search[]): Promise<void> {
    const { inventory, engine } = this.#site;
    const { capacity } = inventory;
    if (searches.length * capacity < MIN_NODE_VISITS) return;
    const shards = this.#shards.slice(0, capacity / LARGEST_BLOCK);
    const edge = (index: number): number =>
      LARGEST_BLOCK * Math.floor((index * (capacity / LARGEST_BLOCK)) / shards.length);
    const answers = await Promise.all(
      shards.map((shard, index) => shard.survey(searches, edge(index), edge(index + 1))),
    );
    if (!answers.every((answer) => answer !== undefined)) return;
    searches.forEach(({ query, candidates }, position) => {
      const stretches = answers.map((answer) => {
        const blocks = answer.length / searches.length;
        return answer.subarray(position * blocks, (position + 1) * blocks);
      });
      engine.adoptSurvey(engine.query(query.demand, query.scorer), candidates, stretches);
    });
  }
}

export function shardFleet(platform: Platform, document: FleetDocument, options: ShardedFleetOptions): ShardedFleet {
  const { threads, signal, ...fleetOptions } = parse(optionsSchema, options, ["options"]);
  return new FannedFleet(platform, createFleet(document, fleetOptions), { threads, signal });
}
