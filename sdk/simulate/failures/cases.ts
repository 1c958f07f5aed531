// Chooses the failure domains that each case loses.
import { FleetfitError, show } from "../../model/errors.js";
import type { SimulationConfig } from "../sweep.js";

export function checkDomains(count: number, { by, lose }: SimulationConfig): void {
  if (count >= lose) return;
  const problem =
    count > 0
      ? `${lose} is more than the ${count} that there are to lose by ${show(by)}; lose fewer`
      : by === "node"
        ? "there is no node to lose; list some, or give workloads that provision them"
        : `no node has the label ${show(by)}; label the nodes, or lose them by node, rack, zone or spot`;
  throw new FleetfitError("invalid-value", problem, { segments: [count > 0 ? "lose" : "by"] });
}

/** Returns, for each case, the positions of the domains that it loses: each domain in turn, or distinct random sets. */
export function casesOf(count: number, { lose, samples }: SimulationConfig, random: () => number): number[][] {
  const order = Array.from({ length: count }, (_, position) => position);
  if (samples === undefined) return order.map((position) => [position]);
  // This counts the possible sets, which is a binomial coefficient, but stops once there are enough.
  let possible = 1;
  for (let taken = 0; taken < Math.min(lose, count - lose) && possible < samples; taken++)
    possible = (possible * (count - taken)) / (taken + 1);
  const cases = new Map<string, number[]>();
  while (cases.size < Math.min(samples, possible)) {
    // A partial Fisher-Yates shuffle draws one set.
    for (let next = 0; next < lose; next++) {
      const other = next + Math.floor(random() * (count - next));
      [order[next], order[other]] = [order[other], order[next]];
    }
    const lost = order.slice(0, lose).sort((a, b) => a - b);
    cases.set(lost.join(), lost);
  }
  return [...cases.values()];
}
