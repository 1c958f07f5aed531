// Why nodes do not take a request. The rules and the fit test that decide also give the reasons.
import { ChangeCursor, type ChangeLog } from "../../inventory/change-log.js";
import type { Inventory } from "../../inventory/inventory.js";
import { countSlots, has, intersect, isSubset, type Mask, setBit, subtract, unite } from "../../inventory/mask.js";
import { BoundedCache } from "../../model/bounded-cache.js";
import { Definition } from "../../model/definition.js";
import { type Amount, alignDemand, type Demand, makeDemand } from "../../model/demand.js";
import type { NodeReason, ReasonCount } from "../../model/results.js";
import { binpack } from "../../policies/packing.js";
import { admissionRefusal } from "../../rules/admission.js";
import { tooSmallFor, withModel, withSuitableCards } from "../../rules/equipment.js";
import { NODE_RULES, RELATION_RULES } from "../../rules/index.js";
import { inTiers } from "../../rules/traits.js";
import { Request } from "./request.js";

export interface Refused {
  readonly reason: NodeReason;
  readonly resource?: string;
  /** This names the capability or the GPU models that the nodes lack. */
  readonly missing?: string;
  /** The nodes have the cards that the request needs, but those are in use. */
  readonly inUse?: true;
  readonly nodes: Mask;
}

/** Returns the same request, but free to span NUMA domains. */
function spanningDomains(request: Request): Request {
  const { evaluation, definition, replica, part, scope } = request;
  if (!part.demand.aligned) return request;
  const spanning = new Definition({ ...definition.spec, numa: undefined }, definition.id);
  return new Request(
    evaluation,
    spanning,
    replica,
    spanning.parts[spanning.parts.length > 1 ? part.tasks[0] : 0],
    scope,
  );
}

/** A filter narrows a mask step by step, and tells `report` what each step removed. The mask that it passes is only lent. */
class Filter {
  private readonly request: Request;
  private readonly candidates: Mask;
  private readonly report: (refused: Refused) => void;

  constructor(request: Request, candidates: Mask, report: (refused: Refused) => void) {
    this.request = request;
    this.candidates = candidates;
    this.report = report;
  }

  byNodeRules(): this {
    const { request, candidates } = this;
    this.step("wrong-pool", () => intersect(candidates, inTiers(request.inventory, request.tiers)));
    for (const rule of NODE_RULES) {
      if (!rule.requirements) this.step(rule.reason, () => rule.narrow(request, candidates));
      for (const { name, metBy } of rule.requirements?.(request) ?? [])
        this.step(rule.reason, () => intersect(candidates, metBy), { missing: name });
    }
    return this;
  }

  /** What no free capacity could cure comes first, so that a node without the right cards is not said to lack cores. */
  byEquipment(): this {
    const { candidates } = this;
    const { inventory, part } = this.request;
    const { amounts, cards } = part.demand;
    for (const wanted of cards) {
      const { models } = wanted;
      if (models) {
        const missing = models.join(" or ");
        this.step("no-fitting-gpu", () => intersect(candidates, withModel(inventory, models)), { missing });
      }
      this.step("no-fitting-gpu", () => intersect(candidates, withSuitableCards(inventory, wanted)));
    }
    // With one amount and no card, a node that is too small has the same reason as one that is too full.
    for (const amount of amounts.length > 1 || cards.length > 0 ? amounts : [])
      this.step("insufficient-resource", () => subtract(candidates, tooSmallFor(inventory, amount)), amount);
    return this;
  }

  /** Cards come before amounts. What holds a node's cards also holds its cores, and more cores would not help. */
  byCapacity(): this {
    const { request, candidates } = this;
    const { engine } = request.evaluation.solver;
    const { amounts, aligned, cards } = request.part.demand;
    const keepFitting = (demand: Demand): Mask => engine.filter(engine.query(demand, binpack), candidates);
    const keepHaving = (amount: Amount, numa?: "single"): Mask =>
      keepFitting(alignDemand(makeDemand([amount], []), numa));
    for (const wanted of cards)
      this.step("no-fitting-gpu", () => keepFitting(makeDemand([], [wanted])), { inUse: true });
    for (const amount of amounts) this.step("insufficient-resource", () => keepHaving(amount), amount);
    if (request.sharesCards) this.step("no-fitting-gpu", () => spanningDomains(request).keepFitting(candidates));
    if (!aligned) return this;
    for (const amount of aligned) this.step("no-fitting-numa-domain", () => keepHaving(amount, "single"), amount);
    this.step("no-fitting-numa-domain", () => request.keepFitting(candidates));
    return this;
  }

  byRelations(): void {
    const { request, candidates } = this;
    for (const rule of RELATION_RULES) this.step(rule.reason, () => rule.narrow(request, candidates));
  }

