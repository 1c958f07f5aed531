// Symmetry breaking: nodes that a workload cannot tell apart form a class, and a search tries only one node of each.
// Invariant: if the search fails with one node of a class, it fails with every other.
import { forEachSlot, has, intersect, type Mask, setBit } from "../../inventory/mask.js";
import { topologiesOf } from "../../rules/index.js";
import { inTiers } from "../../rules/traits.js";
import { Request } from "../decision/request.js";

/** Returns a function that gives the same key to the nodes of one class. */
function classifier(request: Request): (slot: number) => string {
  const { inventory, definition, isRelated } = request;
  const { nodes, columns, offerings } = inventory;
  const topologies = topologiesOf(request);
  const resources = new Set(definition.tasks.flatMap(({ demand }) => demand.amounts.map(({ resource }) => resource)));
  const free = [...resources].map((resource) => columns.resource(resource));
  const aligned = [...resources].filter((name) => definition.spec.numa && columns.knownNames.numaResources.has(name));
  const freeInDomains = aligned.map((resource) => columns.numa.resource(resource));
  const wantsCards = definition.tasks.some(({ demand }) => (demand.onCards ?? demand).cards.length > 0);
  // A task may have node rules of its own, by which it tells apart nodes that suit this one equally.
  const suitable = definition.parts.map(
    (part) => new Request(request.evaluation, definition, request.replica, part).suitable,
  );
  return (slot) => {
    const shape = nodes.shape(slot);
    const cards = wantsCards
      ? shape.cards.map((_, number) => columns.cards.signatureOf(columns.cards.firstOf(slot) + number))
      : [];
    const domains = freeInDomains.map((column) =>
      shape.numa.map((_, domain) => columns.numa.freeAt(column, slot, domain)),
    );
    const isOffering = slot < offerings.length;
    // A relation tells busy nodes apart by what runs there. Empty nodes are interchangeable even to a relation on `node`.
    // Where replicas have different constraints, a later one may tell any two nodes apart.
    const isDistinct = definition.constraints.variesByReplica || (isRelated && nodes.firstBinding(slot) !== undefined);
    const identity = isDistinct ? slot : undefined;
    const labels = topologies.map((topology) => (topology === "node" ? "" : nodes.label(slot, topology)));
    return JSON.stringify([
      shape.hash,
      isOffering,
      identity,
      labels,
      suitable.map((mask) => has(mask, slot)),
      free.map((column) => column.freeAt(slot)),
      cards,
      domains,
    ]);
  };
}

/** Returns the first node of each class that takes the request, but none of the class that has just failed. */
export function oneOfEachClass(request: Request, failedSlot: number): Mask {
  const classOf = classifier(request);
  const seen = new Set([classOf(failedSlot)]);
  const mask = request.keepFitting(intersect(inTiers(request.inventory, request.tiers), request.allowed));
  forEachSlot(mask, (slot) => {
    const key = classOf(slot);
    setBit(mask, slot, !seen.has(key));
    seen.add(key);
  });
  return mask;
}
