// This sends a node to the scoring function of the query's policy.
import { Fgd, Policy, Query, Random, Scaled, Stranding } from "../layout";
import { bestFit } from "./best-fit";
import { dotProduct } from "./dot-product";
import { fgd } from "./fgd";
import { gpuClustering } from "./gpu-clustering";
import { gpuPacking } from "./gpu-packing";
import { strandingCost } from "./least-stranding";
import { fractionsLeft } from "./packing";
import { randomCost } from "./random";

/** Tells whether `screen.ts` can work out the policy's cost in SIMD lanes. */
// @ts-ignore: decorator
@inline
export function isPacking(query: Query): bool {
  return query.policy <= Policy.Spread;
}

/** Scores a node under a policy that is not packing. The highest wins. */
function score(query: Query, slot: i32): f64 {
  const scaled = changetype<Scaled>(query.parameters);
  switch (query.policy) {
    case Policy.Random:
      return -randomCost(query, slot);
    case Policy.BestFit:
      return bestFit(scaled, slot);
    case Policy.DotProduct:
      return dotProduct(scaled, slot);
    case Policy.GpuPacking:
      return gpuPacking(query, scaled, slot);
    case Policy.GpuClustering:
      return gpuClustering(query, scaled, slot);
    case Policy.Fgd:
      return fgd(query, changetype<Fgd>(query.parameters), slot);
    case Policy.LeastStranding:
      return -strandingCost(query, changetype<Stranding>(query.parameters), slot);
    default:
      // A policy that has a number but no case here traps, so that it cannot run as another.
      return unreachable();
  }
}

/** Returns the cost of a node that fits. The lowest wins. */
// @ts-ignore: decorator
@inline
export function cost(query: Query, slot: i32): f32 {
  if (!isPacking(query)) return <f32>-score(query, slot);
  const sum = fractionsLeft(query, slot);
  return query.policy == Policy.Spread ? -sum : sum;
}
