// Says which nodes fail together. Simulations, consolidation and the playground all ask here.
import type { Inventory } from "../inventory/inventory.js";
import type { Definition } from "../model/definition.js";
import { show, type Warning } from "../model/errors.js";
import { groupBy } from "../model/group-by.js";

/** A set of nodes that fail together, such as a rack. */
export interface FailureDomain {
  /** This is the label's value, with the zone if another zone has a rack of that name. */
  readonly name: string;
  /** These are the ids of its nodes. */
  readonly nodes: string[];
  /** These are the ids of the offerings inside it, from which nothing can be provisioned while it is down. */
  readonly offerings: string[];
}

/** This picks out one domain by the value of a label. Only a rack also needs its zone. */
export interface DomainAddress {
  readonly name: string;
  readonly zone?: string;
}

export interface AddressedDomain extends FailureDomain {
  readonly address: DomainAddress;
  /** This is what `domainKeyAt` gives for its nodes. */
  readonly key: string;
}

const SPOT = "spot";
const RACK = "rack";

function addressAt({ nodes }: Inventory, by: string, slot: number): DomainAddress | undefined {
  if (by === SPOT) {
    const { interruptible, launchMode } = nodes.shape(slot).tier;
    const isLabelled = nodes.label(slot, "launchMode") === SPOT || nodes.label(slot, "reliability") === "interruptible";
    return interruptible || launchMode === "spot" || isLabelled ? { name: SPOT } : undefined;
  }
  const name = nodes.label(slot, by);
  return name === undefined ? undefined : { name, zone: nodes.label(slot, "zone") };
}

/** No rack stands in two zones, so racks that only share a name fail apart. */
const keyOf = (by: string, { name, zone }: DomainAddress): string =>
  by === RACK ? JSON.stringify([name, zone]) : name;

/** Returns a value that is the same for the nodes and offerings of one domain. A node may be in none. */
export function domainKeyAt(inventory: Inventory, by: string, slot: number): string | undefined {
  const address = addressAt(inventory, by, slot);
  return address && keyOf(by, address);
}

/** The index keeps both partitions up to date, so a fleet whose racks all have names of their own pays nothing a call. */
function repeatedRackNames({ index }: Inventory): string[] {
  const racks = index.byLabelWithin(RACK, "zone");
  if (racks.domainCount === index.byLabel(RACK).domainCount) return [];
  const existing = [...racks.values()].filter((pair) => racks.overlaps(pair, index.real));
  const byName = groupBy(existing, (pair): string => JSON.parse(pair)[0]);
  return [...byName].flatMap(([name, { length }]) => (length > 1 ? [name] : []));
}

/** Returns the domains in the order of their first nodes. */
export function failureDomains(inventory: Inventory, by: string): AddressedDomain[] {
  const domains = new Map<string | undefined, AddressedDomain>();
  const repeated = new Set(by === RACK ? repeatedRackNames(inventory) : []);
  const nameOf = ({ name, zone }: DomainAddress): string =>
    repeated.has(name) ? `${name} in ${zone === undefined ? "no zone" : `zone ${zone}`}` : name;
  const domainAt = (address: DomainAddress): AddressedDomain => {
    const key = keyOf(by, address);
    const domain = domains.get(key) ?? { name: nameOf(address), address, key, nodes: [], offerings: [] };
    domains.set(key, domain);
    return domain;
  };
  // A fleet without spot capacity still has this domain, and loses nothing with it.
  if (by === SPOT) domainAt({ name: SPOT });
  inventory.forEachNode((slot) => {
    const address = addressAt(inventory, by, slot);
    if (address) domainAt(address).nodes.push(inventory.nodes.ids[slot]);
  });
  for (const [slot, { id }] of inventory.offerings.entries())
    domains.get(domainKeyAt(inventory, by, slot))?.offerings.push(id);
  return [...domains.values()];
}

/** Returns one domain, which may have offerings and no node. */
export function failureDomainAt(inventory: Inventory, by: string, address: DomainAddress): FailureDomain {
  const key = keyOf(by, address);
  const nodes: string[] = [];
  inventory.forEachNode((slot) => domainKeyAt(inventory, by, slot) === key && nodes.push(inventory.nodes.ids[slot]));
  const offerings = inventory.offerings.filter((_, slot) => domainKeyAt(inventory, by, slot) === key);
  return { name: address.name, nodes, offerings: offerings.map(({ id }) => id) };
}

const isOverRack = ({ topology }: { topology: string }): boolean => topology === RACK;

function hasRackRule({ gangLabels, together, parts, relations }: Definition): boolean {
  if (gangLabels.includes(RACK) || (together === RACK && parts.length > 1)) return true;
  if (!relations) return false;
  const { resilience, spread, apart, with: partners } = relations;
  return resilience.includes(RACK) || spread.some(isOverRack) || apart.some(isOverRack) || partners.some(isOverRack);
}

/**
 * The rules of placement read only a label's value, so to them, racks of one name are one rack. That matters only if
 * one of these workloads has a rule over racks, or a running workload keeps it out of its rack.
 */
export function namesakeWarnings(inventory: Inventory, definitions: readonly Definition[]): Warning[] {
  const { byApart } = inventory.running;
  const matters = definitions.some((each) => hasRackRule(each) || byApart.against(each).some(isOverRack));
  const objects = matters ? repeatedRackNames(inventory) : [];
  if (objects.length === 0) return [];
  const others = objects.length > 1 ? `, and likewise for ${objects.length - 1} more` : "";
  const message = `several zones have a rack ${show(objects[0])}${others}; rules over racks, such as spread and together, take them for one rack; give each rack a name of its own`;
  return [{ code: "namesake-racks", message, unchecked: true, objects }];
}

/** A long trace is compiled as it is read, so this reads it only if some racks share a name. */
export function traceRackWarnings(inventory: Inventory, trace: Iterable<Definition>): Warning[] {
  if (repeatedRackNames(inventory).length === 0) return [];
  for (const definition of trace) {
    const warnings = namesakeWarnings(inventory, [definition]);
    if (warnings.length > 0) return warnings;
  }
  return [];
}

/** An outage, a rebalance or a consolidation may displace any running workload. */
export function runningRackWarnings(inventory: Inventory): Warning[] {
  return namesakeWarnings(inventory, inventory.running.definitions().filter(hasRackRule));
}

/** A drain concerns the workloads that it moves or strands, and those with `with`, which may hold a partner back. */
export function drainRackWarnings(inventory: Inventory, replicas: readonly { workload: string }[]): Warning[] {
  const ids = new Set(replicas.map(({ workload }) => workload));
  const isConcerned = ({ id, relations }: Definition): boolean => ids.has(id) || Boolean(relations?.with.length);
  return ids.size > 0 ? namesakeWarnings(inventory, inventory.running.definitions().filter(isConcerned)) : [];
}
