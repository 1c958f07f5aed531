// Chooses the failure domains that each case loses.
import type { FleetView } from "../../handle/index.js";
import { FleetfitError, show, type Warning } from "../../model/errors.js";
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

/** Returns the nodes that no case loses, because they are in no domain. Under `spot`, the others are meant to stay. */
export function unlabelledNodes(fleet: FleetView, by: string): string[] {
  const ids: string[] = [];
  if (by !== "spot") fleet.forEachNode((id) => fleet.nodeLabel(id, by) === undefined && ids.push(id));
  return ids;
}

const MAX_NAMED = 3;

export function unlabelledWarning(fleet: FleetView, by: string): Warning | undefined {
  const objects = unlabelledNodes(fleet, by);
  if (objects.length === 0) return undefined;
  const rest = objects.length > MAX_NAMED ? ` and ${objects.length - MAX_NAMED} more` : "";
  const names = objects.slice(0, MAX_NAMED).map(show).join(", ") + rest;
  const message = `no case loses the nodes that lack the label ${show(by)}: ${names}; label them`;
  return { code: "unlabelled-nodes", message, unchecked: true, objects };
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
