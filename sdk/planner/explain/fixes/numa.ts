// What stands between a request and one NUMA domain.
import { nearestDomain } from "../../../engine/numa-allocator.js";
import { domainShortfall, numaAt } from "../../../engine/numa-fit.js";
import type { Query } from "../../../engine/query.js";
import { editWorkload, NO_REMEDIES, type Obstacle } from "../../../rules/remedy.js";
import type { Request } from "../../decision/request.js";

/** Returns how much of the resource the domain that comes nearest lacks, which is 0 or less if it has enough. */
export function nearestShortfall(query: Query, resource: string, slot: number): number {
  const numa = numaAt(query, slot);
  const term = numa?.terms.find((each) => each.resource === resource);
  return numa && term ? domainShortfall(numa, term, slot, nearestDomain(numa, slot)) : 0;
}

/** Node by node, the shortages say what a domain lacks. This only adds the remedy that lifts the need for one. */
export function numaObstacles(request: Request): Obstacle[] {
  if (!request.query().numa) return [];
  const text = "let it span NUMA domains (drop numa)";
  const waiver = editWorkload({ topic: "numa", cost: 0.8, text }, () => ({ numa: undefined }));
  return [{ kind: "whole-field", remediesAt: () => NO_REMEDIES, waiver }];
}
