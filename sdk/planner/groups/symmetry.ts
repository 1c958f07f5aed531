import { forEachSlot, intersect, type Mask, setBit } from "../../inventory/mask.js";
import { inTiers } from "../../rules/traits.js";
import { cardSignature } from "../decision/card-search.js";
import type { Request } from "../decision/request.js";

/** Gives equal text for nodes that the workload cannot tell apart, so that what fails on one fails on the other. */
function signer(request: Request): (slot: number) => string {
  const { inventory, definition, repelledBy, confinements, isRelated } = request;
  const { nodes, columns, offerings } = inventory;
  const { with: partners = [], apart = [], spread = [] } = definition.relations ?? {};
  const topologies = [
    ...new Set([...partners, ...apart, ...spread, ...repelledBy, ...confinements].map(({ topology }) => topology)),
  ];
  const resources = new Set(definition.tasks.flatMap(({ demand }) => demand.amounts.map(({ resource }) => resource)));
  const free = [...resources].map((resource) => columns.resource(resource));
  const wantsCards = definition.tasks.some(({ demand }) => demand.cards.length > 0);
  return (slot) => {
    const shape = nodes.shape(slot);
    const cards = wantsCards
      ? shape.cards.map((_, number) => cardSignature(columns, columns.cards.firstOf(slot) + number))
      : [];
    // Nodes with nothing on them are interchangeable even to a relation on `node`.
    const identity = isRelated && nodes.firstBinding(slot) ? slot : slot < offerings.length;
    const labels = topologies.map((topology) => (topology === "node" ? "" : nodes.label(slot, topology)));
    return JSON.stringify([shape.hash, identity, labels, free.map((column) => column.freeAt(slot)), cards]);
  };
}

/** One of each kind of node that takes the request, leaving out the kind of the one that has just failed. */
export function oneOfEachKind(request: Request, failed: number): Mask {
  const sign = signer(request);
  const seen = new Set([sign(failed)]);
  const mask = request.keepFitting(intersect(inTiers(request.inventory, request.tiers), request.allowed));
  forEachSlot(mask, (slot) => {
    const before = seen.size;
    setBit(mask, slot, seen.add(sign(slot)).size > before);
  });
  return mask;
}
