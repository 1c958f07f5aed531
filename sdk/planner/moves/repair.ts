// Repair is the first phase of a rebalance. It moves degraded replicas to where they are at less risk. As in placing,
// that matters more than their preferences.
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import { intersect, type Mask } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import { resilienceCounts, sharedLabels } from "../../rules/resilience.js";
import { inTiers } from "../../rules/traits.js";
import { hasInterruptiblePrimary } from "../declare/declare.js";
import type { PlanBuilder } from "../plan-builder.js";
import { tasksOf } from "./detach.js";
import type { MoveRequest, Mover } from "./mover.js";
import { isWorseInAny, risksOf } from "./placement-quality.js";

interface RepairRequest extends Pick<MoveRequest, "mustLeave" | "restrict"> {
  /** Says, after the move, whether the fault that it was made for has lessened. */
  hasHelped(): boolean;
}

export class Repair {
  private readonly builder: PlanBuilder;
  private readonly inventory: Inventory;
  private readonly mover: Mover;
  private readonly maxMoves: number;

  constructor(builder: PlanBuilder, mover: Mover, maxMoves: number) {
    this.builder = builder;
    this.inventory = builder.inventory;
    this.mover = mover;
    this.maxMoves = maxMoves;
  }

  run(): void {
    const { inventory } = this;
    const mayBeDegraded = ({ id, relations }: Definition): boolean =>
      Boolean(relations?.resilience.length) ||
      (inventory.catalog.hasInterruptible && hasInterruptiblePrimary(inventory, id));
    const definitions = [...inventory.running.workloads.values()]
      .map(({ definition }) => definition)
      .filter(mayBeDegraded)
      .sort((a, b) => b.priority - a.priority || compareText(a.id, b.id));
    for (const definition of definitions) {
      if (this.sharesAnyLabel(definition)) this.separateReplicas(definition.id);
      this.securePrimary(definition.id);
    }
  }

  private sharesAnyLabel(definition: Definition): boolean {
    const subject = { inventory: this.inventory, cache: this.builder.evaluation.solver.cache, definition };
    return definition.relations?.resilience.some((label) => resilienceCounts(subject, label).pairs > 0) ?? false;
  }

  /** Moves the replicas that share a `resilience` label with another. Backups move before the primary. */
  private separateReplicas(id: string): void {
    const { inventory } = this;
    const { nodes, running, catalog } = inventory;
    // If one replica finds no better place, neither will another that shares the same domains.
    const hopeless = new Set<string>();
    for (const replica of running.get(id)?.replicas().reverse() ?? []) {
      const tasks = running.get(id)?.bindingsOf(replica) ?? [];
      const countShared = (): number => tasksOf(inventory, tasks[0]).flatMap((task) => this.sharedBy(task)).length;
      const sharedBefore = countShared();
      if (sharedBefore === 0) continue;
      const sharedDomains = JSON.stringify(
        tasks.map((task) => this.sharedBy(task).map((label) => [label, nodes.label(task.slot, label)])),
      );
      if (hopeless.has(sharedDomains)) continue;
      const leaving = new Set(tasks.filter((task) => this.sharedBy(task).length > 0));
      const mustStayDurable = catalog.hasInterruptible && !tasks.some(this.isInterruptible);
      const moved = this.tryRepair(tasks[0], {
        mustLeave: (task) => leaving.has(task),
        hasHelped: () => countShared() < sharedBefore,
        restrict: mustStayDurable ? this.keepDurable : undefined,
      });
      if (!moved) hopeless.add(sharedDomains);
    }
  }

  /** Moves the primary to durable capacity if every replica of its workload can be interrupted. */
  private securePrimary(id: string): void {
    const { inventory } = this;
    const primary = inventory.running.get(id)?.bindingOf(0, 0);
    if (!primary || !hasInterruptiblePrimary(inventory, id)) return;
    this.tryRepair(primary, {
      mustLeave: this.isInterruptible,
      hasHelped: () => !hasInterruptiblePrimary(inventory, id),
      restrict: this.keepDurable,
    });
  }

  /** Moves one replica, and no other, if that lowers one of its risks and raises none. */
  private tryRepair(task: Binding, { mustLeave, restrict, hasHelped }: RepairRequest): boolean {
    const { builder, inventory } = this;
    if (tasksOf(inventory, task).some(({ slot }) => inventory.nodes.shape(slot).state === "unreachable")) return false;
    const guard = (): (() => boolean) => {
      const before = risksOf(builder.evaluation, task);
      return () => {
        const after = risksOf(builder.evaluation, task);
        const isSafer = isWorseInAny(before, after) && !isWorseInAny(after, before);
        return builder.moves.length <= this.maxMoves && hasHelped() && isSafer;
      };
    };
    const mayJoinGroup = ({ definition, replica }: Binding): boolean =>
      definition === task.definition && replica === task.replica;
    return this.mover.move(task, { mustLeave, restrict, mayJoinGroup, guard }).moved;
  }

  /** Returns the `resilience` labels that a running task shares with another replica. */
  private sharedBy({ definition, slot }: Binding): string[] {
    return sharedLabels(
      { inventory: this.inventory, cache: this.builder.evaluation.solver.cache, definition },
      slot,
      1,
    );
  }

  private readonly isInterruptible = ({ slot }: Binding): boolean =>
    this.inventory.nodes.shape(slot).tier.interruptible;

  private readonly keepDurable = (candidates: Mask): void => {
    const durable = this.inventory.catalog.tiers.filter(({ interruptible }) => !interruptible);
    intersect(candidates, inTiers(this.inventory, durable));
  };
}
