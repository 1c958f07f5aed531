// Translates PodDisruptionBudgets, and finds out how many pods each one expects.
import * as v from "valibot";
import { budgetAmountSchema } from "../../../../model/budget.js";
import { own } from "../../../../model/dictionary.js";
import { choice, list, text } from "../../../../model/schema-parts.js";
import { compileSelector, type Matcher } from "../../../../model/selector.js";
import { SelectorIndex } from "../../../../model/selector-index.js";
import type { Budget, Labels } from "../../../../model/types.js";
import type { ApiKind } from "../../api-kind.js";
import type { Checked, Cluster } from "../../cluster.js";
import { NAMESPACE, podKey, TERMINATING } from "../../labels.js";
import { labelSelector } from "../../pod-schema.js";
import { integer, metadata, someFields } from "../../schema-parts.js";
import { oneOf, rekey, requirementsOf, toSelector } from "../../selectors.js";
import type { Owner } from "./scale.js";

export const BUDGETS: ApiKind = { group: "policy", kind: "PodDisruptionBudget", resource: "poddisruptionbudgets" };

const optional = v.optional;

const specSchema = v.pipe(
  someFields({
    selector: optional(labelSelector),
    minAvailable: optional(budgetAmountSchema),
    maxUnavailable: optional(budgetAmountSchema),
    unhealthyPodEvictionPolicy: optional(choice(["IfHealthyBudget", "AlwaysAllow"])),
  }),
  v.check(
    ({ minAvailable, maxUnavailable }) => minAvailable === undefined || maxUnavailable === undefined,
    "a budget with only one of minAvailable and maxUnavailable",
  ),
);

const schema = someFields({
  metadata,
  spec: optional(specSchema),
  status: optional(
    someFields({
      expectedPods: optional(integer(0)),
      conditions: optional(list(someFields({ reason: optional(text) }))),
    }),
  ),
});

type BudgetObject = Checked<v.InferOutput<typeof schema>>;

function translate({ reference: { namespace, name }, spec = {} }: BudgetObject): Budget {
  const { selector = {}, minAvailable, maxUnavailable, unhealthyPodEvictionPolicy } = spec;
  const term = [
    ...rekey(requirementsOf(selector), podKey),
    oneOf(NAMESPACE, [namespace]),
    { key: TERMINATING, operator: "DoesNotExist" as const },
  ];
  return {
    name: `${namespace}/${name}`,
    workloads: toSelector([term]),
    ...(minAvailable === undefined ? { maxUnavailable: maxUnavailable ?? 0 } : { minAvailable }),
    ...(unhealthyPodEvictionPolicy === "AlwaysAllow" && { evictUnready: "always" }),
  };
}

/** A budget while the pods are being read. */
export class PodBudget {
  readonly workloads: Matcher;
  /** These are the controllers of the pods that it selects. A pod with no controller is not expected. */
  readonly owners = new Set<Owner>();
  /** The fleet's running workloads hold this many of its pods. */
  running = 0;
  readonly #object: BudgetObject;
  readonly #budget: Budget;

  constructor(object: BudgetObject) {
    this.#object = object;
    this.#budget = translate(object);
    this.workloads = compileSelector(this.#budget.workloads);
  }

  get name(): string {
    return this.#budget.name;
  }

  /** States `expected` only where it is not the number of running pods, so that a saved budget follows later scaling. */
  toBudget(): Budget {
    const expected = this.#expected();
    return expected === undefined || expected === this.running ? this.#budget : { ...this.#budget, expected };
  }

  /** A budget that expects no pods allows no disruption. That is also what Kubernetes makes of one that it cannot count. */
  #expected(): number | undefined {
    const { spec: { minAvailable, maxUnavailable } = {}, status } = this.#object;
    if (typeof minAvailable === "number" || this.running === 0) return undefined;
    if (minAvailable === undefined && maxUnavailable === undefined) return 0;
    const owners = [...this.owners];
    const hasFailed = status?.conditions?.some(({ reason }) => reason === "SyncFailed");
    if (hasFailed || owners.some(({ hasScale }) => !hasScale)) return 0;
    const isGuess = owners.some(({ scale }) => scale === undefined);
    if (isGuess && status?.expectedPods) return status.expectedPods;
    return owners.reduce((sum, { scale, pods }) => sum + (scale ?? pods), 0);
  }
}

export class PodBudgets {
  readonly all: PodBudget[];
  readonly #index = new SelectorIndex<PodBudget>();

  /** A budget with no selector selects nothing, and one with an empty selector its whole namespace. */
  constructor(cluster: Cluster) {
    const selecting = cluster.read(BUDGETS, schema).filter(({ spec }) => spec?.selector);
    this.all = selecting.map((object) => new PodBudget(object));
    for (const budget of this.all) this.#index.add(budget);
  }

  /** The labels must have the model's keys, and include the namespace. */
  selecting(labels: Labels = {}): PodBudget[] {
    if (this.all.length === 0) return [];
    return this.#index.selecting(Object.keys(labels), (key) => own(labels, key)?.toString());
  }
}
