import type { Binding } from "../../inventory/binding.js";
import { intersect, type Mask } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import { sharedLabels } from "../../rules/resilience.js";
import { inTiers } from "../../rules/traits.js";
import { hasInterruptiblePrimary } from "../declare/declare.js";
import type { PlanBuilder } from "../plan-builder.js";
import { isMovable } from "./company.js";
import { tasksOf } from "./lift.js";
import type { Errand, Mover } from "./mover.js";
import { exceeds, standingOf } from "./standing.js";

/** Moves degraded replicas to where they are less so. As in placing, that outranks their preferences. */
export function repair(builder: PlanBuilder, mover: Mover, maxMoves: number): void {
  const { inventory, evaluation } = builder;
  const { nodes, running, catalog } = inventory;
  const durable = catalog.tiers.filter(({ interruptible }) => !interruptible);
  const keepDurable = (candidates: Mask): void => void intersect(candidates, inTiers(inventory, durable));
  const isInterruptible = ({ slot }: Binding): boolean => nodes.shape(slot).tier.interruptible;
  const sharedBy = ({ definition, slot }: Binding): string[] =>
    sharedLabels({ inventory, cache: evaluation.solver.cache, definition }, slot, 1);

  const improve = (
    task: Binding,
    leaves: Errand["leaves"],
    gain: () => boolean,
    restrict?: Errand["restrict"],
  ): boolean =>
    tasksOf(inventory, task).every(({ slot }) => nodes.shape(slot).state !== "unreachable") &&
    mover.move(task, {
      leaves,
      restrict,
      companions: () => new Set(tasksOf(inventory, task)),
      guard: () => {
        const before = standingOf(evaluation, task).risks;
        return () => {
          const after = standingOf(evaluation, task).risks;
          return builder.moves.length <= maxMoves && gain() && exceeds(before, after) && !exceeds(after, before);
        };
      },
    });

  const mend = ({ id, relations }: Definition): void => {
    // Where one replica finds nothing better, so would another that shares the same.
    const hopeless = new Set<string>();
    // Backups go before the primary.
    for (const replica of relations?.resilience.length ? (running.get(id)?.replicas().reverse() ?? []) : []) {
      const tasks = running.get(id)?.bindingsOf(replica) ?? [];
      const shared = (): string[] => tasksOf(inventory, tasks[0]).flatMap(sharedBy);
      const before = shared();
      const key = JSON.stringify(
        tasks.map((task) => sharedBy(task).map((label) => [label, nodes.label(task.slot, label)])),
      );
      if (before.length === 0 || hopeless.has(key)) continue;
      const leaving = new Set(tasks.filter((task) => sharedBy(task).length > 0));
      const restrict = catalog.hasInterruptible && !tasks.some(isInterruptible) ? keepDurable : undefined;
      if (
        !improve(
          tasks[0],
          (task) => leaving.has(task),
          () => shared().length < before.length,
          restrict,
        )
      )
        hopeless.add(key);
    }
    const primary = running.get(id)?.bindingOf(0, 0);
    if (primary && hasInterruptiblePrimary(inventory, id))
      improve(primary, isInterruptible, () => !hasInterruptiblePrimary(inventory, id), keepDurable);
  };

  [...running.workloads.values()]
    .map(({ definition }) => definition)
    .filter(
      (each) =>
        isMovable(each) &&
        (each.relations?.resilience.length ||
          (catalog.hasInterruptible && hasInterruptiblePrimary(inventory, each.id))),
    )
    .sort((a, b) => b.priority - a.priority || compareText(a.id, b.id))
    .forEach(mend);
}
