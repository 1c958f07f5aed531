// Keeps count of the replicas under each disruption budget, so that asking a budget costs the same however many it has.

import { disruptionsAllowed, requiredReady } from "../model/budget.js";
import type { Definition } from "../model/definition.js";
import { compareText } from "../model/dictionary.js";
import { compileSelector, type Matcher } from "../model/selector.js";
import { SelectorIndex } from "../model/selector-index.js";
import type { Budget, Health } from "../model/types.js";
import type { Binding } from "./binding.js";
import type { NodeTable } from "./node-table.js";
import type { Running } from "./running.js";

/** A task on an unreachable node is not ready, whatever it last reported. */
export function healthOf(nodes: NodeTable, { status, slot }: Binding): Health {
  const health = status?.health ?? "ready";
  return health === "ready" && nodes.shape(slot).state === "unreachable" ? "unready" : health;
}

/** A budget, with the present counts of the replicas that it selects. */
export class BudgetTally {
  readonly spec: Budget;
  readonly workloads: Matcher;
  /** The selected workloads ask for this many replicas together. */
  declared = 0;
  ready = 0;

  constructor(spec: Budget) {
    this.spec = spec;
    this.workloads = compileSelector(spec.workloads);
  }

  /** This many ready replicas may be down at once. */
  get allowed(): number {
    return disruptionsAllowed(this.spec, this.spec.expected ?? this.declared, this.ready);
  }

  /** Says whether a replica that is not ready may go, even though no ready one may. */
  get releasesUnready(): boolean {
    const required = requiredReady(this.spec, this.spec.expected ?? this.declared);
    return this.spec.evictUnready === "always" || (required > 0 && this.ready >= required);
  }
}

/** What one workload adds to each of its budgets. */
class Contribution {
  readonly budgets: readonly BudgetTally[];
  private readonly definition: Definition;
  private replicas = 0;
  /** For each replica that is not ready, this counts the tasks that are not. */
  private readonly unreadyTasks = new Map<number, number>();

  constructor(definition: Definition, budgets: readonly BudgetTally[]) {
    this.definition = definition;
    this.budgets = budgets;
  }

  count({ replica, task }: Binding, isReady: boolean, sign: number): void {
    this.addToBudgets(-1);
    if (task === 0) this.replicas += sign;
    if (!isReady) {
      const tasks = (this.unreadyTasks.get(replica) ?? 0) + sign;
      if (tasks > 0) this.unreadyTasks.set(replica, tasks);
      else this.unreadyTasks.delete(replica);
    }
    this.addToBudgets(1);
  }

  private addToBudgets(sign: number): void {
    const { replicas, definition, unreadyTasks } = this;
    for (const budget of this.budgets) {
      budget.declared += sign * (replicas > 0 ? Math.max(replicas, definition.replicas) : 0);
      budget.ready += sign * (replicas - unreadyTasks.size);
    }
  }
}

export class BudgetLedger {
  private readonly nodes: NodeTable;
  private readonly index = new SelectorIndex<BudgetTally>();
  /** A workload that no budget selects is entered as null. */
  private readonly contributions = new WeakMap<Definition, Contribution | null>();

  constructor(budgets: readonly Budget[], nodes: NodeTable, running: Running) {
    this.nodes = nodes;
    for (const budget of budgets) this.index.add(new BudgetTally(budget));
    for (const active of running.workloads.values()) {
      if (this.contributionOf(active.definition)) for (const binding of active.bindings()) this.count(binding, 1);
    }
  }

  /** Returns the budgets that select the workload, in order of name. */
  covering(definition: Definition): readonly BudgetTally[] {
    return this.contributionOf(definition)?.budgets ?? [];
  }

  count(binding: Binding, sign: number): void {
    this.contributionOf(binding.definition)?.count(binding, healthOf(this.nodes, binding) === "ready", sign);
  }

  private contributionOf(definition: Definition): Contribution | null {
    const known = this.contributions.get(definition);
    if (known !== undefined) return known;
    const budgets = this.index
      .selecting(definition.labelKeys, (key) => definition.label(key))
      .sort((a, b) => compareText(a.spec.name, b.spec.name));
    const contribution = budgets.length > 0 ? new Contribution(definition, budgets) : null;
    this.contributions.set(definition, contribution);
    return contribution;
  }
}
