import type { Scorer } from "../engine/scorer.js";
import type { Binding } from "../inventory/binding.js";
import { DEFAULT_POOL, type TierEntry } from "../model/catalog.js";
import type { Definition } from "../model/definition.js";
import type { PlanOptions } from "../model/options.js";
import type { PolicyName } from "../model/types.js";
import { POLICIES, type Policy } from "../policies/index.js";
import type { Request } from "./decision/request.js";
import type { MovePurpose } from "./disruption.js";
import { PlanningPolicyContext } from "./policy-context.js";
import type { SolverState } from "./solver-state.js";

/**
 * Overrides the cascade for one request. It returns the slot that must take the request, -1 to leave the request
 * unplaced, or undefined to let the cascade decide.
 */
export type Guide = (request: Request) => number | undefined;

export interface EvaluationOptions {
  /** These are the user's options, which the caller has validated. */
  readonly options?: PlanOptions;
  /** These workloads are about to be placed. Policies that look ahead expect more like them. */
  readonly batch?: readonly Definition[];
  /** Says whether elastic tiers may add nodes. By default they may. */
  readonly provisions?: boolean;
  /** Says whether a new node's daemons start with it. By default they do; if not, the caller places them. */
  readonly startsDaemons?: boolean;
  /** Restricts preemption to the workloads that it accepts. A pinned workload is never a victim in any case. */
  readonly mayEvict?: (definition: Definition) => boolean;
  /** Victims are to be moved, not evicted. So priorities do not count, and any task that this accepts may be one. */
  readonly relocates?: (task: Binding) => boolean;
  /** The disruption gate judges moves by this. By default they are `optional`. */
  readonly movePurpose?: MovePurpose;
}

let evaluationsWithExclusions = 0;

/** Holds what stays the same during one evaluation, such as one `plan`: its options and its policies' state. */
export class EvaluationContext {
  readonly solver: SolverState;
  readonly options: PlanOptions;
  /** These are the ids of the nodes that must not be used. */
  readonly excluded: readonly string[];
  /** Cache keys include this. It differs between evaluations whose options filter or rank the nodes differently. */
  readonly key: string;
  /** Says whether elastic tiers may add nodes. */
  readonly provisions: boolean;
  readonly movePurpose: MovePurpose;
  readonly startsDaemons: boolean;
  /** These are the daemons of the batch. They are listed only if the fleet can provision. */
  readonly declaredDaemons: readonly Definition[];
  /** `optimize` sets this while it tries out a packing. */
  guide: Guide | undefined = undefined;
  readonly relocates: EvaluationOptions["relocates"];
  private readonly acceptsVictim: EvaluationOptions["mayEvict"];
  private readonly policyContext: PlanningPolicyContext;
  private readonly policies = new Map<PolicyName, Policy>();

  constructor(solver: SolverState, settings: EvaluationOptions = {}) {
    const {
      options = {},
      batch = [],
      provisions = true,
      startsDaemons = true,
      mayEvict,
      relocates,
      movePurpose = "optional",
    } = settings;
    this.startsDaemons = startsDaemons;
    this.declaredDaemons = solver.inventory.offerings.length > 0 ? batch.filter(({ spec }) => spec.daemon) : [];
    this.solver = solver;
    this.options = options;
    this.provisions = provisions;
    this.movePurpose = movePurpose;
    this.acceptsVictim = mayEvict;
    this.relocates = relocates;
    this.policyContext = new PlanningPolicyContext(solver, options, batch);
    this.excluded = options.exclude ?? [];
    this.key = options.preferHotSpares ? "spares" : "";
    if (this.excluded.length > 0) {
      // A list of ids can be long, so a serial number stands for it.
      this.key += `#${evaluationsWithExclusions}`;
      evaluationsWithExclusions++;
    }
  }

  /** Returns the names of the pools that the workload tries, in order, whether or not they exist. */
  poolsOf({ spec }: Definition): string[] {
    if (spec.pools?.length) return [...new Set(spec.pools)];
    const { catalog, totals } = this.solver.inventory;
    const names = [...catalog.pools.keys()];
    // The default pool is left out of reports if the user never declared it and it has no nodes.
    const isUnused =
      names.length > 1 && !totals.nodesByTier[0] && !catalog.specs.some(({ name }) => name === DEFAULT_POOL);
    return isUnused ? names.slice(1) : names;
  }

  /** Returns the tiers that the workload may use, in the order in which the cascade tries them. */
  tiersOf(definition: Definition): readonly TierEntry[] {
    const { catalog } = this.solver.inventory;
    if (!definition.spec.pools?.length) return catalog.tiers;
    return this.poolsOf(definition).flatMap((name) => catalog.pools.get(name) ?? []);
  }

  policyName(definition: Definition, tier: TierEntry | undefined): PolicyName {
    return definition.spec.policy ?? this.options.policy ?? tier?.spec.policy ?? this.solver.settings.policy;
  }

  /** Says whether a workload of higher priority may preempt this one. */
  mayEvict(definition: Definition): boolean {
    return !definition.pinned && (this.acceptsVictim?.(definition) ?? true);
  }

  scorer(definition: Definition, replica: number, tier: TierEntry | undefined): Scorer {
    const name = this.policyName(definition, tier);
    let policy = this.policies.get(name);
    if (!policy) {
      policy = POLICIES[name](this.policyContext);
      this.policies.set(name, policy);
    }
    return policy(definition, replica);
  }
}
