// This is the twin of `sdk/policies/best-fit.ts`, which explains the grade.
import { Scaled } from "../layout";
import { f64At } from "../memory";

// @ts-ignore: decorator
@inline
export function bestFit(view: Scaled, slot: i32): f64 {
  const cpuLeft = f64At(view.cpu, slot) - view.cpuWanted;
  const sharesLeft = f64At(view.shares, slot) - view.sharesWanted;
  return floor(100 * (1 - ((0.5 * cpuLeft) / view.largestCpu + (0.5 * sharesLeft) / view.largestShares)));
}
