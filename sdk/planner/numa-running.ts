// The NUMA domains of tasks that run already: in a document's `running` list, or on a node that has changed.

import { cardQueryOf } from "../engine/card-query.js";
import { nearestDomain } from "../engine/numa-allocator.js";
import { NumaQuery } from "../engine/numa-query.js";
import { inNumaDomain, NO_CARDS } from "../inventory/assignment.js";
import { Binding } from "../inventory/binding.js";
import type { Inventory } from "../inventory/inventory.js";
import { demandOn } from "../model/demand.js";
import { own } from "../model/dictionary.js";
import { FleetfitError, type Segments, show } from "../model/errors.js";
import { noSuchNumaDomain } from "../model/numa.js";
import type { Shape } from "../model/shape.js";
import type { Location } from "../model/types.js";

type RunningTask = Pick<Binding, "definition" | "replica" | "task" | "slot">;

/** Returns the domain that an entry of `at` names. A node that lists no domains is domain 0, which needs no record. */
export function statedDomain({ numa: domains }: Shape, { numa }: Location, at: Segments): number | undefined {
  if (numa === undefined) return undefined;
  if (numa < Math.max(1, domains.length)) return domains.length > 0 ? numa : undefined;
  throw new FleetfitError("invalid-value", noSuchNumaDomain(numa, domains.length), { segments: [...at, "numa"] });
}

export function needsDomain({ nodes }: Inventory, { definition, slot }: RunningTask): boolean {
  return definition.spec.numa !== undefined && nodes.shape(slot).numa.length > 0;
}

/**
 * Chooses a domain for a task that runs on the node, whether or not it fits there: that of the tasks that share its
 * part, or of the cards that they hold, or else the one that comes nearest to holding the part.
 */
export function domainForRunningTask(inventory: Inventory, running: RunningTask, held = NO_CARDS): number | undefined {
  if (!needsDomain(inventory, running)) return undefined;
  const { definition, replica, task, slot } = running;
  const { nodes, columns } = inventory;
  const shape = nodes.shape(slot);
  const part = definition.parts[definition.parts.length > 1 ? task : 0];
  const siblings = nodes
    .bindings(slot)
    .filter((each) => each.definition === definition && each.replica === replica && part.tasks.includes(each.task))
    .sort((a, b) => a.task - b.task);
  const cards = [...held, ...siblings.flatMap((each) => each.cards)];
  const known = [...siblings.map(({ devices }) => devices.numa), ...cards.map((number) => shape.cards[number].numa)];
  const { aligned = [], cards: wanted } = demandOn(part.demand, shape);
  const lacking = cards.length === 0 && wanted.length > 0 ? cardQueryOf(columns, wanted[0]) : undefined;
  return known.find((domain) => domain !== undefined) ?? nearestDomain(new NumaQuery(columns, aligned, lacking), slot);
}

/** Gives a bound task a domain if it needs one and has none. Returns its present binding. */
export function settleDomain(inventory: Inventory, binding: Binding): Binding {
  const { definition, replica, task, slot, devices } = binding;
  if (devices.numa !== undefined || !needsDomain(inventory, binding)) return binding;
  inventory.unbind(binding);
  const numa = domainForRunningTask(inventory, binding, devices.cards);
  const settled = new Binding(definition, replica, task, slot, inNumaDomain(devices, numa)).withStatus(binding.status);
  inventory.bind(settled);
  return settled;
}

/** Returns the unbound task without its domain, if its node's new shape lacks that domain. */
export function withoutLostDomain({ numa }: Shape, binding: Binding): Binding {
  const { definition, replica, task, slot, devices } = binding;
  if (devices.numa === undefined || devices.numa < numa.length) return binding;
  return new Binding(definition, replica, task, slot, inNumaDomain(devices, undefined)).withStatus(binding.status);
}

/** Tells whether a bound task's domain is over-committed on a resource that the task takes from it. */
export function overfillsDomain({ columns }: Inventory, { demand, slot, devices: { numa } }: Binding): boolean {
  if (numa === undefined) return false;
  const { domains, terms } = new NumaQuery(columns, demand.aligned ?? demand.amounts, undefined);
  return terms.some(({ column }) => domains.freeAt(column, slot, numa) < 0);
}

/** Tells whether the task holds a card of another domain than its own. */
function straddlesDomains({ cards }: Shape, { devices }: Binding): boolean {
  const { numa } = devices;
  return numa !== undefined && devices.cards.some((number) => (cards[number].numa ?? numa) !== numa);
}

/** Says how a change to its node has changed a task's domain, as the end of a sentence about the task. */
export function describeDomainChange(before: Shape, had: Binding, after: Shape, has: Binding): string | undefined {
  const [was, is] = [had.devices.numa, has.devices.numa];
  const name = (domain: number | undefined): string =>
    domain === undefined ? "no NUMA domain" : `NUMA domain ${domain}`;
  if (was !== is) return `had ${name(was)}, and now has ${name(is)}`;
  if (is === undefined) return undefined;
  if (straddlesDomains(after, has) && !straddlesDomains(before, had)) return `has a card outside its ${name(is)}`;
  const taken = (has.demand.aligned ?? has.demand.amounts).map(({ resource }) => resource);
  const changed = taken.find((resource) => own(before.numa[is], resource) !== own(after.numa[is], resource));
  return changed && `runs in ${name(is)}, whose ${show(changed)} changed`;
}
