// The start and the end of a rollout, which planning and `apply` share. All the replicas under one id have one
// definition, so while two revisions run side by side, the outgoing one is a variant.
import type { Binding } from "../../../inventory/binding.js";
import type { Inventory } from "../../../inventory/inventory.js";
import type { ActiveWorkload } from "../../../inventory/running.js";
import type { Definition } from "../../../model/definition.js";
import type { Workload } from "../../../model/types.js";
import { REVISION, VARIANT_OF } from "../../../model/well-known-labels.js";
import { mayDisrupt } from "../../disruption.js";
import type { EvaluationContext } from "../../evaluation-context.js";
import { findMisplaced, rebind, redefine } from "../change-in-place.js";
import { classifyUpdate } from "../diff.js";
import { variantsOf } from "../variants.js";

/** An old replica is given by the bindings of its tasks. */
export type OldReplica = readonly Binding[];

/**
 * Returns the running workload if its replicas are outdated. One misplaced replica outdates them all, since a
 * controller rolls out a template and not single replicas.
 */
function findOutdated(evaluation: EvaluationContext, declared: Definition): ActiveWorkload | undefined {
  const { running } = evaluation.solver.inventory;
  const update = classifyUpdate(running.get(declared.id)?.definition ?? declared, declared);
  const isOutdated =
    update === "destructive" || (update === "in-place" && findMisplaced(evaluation, declared).length > 0);
  // The search for misplaced replicas binds them again, which makes a new entry among the running workloads.
  return isOutdated ? running.get(declared.id) : undefined;
}

function replicasOf(workloads: readonly ActiveWorkload[]): OldReplica[] {
  return workloads.flatMap((active) => active.replicas().map((replica) => active.bindingsOf(replica)));
}

/** Says whether the declaration starts or continues a rollout. One that a pinned replica forbids never starts. */
export function needsRollout(evaluation: EvaluationContext, declared: Definition): boolean {
  if (!declared.spec.rollout) return false;
  const outdated = findOutdated(evaluation, declared);
  const old = [...variantsOf(evaluation.solver.inventory, declared.id), ...(outdated ? [outdated] : [])];
  return old.length > 0 && replicasOf(old).every(([task]) => mayDisrupt(task));
}

/** Returns the relations of a workload, with those that mean its own revision meaning the variant. */
function relationsAs(variant: string, { id, with: partners, apart, spread }: Workload): Partial<Workload> {
  const renamed = (condition: unknown): unknown =>
    JSON.parse(JSON.stringify(condition), (_, value) => (value === id ? variant : value));
  const text = JSON.stringify({ with: partners, apart, spread });
  return JSON.parse(text, (key, value) => (key === REVISION ? renamed(value) : value));
}

function freeVariantId({ running }: Inventory, id: string): string {
  let number = 2;
  while (running.get(`${id}~${number}`)) number++;
  return `${id}~${number}`;
}

/** Returns the workload's old replicas, in order of variant and number. */
export function oldReplicas(inventory: Inventory, id: string): OldReplica[] {
  return replicasOf(variantsOf(inventory, id));
}

/** Returns the variant that `startRollout` made, while it has replicas. Plans and selectors still know it by `id`. */
export function outgoingOf(inventory: Inventory, id: string): ActiveWorkload | undefined {
  return variantsOf(inventory, id).find(({ definition }) => definition.spec.id === id);
}

/** Sets the running replicas aside if they are outdated, and otherwise updates them in place. */
export function startRollout(evaluation: EvaluationContext, declared: Definition): void {
  const { inventory } = evaluation.solver;
  const active = findOutdated(evaluation, declared);
  if (!active) {
    redefine(inventory, declared);
    return;
  }
  const { spec } = active.definition;
  const variant = freeVariantId(inventory, declared.id);
  const labels = { ...spec.labels, [VARIANT_OF]: declared.id, [REVISION]: variant };
  rebind(inventory, active, active.definition.revised({ labels, ...relationsAs(variant, spec) }, variant));
}

/** The replicas that a partition keeps go on running as an ordinary variant. */
export function endRollout(inventory: Inventory, id: string): void {
  const kept = outgoingOf(inventory, id);
  if (kept) rebind(inventory, kept, kept.definition.revised({ id: kept.definition.id }));
}
