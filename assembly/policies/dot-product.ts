// This is the twin of `sdk/policies/dot-product.ts`, which explains the grade.
import { Scaled } from "../layout";
import { f64At } from "../memory";

// @ts-ignore: decorator
@inline
export function dotProduct(view: Scaled, slot: i32): f64 {
  const cpu = (f64At(view.cpu, slot) / view.largestCpu) * (view.cpuWanted / view.largestCpu);
  const shares = (f64At(view.shares, slot) / view.largestShares) * (view.sharesWanted / view.largestShares);
  return floor(100 * (1 - (cpu + shares) / 2));
}
