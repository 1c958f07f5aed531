// Works out which declaration a workload has after a plan, from the call's input and the plan alone.
import { isDeepStrictEqual } from "node:util";
import { tasksOf } from "./fit.js";

/** Two declarations have the same fields if they differ in `replicas` at most. */
export const hasSameFields = (a, b) => isDeepStrictEqual({ ...a, replicas: 0 }, { ...b, replicas: 0 });

function needsOf(workload) {
  const positive = (amounts) => new Map([...amounts].filter(([, units]) => units > 0n));
  const tasks = tasksOf(workload).map(({ name, resources, optional, capabilities, gpu }) => [
    name,
    {
      resources: positive(resources),
      optional: positive(optional),
      capabilities,
      gpu: gpu && { ...gpu, models: new Set(gpu.models), resources: positive(gpu.resources) },
    },
  ]);
  return { tasks: new Map(tasks), together: tasks.length > 1 && (workload.together ?? "node") };
}

/** Needs are compared by value. Where they differ, every running replica has to be replaced. */
export const hasSameNeeds = (a, b) => isDeepStrictEqual(needsOf(a), needsOf(b));

/**
 * Says what became of a new declaration. A plan has no field for that, but it lists a replica that still runs as
 * unplaced only if it could not replace it, and then the old declaration stays.
 *
 * - `accepted`: the workload now has the new declaration.
 * - `refused`: the workload keeps the old one.
 * - `undecided`: the plan would read the same either way. Every replica in question was preempted in the same call, or
 *   is pinned to an unreachable node, and those are listed as unplaced in any case.
 */
export function fateOf(declaration, before, plan): "accepted" | "refused" | "undecided" {
  const { id } = declaration;
  const old = before.declarationOf(id);
  if (!old || hasSameFields(old, declaration)) return "accepted";

  const own = (steps) => steps.filter(({ workload }) => workload === id);
  const evictions = own(plan.evictions);
  if (own(plan.placements).length > 0 || evictions.some(({ reason }) => reason !== "preempted")) return "accepted";

  const stuck = own(plan.unplaced).filter(({ replica }) => before.replicasOf(id).includes(replica));
  if (stuck.length === 0) return "accepted";
  const isUnplacedAnyway = ({ replica }) =>
    evictions.some((eviction) => eviction.replica === replica) ||
    (old.migrate === "never" && before.isLost(id, replica));
  return hasSameNeeds(old, declaration) && stuck.every(isUnplacedAnyway) ? "undecided" : "refused";
}
