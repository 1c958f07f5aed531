// The disruption gate. Preemption, drains, rebalancing, replacement and `apply` all ask it before they disturb a replica.
import type { Binding } from "../inventory/binding.js";
import { type BudgetTally, healthOf } from "../inventory/budget-ledger.js";
import type { Inventory } from "../inventory/inventory.js";
import type { Definition } from "../model/definition.js";
import type { ReasonCount, ReplicaReason } from "../model/results.js";
import type { Protection } from "../model/types.js";

/**
 * Returns why the replica of this task must not be preempted, replaced, or started again off an unreachable node. As in
 * Kubernetes, neither a budget nor a protection forbids those: they hold only against moves. Nothing forbids scaling down.
 */
export function disruptionBlocker({ definition }: Binding): ReplicaReason | undefined {
  return definition.pinned ? "pinned" : undefined;
}

export function mayDisrupt(task: Binding): boolean {
  return disruptionBlocker(task) === undefined;
}

/** A move is `requested` if the user chose the nodes to empty, as in a drain, and `optional` if the planner did. */
export type MovePurpose = "requested" | "optional";

function protectionOf(inventory: Inventory, task: Binding, purpose: MovePurpose): Protection | undefined {
  const stated = [task.status?.protection, task.definition.spec.protection];
  // Whoever drains a node accepts the loss of its scratch data, and overrides the node's own mark.
  if (purpose === "requested") return stated.find((each) => each !== undefined && each !== "local-storage");
  return inventory.nodes.shape(task.slot).spec.doNotDisrupt ? "do-not-disrupt" : (stated[0] ?? stated[1]);
}

function refusalBy(reason: ReplicaReason, { spec }: BudgetTally): ReasonCount {
  return { reason, budget: spec.name, nodes: 0 };
}

function budgetBlockers(inventory: Inventory, tasks: readonly Binding[]): ReasonCount[] {
  const budgets = inventory.budgetsOf(tasks[0].definition);
  if (budgets.length === 0) return [];
  const healths = tasks.map((task) => healthOf(inventory.nodes, task));
  if (healths.includes("starting")) return [];
  // The eviction API of Kubernetes refuses such a pod, whatever its budgets allow.
  if (budgets.length > 1) return budgets.map((budget) => refusalBy("overlapping-budgets", budget));
  const [budget] = budgets;
  const isAllowed = budget.allowed > 0 || (healths.includes("unready") && budget.releasesUnready);
  return isAllowed ? [] : [refusalBy("disruption-budget", budget)];
}

/**
 * Returns why the replica of this task must not be moved now, or nothing if it may be. No replica may be detached.
 *
 * A replica is down only until it is ready in its new place. So a budget that allows one disruption allows any number of
 * moves, one after another. `exceededBudgets` says what may go at the same time.
 */
export function moveBlockers(inventory: Inventory, task: Binding, purpose: MovePurpose): ReasonCount[] {
  const { definition, replica } = task;
  // A per-node replica exists to serve its own node, so it has nowhere to move to.
  if (definition.pinned || definition.perNode) return [{ reason: "pinned", nodes: 0 }];
  const tasks =
    definition.tasks.length > 1 ? (inventory.running.get(definition.id)?.bindingsOf(replica) ?? []) : [task];
  for (const each of tasks) {
    const reason = protectionOf(inventory, each, purpose);
    if (reason) return [{ reason, nodes: 0 }];
  }
  return budgetBlockers(inventory, tasks);
}

/** Returns a test of whether a workload's budgets still let the same replicas move as they do now. */
export function watchBudgets(inventory: Inventory): (definition: Definition) => boolean {
  const verdictOf = (budget: BudgetTally): string => (budget.allowed > 0 ? "any" : `${budget.releasesUnready}`);
  const budgets = inventory.running.definitions().flatMap((definition) => inventory.budgetsOf(definition));
  const verdicts = new Map(budgets.map((budget) => [budget, verdictOf(budget)]));
  return (definition) => inventory.budgetsOf(definition).every((budget) => verdicts.get(budget) === verdictOf(budget));
}

export function mayMove(inventory: Inventory, task: Binding, purpose: MovePurpose): boolean {
  return moveBlockers(inventory, task, purpose).length === 0;
}

/** Counts, for each budget, the ready replicas among these tasks. Stopping the tasks would take that much of it. */
export function budgetUse(inventory: Inventory, tasks: Iterable<Binding>): Map<BudgetTally, number> {
  const use = new Map<BudgetTally, number>();
  const counted = new Set<string>();
  for (const task of tasks) {
    const budgets = inventory.budgetsOf(task.definition);
    if (budgets.length === 0 || healthOf(inventory.nodes, task) !== "ready") continue;
    const key = `${task.replica} ${task.definition.id}`;
    if (counted.has(key)) continue;
    counted.add(key);
    for (const budget of budgets) use.set(budget, (use.get(budget) ?? 0) + 1);
  }
  return use;
}

/** Returns a reason for each budget that does not let all these tasks be down at once. */
export function exceededBudgets(inventory: Inventory, tasks: Iterable<Binding>): ReasonCount[] {
  return [...budgetUse(inventory, tasks)]
    .filter(([budget, replicas]) => replicas > budget.allowed)
    .map(([budget]) => refusalBy("disruption-budget", budget));
}

/**
 * Takes replicas in the order in which they would be preempted, and returns those that a budget has no room left for,
 * each with that budget's name. Like kube-scheduler, it counts a victim whether or not it is ready.
 */
export function budgetViolations<Victim extends { readonly definition: Definition }>(
  inventory: Inventory,
  victims: Iterable<Victim>,
): Map<Victim, string> {
  const violations = new Map<Victim, string>();
  const taken = new Map<BudgetTally, number>();
  for (const victim of victims) {
    for (const budget of inventory.budgetsOf(victim.definition)) {
      const count = (taken.get(budget) ?? 0) + 1;
      taken.set(budget, count);
      if (count > budget.allowed && !violations.has(victim)) violations.set(victim, budget.spec.name);
    }
  }
  return violations;
}
