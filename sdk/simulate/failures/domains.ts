// What can fail as one, and which of those fail together in each case.
import type { Inventory } from "../../inventory/inventory.js";
import { FleetfitError, show } from "../../model/errors.js";
import type { Study } from "../study.js";

export interface Domain {
  readonly name: string;
  readonly slots: number[];
  /** What tiers could have provisioned in it, and cannot while it is down. */
  readonly offerings: number[];
}

const SPOT = "spot";

/** In order of their first node. A node without the label is in none. */
export function domainsOf(inventory: Inventory, by: string): Domain[] {
  const { nodes, offerings } = inventory;
  const nameAt = (slot: number): string | undefined => {
    if (by !== SPOT) return nodes.label(slot, by);
    const { interruptible, launchMode } = nodes.shape(slot).tier;
    return interruptible || launchMode === "spot" ? SPOT : undefined;
  };
  // A fleet without spot capacity has a case too, in which it loses nothing.
  const domains = new Map<string | undefined, Domain>(
    by === SPOT ? [[SPOT, { name: SPOT, slots: [], offerings: [] }]] : [],
  );
  inventory.forEachNode((slot) => {
    const name = nameAt(slot);
    if (name === undefined) return;
    const domain = domains.get(name) ?? { name, slots: [], offerings: [] };
    domains.set(name, domain);
    domain.slots.push(slot);
  });
  for (const slot of offerings.keys()) domains.get(nameAt(slot))?.offerings.push(slot);
  return [...domains.values()];
}

export function checkDomains(count: number, { by, lose }: Study): void {
  if (count >= lose) return;
  const problem =
    count > 0
      ? `${lose} is more than the ${count} that there are to lose by ${show(by)}; lose fewer`
      : by === "node"
        ? "there is no node to lose; list some, or give workloads that provision them"
        : `no node has the label ${show(by)}; label the nodes, or lose them by node, rack, zone or spot`;
  throw new FleetfitError("invalid-value", problem, { segments: [count > 0 ? "lose" : "by"] });
}

/** The positions of the domains that each case loses: each in turn, or distinct random sets. */
export function casesOf(count: number, { lose, samples }: Study, random: () => number): number[][] {
  const order = Array.from({ length: count }, (_, position) => position);
  if (samples === undefined) return order.map((position) => [position]);
  let possible = 1;
  for (let taken = 0; taken < Math.min(lose, count - lose) && possible < samples; taken++)
    possible = (possible * (count - taken)) / (taken + 1);
  const cases = new Map<string, number[]>();
  while (cases.size < Math.min(samples, possible)) {
    for (let next = 0; next < lose; next++) {
      const other = next + Math.floor(random() * (count - next));
      [order[next], order[other]] = [order[other], order[next]];
    }
    const lost = order.slice(0, lose).sort((a, b) => a - b);
    cases.set(lost.join(), lost);
  }
  return [...cases.values()];
}
