// Asking the planner about one job.
import { intersect, type Mask } from "../../inventory/mask.js";
import type { Definition } from "../../model/definition.js";
import { ANYWHERE, Request, type Scope } from "../../planner/decision/request.js";
import { addReplicas } from "../../planner/declare/add-replicas.js";
import { placeOnEveryNode } from "../../planner/declare/every-node.js";
import type { PlanBuilder } from "../../planner/plan-builder.js";
import { localityBonuses } from "../../rules/locality.js";
import type { Job } from "./job.js";

export function waitsForData({ constraints, spec }: Definition): boolean {
  return spec.replicas !== "all" && constraints.locality.some(({ hard }) => !hard);
}

/** Keeps a job to the places of its data, or to their racks, for as long as it insists on them. */
export function scopeOf({ evaluation, inventory }: PlanBuilder, { definition, reach }: Job): Scope {
  if (reach === "cluster") return ANYWHERE;
  const bonuses = localityBonuses(new Request(evaluation, definition, 0, definition.parts[0]));
  const paints = definition.constraints.locality.flatMap(({ hard }, entry) =>
    hard ? [] : bonuses[2 * entry + (reach === "rack" ? 0 : 1)].setBits,
  );
  return {
    restrict(candidates: Mask): void {
      const near = inventory.emptyMask();
      for (const setBits of paints) setBits(near);
      intersect(candidates, near);
    },
  };
}

/** Places the job's next replica, or as much of a gang as fits once that makes it whole. True if it placed any. */
export function placeNext(builder: PlanBuilder, job: Job, most: number, scope: Scope): boolean {
  const { definition, waiting } = job;
  const before = builder.placed;
  if (definition.perNode) {
    // The planner would give out again the number of a replica that has lost its room but is still stopping.
    if (job.held > (builder.inventory.running.get(definition.id)?.replicaCount ?? 0)) return false;
    placeOnEveryNode(builder, definition);
  } else {
    const count = definition.gangSize > job.held ? Math.min(most, waiting.length) : 1;
    addReplicas(builder, definition, waiting.slice(-count).reverse(), scope);
  }
  return builder.placed > before;
}