  private step(
    reason: NodeReason,
    narrow: () => void,
    { resource, missing, inUse }: Pick<Refused, "resource" | "missing" | "inUse"> = {},
  ): void {
    const { index } = this.request.inventory;
    const before = index.borrowCopy(this.candidates);
    narrow();
    if (!isSubset(before, this.candidates))
      this.report({ reason, resource, missing, inUse, nodes: subtract(before, this.candidates) });
    index.giveBack(before);
  }
}

/** Narrows the candidates to those that take the request, and returns the others, each under its first reason. */
export function filterWithReasons(request: Request, candidates: Mask): Refused[] {
  const refused: Refused[] = [];
  const keep = (each: Refused): number => refused.push({ ...each, nodes: each.nodes.slice() });
  const unadmitted = admissionRefusal(request)?.reason as NodeReason | undefined;
  if (unadmitted) {
    keep({ reason: unadmitted, nodes: candidates });
    candidates.fill(0);
  } else new Filter(request, candidates, keep).byNodeRules().byEquipment().byCapacity().byRelations();
  return refused;
}

function countingInto(counts: ReasonCount[]): (refused: Refused) => void {
  return ({ reason, resource, missing, inUse, nodes }) => {
    let same = counts.find((count) => count.reason === reason && count.resource === resource);
    if (!same) {
      same = resource === undefined ? { reason, nodes: 0 } : { reason, resource, nodes: 0 };
      counts.push(same);
    }
    const refused = countSlots(nodes);
    same.nodes += refused;
    if (missing !== undefined) same.missing = [...(same.missing ?? []), { name: missing, nodes: refused }];
    if (inUse) same.inUse = (same.inUse ?? 0) + refused;
  };
}

/** This is what the node rules and free capacity say of some nodes, before any relation is asked. */
interface Screening {
  readonly counts: readonly ReasonCount[];
  readonly suitable: Mask;
  readonly fitting: Mask;
}

function screen(request: Request, counted: Mask): Screening {
  const counts: ReasonCount[] = [];
  const fitting = counted.slice();
  const filter = new Filter(request, fitting, countingInto(counts)).byNodeRules();
  const suitable = fitting.slice();
  filter.byEquipment().byCapacity();
  return { counts, suitable, fitting };
}

/** The screenings of one fleet may take about this many bytes. */
const SCREENING_BYTES = 4 * 2 ** 20;

/** Replicas that fail, as in a drain, share their screenings until a node changes that suits any of them. */
class Screenings {
  private readonly byKey = new BoundedCache<string, Screening>({ limit: SCREENING_BYTES });
  private readonly watched: Mask;
  private readonly cursor = new ChangeCursor();

  constructor(inventory: Inventory) {
    this.watched = inventory.emptyMask();
  }

  of(request: Request): Screening {
    const { inventory, key } = request;
    this.catchUp(inventory.columns.changes);
    const known = this.byKey.get(key);
    if (known) return known;
    const screening = screen(request, inventory.index.real);
    unite(this.watched, screening.suitable);
    return this.byKey.set(key, screening, 2 * screening.fitting.byteLength + key.length + 512);
  }

  private catchUp(changes: ChangeLog): void {
    const changed = this.cursor.advance(changes);
    if (changed?.every((slot) => !has(this.watched, slot))) return;
    this.byKey.clear();
    this.watched.fill(0);
  }
}

function screenFleet(request: Request): Screening {
  const { inventory, cache } = request;
  if (request.sharesCards) return screen(request, inventory.index.real);
  return (cache.recall<Screenings>("screenings") ?? cache.keep("screenings", new Screenings(inventory))).of(request);
}

/** A screening is cached, so no result may share an object with it. */
function copyOf(count: ReasonCount): ReasonCount {
  return count.missing ? { ...count, missing: count.missing.map((each) => ({ ...each })) } : { ...count };
}

function countFrom(request: Request, counted: Mask, screenNodes: typeof screen): ReasonCount[] {
  const unadmitted = admissionRefusal(request);
  if (unadmitted) return [{ ...unadmitted, nodes: countSlots(counted) }];
  const { index } = request.inventory;
  const screening = screenNodes(request, counted);
  const counts = screening.counts.map(copyOf);
  const candidates = index.borrowCopy(screening.fitting);
  new Filter(request, candidates, countingInto(counts)).byRelations();
  index.giveBack(candidates);
  counts.sort((a, b) => b.nodes - a.nodes);
  return request.gaveUp ? [{ reason: "search-limit", nodes: 0 }, ...counts] : counts;
}

/** Counts each existing node before slot `end` under its first reason. The commonest reason comes first. */
export function countReasons(request: Request, end = request.inventory.nodes.length): ReasonCount[] {
  const { index, nodes } = request.inventory;
  if (end >= nodes.length) return countFrom(request, index.real, screenFleet);
  const counted = index.real.slice();
  for (let slot = end; slot < nodes.length; slot++) setBit(counted, slot, false);
  return countReasonsAmong(request, counted);
}

/** Does the same for the nodes of a mask, which it leaves as it is. */
export function countReasonsAmong(request: Request, counted: Mask): ReasonCount[] {
  return countFrom(request, counted, screen);
}
