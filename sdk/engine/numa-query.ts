// The part of a query that asks for one NUMA domain.
import type { Columns } from "../inventory/columns.js";
import type { NumaColumn, NumaColumns } from "../inventory/numa-columns.js";
import type { Amount } from "../model/demand.js";
import type { CardQuery } from "./card-query.js";
import { NUMA_TERM, QUERY } from "./layout.js";

/** A NUMA term checks the request against one resource of a domain. It asks for more than 0. */
export interface NumaTerm {
  readonly resource: string;
  readonly units: number;
  readonly column: NumaColumn;
}

export class NumaQuery {
  readonly columns: Columns;
  readonly domains: NumaColumns;
  readonly terms: readonly NumaTerm[];
  private readonly cards: CardQuery | undefined;
  private readonly cardsByDomain: CardQuery[] = [];

  constructor(columns: Columns, aligned: readonly Amount[], cards: CardQuery | undefined) {
    this.columns = columns;
    this.domains = columns.numa;
    this.terms = aligned
      .filter(({ resource }) => columns.knownNames.numaResources.has(resource))
      .map(({ resource, units }) => ({ resource, units, column: this.domains.resource(resource) }));
    this.cards = cards;
  }

  /** Returns the request for cards, restricted to those that go with the domain. */
  cardsIn(domain: number): CardQuery | undefined {
    if (!this.cards) return undefined;
    this.cardsByDomain[domain] ??= { ...this.cards, numa: domain };
    return this.cardsByDomain[domain];
  }

  get bytes(): number {
    return NUMA_TERM.bytes * this.terms.length;
  }

  /** Writes the terms from the address `start` on, and points the header of the packed query to them. */
  pack(query: number, start: number): void {
    const { i32, f64 } = this.columns.arena;
    let at = start;
    for (const { units, column } of this.terms) {
      f64[(at >>> 3) + NUMA_TERM.f64.units] = units;
      i32[(at >>> 2) + NUMA_TERM.i32.free] = column.free;
      at += NUMA_TERM.bytes;
    }
    const header = query >>> 2;
    i32[header + QUERY.i32.firstDomain] = this.domains.firstDomain;
    i32[header + QUERY.i32.domainCount] = this.domains.domainCount;
    i32[header + QUERY.i32.cardNuma] = this.cards ? this.columns.cards.addresses.cardNuma : 0;
    i32[header + QUERY.i32.numaTerms] = start;
    i32[header + QUERY.i32.numaTermsEnd] = at;
  }
}
