import type { Scorer } from "../engine/scorer.js";
import { DEFAULT_POOL, type TierEntry } from "../model/catalog.js";
import type { Definition } from "../model/definition.js";
import type { PlanOptions } from "../model/options.js";
import type { PolicyName } from "../model/types.js";
import { POLICIES, type Policy } from "../policies/index.js";
import type { Request } from "./decision/request.js";
import { PlanningPolicyContext } from "./policy-context.js";
import type { SolverState } from "./solver-state.js";

/** Overrides the cascade for one request: a slot that takes it, -1 to hold it back, or undefined to leave it be. */
export type Guide = (request: Request) => number | undefined;

let callsWithExclusions = 0;

/** What stays the same throughout one call: its options, and the policies made for it. */
export class EvaluationContext {
  readonly solver: SolverState;
  /** Checked already. */
  readonly options: PlanOptions;
  readonly excluded: readonly string[];
  /** Differs between calls whose options make different nodes suit, or rank them differently. */
  readonly key: string;
  /** Whether elastic tiers may add nodes. */
  readonly provisions: boolean;
  private readonly policyContext: PlanningPolicyContext;
  /** Set while `optimize` tries out a packing. */
  guide: Guide | undefined = undefined;
  private readonly policies = new Map<PolicyName, Policy>();

  constructor(solver: SolverState, options: PlanOptions, batch: readonly Definition[], provisions = true) {
    this.provisions = provisions;
    this.solver = solver;
    this.options = options;
    this.policyContext = new PlanningPolicyContext(solver, options, batch);
    this.excluded = options.exclude ?? [];
    this.key =
      (options.preferHotSpares ? "spares" : "") + (this.excluded.length > 0 ? `#${callsWithExclusions++}` : "");
  }

  /** The pools to try, in order, whether or not they exist. */
  poolsOf({ spec }: Definition): string[] {
    if (spec.pools?.length) return [...new Set(spec.pools)];
    const { catalog, totals } = this.solver.inventory;
    const names = [...catalog.pools.keys()];
    // Nobody wants to hear of a default pool that they never named and that holds nothing.
    const isUnused =
      names.length > 1 && !totals.nodesByTier[0] && !catalog.specs.some(({ name }) => name === DEFAULT_POOL);
    return isUnused ? names.slice(1) : names;
  }

  /** In cascade order. */
  tiersOf(definition: Definition): readonly TierEntry[] {
    const { catalog } = this.solver.inventory;
    if (!definition.spec.pools?.length) return catalog.tiers;
    return this.poolsOf(definition).flatMap((name) => catalog.pools.get(name) ?? []);
  }

  policyName(definition: Definition, tier: TierEntry | undefined): PolicyName {
    return definition.spec.policy ?? this.options.policy ?? tier?.spec.policy ?? this.solver.settings.policy;
  }

  /** Whether it may be preempted, by a workload of higher priority. */
  mayEvict(definition: Definition): boolean {
    return !definition.pinned;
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
