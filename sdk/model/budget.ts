// A disruption budget limits how many of some replicas may be down at once. The arithmetic is that of Kubernetes.
import * as v from "valibot";
import { checkUnique } from "./consistency.js";
import { FleetfitError, type Segments, show } from "./errors.js";
import { choice, fields, integer, name, numberOrText } from "./schema-parts.js";
import type { Budget, BudgetAmount, Selector } from "./types.js";

const isPercentage = (value: unknown): boolean => typeof value === "string" && /^(100|\d{1,2})%$/.test(value);

export const budgetAmountSchema = numberOrText((value) =>
  isPercentage(value) || (Number.isSafeInteger(value) && (value as number) >= 0)
    ? undefined
    : `${show(value)} is not a number of replicas; use a whole number, or a percentage from 0% to 100%`,
) as v.GenericSchema<BudgetAmount>;

export function budgetSchemaWith(workloads: v.GenericSchema<Selector>): v.GenericSchema<Budget> {
  return fields({
    name,
    workloads,
    minAvailable: v.optional(budgetAmountSchema),
    maxUnavailable: v.optional(budgetAmountSchema),
    expected: v.optional(integer(0)),
    evictUnready: v.optional(choice(["if-met", "always"])),
  });
}

export function checkBudget({ minAvailable, maxUnavailable }: Budget, segments: Segments): void {
  if (minAvailable === undefined && maxUnavailable === undefined)
    throw new FleetfitError("missing-key", "it sets no limit; add minAvailable or maxUnavailable", { segments });
  if (minAvailable !== undefined && maxUnavailable !== undefined)
    throw new FleetfitError("contradiction", "minAvailable is given too; keep one of the two", {
      segments: [...segments, "maxUnavailable"],
    });
}

export function checkBudgets(budgets: readonly Budget[]): void {
  const names = budgets.map((budget) => budget.name);
  checkUnique(names, "budget name", (index) => ["budgets", index, "name"]);
  for (const [index, budget] of budgets.entries()) checkBudget(budget, ["budgets", index]);
}

/** A percentage rounds up in both fields, so `maxUnavailable: 1%` lets a lone replica go. */
function replicasIn(amount: BudgetAmount, expected: number): number {
  return typeof amount === "number" ? amount : Math.ceil((Number.parseInt(amount, 10) * expected) / 100);
}

/** Returns how many replicas must stay ready, out of those that should run. */
export function requiredReady({ minAvailable, maxUnavailable = 0 }: Budget, expected: number): number {
  if (minAvailable !== undefined) return replicasIn(minAvailable, expected);
  return Math.max(0, expected - replicasIn(maxUnavailable, expected));
}

/** Returns how many of the ready replicas may be disrupted at once. */
export function disruptionsAllowed(budget: Budget, expected: number, ready: number): number {
  return expected === 0 ? 0 : Math.max(0, ready - requiredReady(budget, expected));
}
