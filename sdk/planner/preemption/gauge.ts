import type { Query, Term } from "../../engine/query.js";
import type { Definition } from "../../model/definition.js";
import type { Request } from "../decision/request.js";
import { freedBy, yieldsTo } from "./cost.js";

/** A gauge is one resource in which room is measured. The gauge with no term measures victims: it asks for any one. */
export class Gauge {
  /** The term's `units` are those of the first preemptor that named the resource, and mean nothing here. */
  readonly term: Term | undefined;
  readonly index: number;
  /** Its term is a screen of the node's cards, which has no exact amounts. */
  readonly isOfCards: boolean;
  /** This is set once it has bounded a node's cost. A resource that no node lacks needs no stairs. */
  matters = false;
  /** It has noted every running workload up to this priority. */
  notedUpTo = Number.NEGATIVE_INFINITY;
  /** This is the lowest priority at which a noted workload is evictable and holds the resource. */
  lowestPriority = Number.POSITIVE_INFINITY;
  /** No victim of that priority frees more than this. */
  most = 0;
  private readonly query: Query;

  constructor(query: Query, term: Term | undefined, index: number) {
    this.query = query;
    this.term = term;
    this.index = index;
    this.isOfCards = term?.exact === 0;
  }

  placeOf(keepsBudgets: boolean): number {
    return 2 * this.index + Number(keepsBudgets);
  }

  /** Returns the most that any of the slots has free. A gauge of cards reads only the first. */
  freeAt(first: number, span = 1): number {
    const { query, term } = this;
    if (!term) return 0;
    if (this.isOfCards) return query.screenedAt(term, first);
    let free = query.freeAt(term, first);
    for (let slot = first + 1; slot < first + span; slot++) free = Math.max(free, query.freeAt(term, slot));
    return free;
  }

  /** A workload that stops is not forgotten, which only loosens the bounds. */
  note(definition: Definition, preemptor: Request): void {
    const { term } = this;
    const { priority, tasks } = definition;
    if (priority > this.lowestPriority) return;
    let freed = term ? 0 : 1;
    if (term) for (const { demand } of tasks) freed += freedBy({ demand: demand.onCards ?? demand }, term);
    if (freed <= (priority < this.lowestPriority ? 0 : this.most) || !yieldsTo(definition, preemptor)) return;
    this.most = freed;
    this.lowestPriority = priority;
  }
}

/** A need is an amount that a preemptor must find room for. */
export interface Need {
  readonly gauge: Gauge;
  readonly units: number;
}
