import type { Inventory } from "../../inventory/inventory.js";
import type { Definition, Part } from "../../model/definition.js";
import { show, type Warning } from "../../model/errors.js";
import { hasUnlistedDomains } from "../../model/numa.js";
import { isUnknownRevision } from "../../model/rollout.js";
import { nearest } from "../../model/suggest.js";
import { namesakeWarnings } from "../failure-domains.js";
import { freeUnits, numaViews } from "./views.js";

/** Names the first resource of which the node has less than is allocated, if there is one. */
function overcommitted(inventory: Inventory, slot: number): string | undefined {
  const bindings = inventory.nodes.bindings(slot);
  if (bindings.length === 0) return undefined;
  const free = freeUnits(inventory, slot);
  const resource = Object.keys(free).find((name) => free[name] < 0);
  if (resource !== undefined) return show(resource);
  const domains = bindings.some(({ devices }) => devices.numa !== undefined) ? numaViews(inventory, slot) : [];
  for (const [domain, { free }] of domains.entries()) {
    const lacking = Object.keys(free).find((name) => free[name] < 0);
    if (lacking !== undefined) return `${show(lacking)} of NUMA domain ${domain}`;
  }
  for (const { demand, cards: numbers, devices } of bindings.filter(({ demand }) => demand.cards.length > 0)) {
    const { cards } = inventory.columns;
    const [{ count, amounts, profile }] = demand.cards;
    if (profile !== devices.mig?.profile) return "its MIG instances";
    const resources = amounts.filter(({ units }) => units > 0).map(({ resource }) => cards.resource(resource));
    const isOver = (card: number): boolean =>
      cards.isOvercommitted(card) || resources.some((column) => column.freeAt(card) < 0);
    if (numbers.length < count || numbers.some((number) => isOver(cards.firstOf(slot) + number))) return "its cards";
  }
  return undefined;
}

/** Returns at most one warning, however many of these nodes are overcommitted. */
export function overcommitWarnings(inventory: Inventory, slots: readonly number[]): Warning[] {
  const over = slots.filter((slot) => overcommitted(inventory, slot) !== undefined);
  if (over.length === 0) return [];
  const others = over.length > 1 ? ` (other over-committed nodes: ${over.length - 1})` : "";
  const node = show(inventory.nodes.ids[over[0]]);
  const message = `the node ${node} is over-committed on ${overcommitted(inventory, over[0])}, and takes no more of it${others}`;
  return [{ code: "over-committed", message }];
}

function unlistedDomainWarnings(inventory: Inventory, definitions: readonly Definition[]): Warning[] {
  if (!inventory.knownNames.hasUnlistedDomains) return [];
  const alignsCards = ({ demand }: Part): boolean => demand.aligned !== undefined && demand.cards.length > 0;
  if (!definitions.some(({ parts }) => parts.some(alignsCards))) return [];
  const { nodes } = inventory;
  const slot = nodes.shapes.findIndex((shape) => shape && hasUnlistedDomains(shape));
  if (slot < 0) return [];
  const name = inventory.offerings.at(slot)?.instanceType ?? nodes.ids[slot];
  const message = `${show(name)} lists no NUMA domains, so its cards' numa was not checked; list them under numa`;
  return [{ code: "unchecked-numa", message, unchecked: true }];
}

function unknownRevisionWarnings({ running }: Inventory, definitions: readonly Definition[]): Warning[] {
  const objects = definitions
    .filter((declared) => {
      const current = declared.spec.revision ? running.get(declared.id)?.definition : undefined;
      return (
        current && isUnknownRevision(current.spec.revision, declared.spec.revision) && current.hasSameNeeds(declared)
      );
    })
    .map(({ id }) => id);
  if (objects.length === 0) return [];
  const names = `${show(objects[0])}${objects.length > 1 ? ` and ${objects.length - 1} more` : ""}`;
  const message = `the template that runs is not known for ${names}, so only a change of images or needs counts as a rollout; read the fleet from a dump that has the controllers`;
  return [{ code: "unchecked-revision", message, unchecked: true, objects }];
}

export function uncheckedWarnings(inventory: Inventory, definitions: readonly Definition[]): Warning[] {
  const checks = [unlistedResourceWarnings, unlistedDomainWarnings, unknownRevisionWarnings, namesakeWarnings];
  return checks.flatMap((check) => check(inventory, definitions));
}

function unlistedResourceWarnings({ totals, offerings }: Inventory, definitions: readonly Definition[]): Warning[] {
  const [required, optional] = [new Set<string>(), new Set<string>()];
  for (const { tasks } of definitions) {
    for (const { demand } of tasks)
      for (const amount of demand.amounts) (amount.optional ? optional : required).add(amount.resource);
  }
  const isUnlisted = (name: string): boolean =>
    !totals.isListed(name) && !offerings.some(({ shape }) => Object.hasOwn(shape.sizes, name));
  const listed = (): string[] => [...totals.names(), ...offerings.flatMap(({ shape }) => Object.keys(shape.sizes))];
  const warnings = [...required].filter(isUnlisted).flatMap((name): Warning[] => {
    const meant = nearest(name, new Set(listed()));
    if (meant === undefined) return [];
    return [
      { code: "unknown-resource", message: `no node has the resource ${show(name)}; did you mean ${show(meant)}?` },
    ];
  });
  const unchecked = [...optional].filter(isUnlisted);
  if (unchecked.length === 0) return warnings;
  const message = `no node lists the optional resources ${unchecked.map(show).join(", ")}, so they were not checked`;
  return [...warnings, { code: "unchecked-resource", message, unchecked: true }];
}
