// Where a filled fleet's capacity is left, and why the workloads cannot use it.
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, type Mask, setBit } from "../../inventory/mask.js";
import { sift } from "../../planner/decision/refusals.js";
import { Request } from "../../planner/decision/request.js";
import type { EvaluationContext } from "../../planner/evaluation-context.js";
import { roundShare } from "../experiment.js";
import type { FillDetail, Stranded } from "../results.js";
import type { Source, Trace } from "./trace.js";

/** Each costs a pass over the nodes that have anything left. */
const MAX_SOURCES = 512;

/** The sources that bring most load, each with its share of the load that they bring together. */
function heaviest({ sources }: Trace): { source: Source; weight: number }[] {
  const brought = ({ rows, load }: Source): number => rows * load;
  const kept = sources
    .filter(({ load }) => load > 0)
    .sort((a, b) => brought(b) - brought(a))
    .slice(0, MAX_SOURCES);
  const total = kept.reduce((sum, source) => sum + brought(source), 0);
  return kept.map((source) => ({ source, weight: brought(source) / total }));
}

/** What is free on the node's cards that have less than this share. */
function slivers({ columns: { cards } }: Inventory, slot: number, share: number): number {
  let sum = 0;
  for (let card = cards.firstOf(slot), end = card + cards.countOf(slot); card < end; card++) {
    if (cards.freeShareOf(card) < share) sum += cards.freeShareOf(card);
  }
  return sum;
}

function strandedOf(evaluation: EvaluationContext, trace: Trace, open: Mask): Stranded[] {
  const { inventory } = evaluation.solver;
  const { measure } = trace;
  const capacity = measure.capacity(inventory);
  const causes = new Map<string, Stranded>();
  for (const { source, weight } of heaviest(trace)) {
    const { definition } = source;
    const part = definition.parts.reduce((a, b) => (measure.of(b.demand) > measure.of(a.demand) ? b : a));
    const blame = ({ reason, resource }: Omit<Stranded, "share">, nodes: Mask, at: (slot: number) => number): void => {
      const key = `${reason} ${resource}`;
      const cause = causes.get(key) ?? { reason, ...(resource !== undefined && { resource }), share: 0 };
      causes.set(key, cause);
      forEachSlot(nodes, (slot) => {
        cause.share += (weight * at(slot)) / capacity;
      });
    };
    // A sliver of a card is of no use whatever else its node lacks, so it is never put down to that.
    const sliversAt = (slot: number): number =>
      measure.name === "gpu" ? slivers(inventory, slot, part.demand.cards[0].share) : 0;
    blame({ reason: "no-fitting-gpu" }, open, sliversAt);
    for (const refused of sift(new Request(evaluation, definition, 0, part), open.slice())) {
      blame(refused, refused.nodes, (slot) => measure.freeAt(inventory, slot) - sliversAt(slot));
    }
  }
  return [...causes.values()]
    .map((cause) => ({ ...cause, share: roundShare(cause.share) }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
}

/** `listed` is the fleet with its nodes in their own order. */
export function detailOf(evaluation: EvaluationContext, trace: Trace, listed: Inventory): FillDetail {
  const { inventory } = evaluation.solver;
  const { measure } = trace;
  const open = inventory.emptyMask();
  const nodes: FillDetail["nodes"] = [];
  listed.forEachNode((listedSlot) => {
    const id = listed.nodes.ids[listedSlot];
    const slot = inventory.nodes.slotOf(id) as number;
    const size = measure.sizeOf(inventory.nodes.shape(slot));
    if (size === 0) return;
    const free = measure.freeAt(inventory, slot);
    setBit(open, slot, free > 0);
    nodes.push({ id, utilization: roundShare(1 - Math.max(0, free) / size) });
  });
  return { stranded: strandedOf(evaluation, trace, open), nodes };
}
