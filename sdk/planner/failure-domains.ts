import type { Inventory } from "../inventory/inventory.js";

/** A set of nodes that fail together, such as a rack. */
export interface FailureDomain {
  readonly name: string;
  /** These are the ids of its nodes. */
  readonly nodes: string[];
  /** These are the ids of the offerings inside it, from which nothing can be provisioned while it is down. */
  readonly offerings: string[];
}

const SPOT = "spot";

/** Returns the domains in the order of their first nodes. */
export function failureDomains(inventory: Inventory, by: string): FailureDomain[] {
  const { nodes, offerings } = inventory;
  const nameAt = (slot: number): string | undefined => {
    if (by !== SPOT) return nodes.label(slot, by);
    const { interruptible, launchMode } = nodes.shape(slot).tier;
    const isLabelled = nodes.label(slot, "launchMode") === SPOT || nodes.label(slot, "reliability") === "interruptible";
    return interruptible || launchMode === "spot" || isLabelled ? SPOT : undefined;
  };
  const domains = new Map<string | undefined, FailureDomain>();
  // A fleet without spot capacity still has this domain, and loses nothing with it.
  if (by === SPOT) domains.set(SPOT, { name: SPOT, nodes: [], offerings: [] });
  inventory.forEachNode((slot) => {
    const name = nameAt(slot);
    if (name === undefined) return;
    const domain = domains.get(name) ?? { name, nodes: [], offerings: [] };
    domains.set(name, domain);
    domain.nodes.push(nodes.ids[slot]);
  });
  for (const [slot, { id }] of offerings.entries()) domains.get(nameAt(slot))?.offerings.push(id);
  return [...domains.values()];
}
