// Fragmentation gradient descent (Weng et al., USENIX ATC 2023). A node's fragmentation is the free GPU that a typical
// task could not use there, and the node where it would grow least wins.
import { allocateCards } from "../engine/card-allocator.js";
import { cardFits } from "../engine/card-fit.js";
import { FGD, KERNEL_POLICY } from "../engine/layout.js";
import { type ParameterRecord, parameterRecord } from "../engine/parameters.js";
import type { Query } from "../engine/query.js";
import type { Scorer } from "../engine/scorer.js";
import type { Columns } from "../inventory/columns.js";
import type { Inventory } from "../inventory/inventory.js";
import { type Demand, unitsOf } from "../model/demand.js";
import { LIMITS } from "../model/limits.js";
import type { Mix } from "../model/mix.js";
import { WHOLE_CARD } from "../model/quantity.js";
import { gradeTables } from "./fgd-grades.js";
import { type FgdTables, type Typical, tabulate, typicalOf } from "./fgd-tables.js";
import { gradedFields } from "./graded.js";
import { rankAmong } from "./levels.js";
import { memoize, type Policy, type PolicyContext } from "./policy.js";
import { kindsByModel, ScorerCache } from "./scorer-cache.js";

/** The free share of each card of the node in hand. */
const free = new Int32Array(LIMITS.cardsPerNode);

class Fgd implements Scorer {
  readonly key: string;
  readonly kernelPolicy = KERNEL_POLICY.fgd;
  readonly prefersCardless = false;
  private readonly tables: FgdTables;
  private readonly kindOf: Int32Array;
  private readonly grades = gradeTables();

  constructor(key: string, tables: FgdTables, inventory: Inventory) {
    this.key = key;
    this.tables = tables;
    this.kindOf = kindsByModel(inventory, (model) => tables.models.indexOf(model) + 1);
  }

  parameters(columns: Columns, demand: Demand): ParameterRecord[] {
    const { tables } = this;
    const values = {
      ...gradedFields(columns, demand),
      ...this.grades,
      totalWeight: tables.totalWeight,
      cpuLevels: tables.cpuLevels,
      cpuLevelCount: tables.cpuLevels.length,
      kindOf: this.kindOf,
      kinds: tables.models.length + 1,
      columnOf: tables.columnOf,
      columns: tables.columns,
      singles: tables.singles,
      groups: tables.groups,
      groupCount: tables.groupCount,
      groupWeights: tables.groupWeights,
      free,
    };
    return [parameterRecord(FGD, values)];
  }

  cost(query: Query, slot: number): number {
    return 0 - this.gradeOf(query, slot);
  }

  terms(query: Query, slot: number): Record<string, number> {
    return { fgd: this.gradeOf(query, slot) };
  }

  cardCosts(query: Query, slot: number, fitting: readonly number[]): number[] | undefined {
    if (!choosesCard(query)) return undefined;
    const grade = this.grader(query, slot);
    return fitting.map((number) => 0 - gradeWithShareOn(number, query.demand.cards[0].share, grade));
  }

  private gradeOf(query: Query, slot: number): number {
    const { columns, cards: wanted } = query;
    const grade = this.grader(query, slot);
    if (!wanted) return grade();
    if (!choosesCard(query)) {
      for (const number of allocateCards(query, slot)) free[number] -= wanted.share;
      return grade();
    }
    const first = columns.cards.firstOf(slot);
    let best = -1;
    for (let number = 0, count = columns.cards.countOf(slot); number < count; number++) {
      if (!cardFits(columns, wanted, first + number)) continue;
      best = Math.max(best, gradeWithShareOn(number, wanted.share, grade));
    }
    return best;
  }

  /** Loads the node's cards into `free`. Returns a function that grades the request once its shares are taken from there. */
  private grader(query: Query, slot: number): () => number {
    const { columns, cards: wanted, demand } = query;
    const { cpuLevels, totalWeight } = this.tables;
    const first = columns.cards.firstOf(slot);
    const count = columns.cards.countOf(slot);
    for (let number = 0; number < count; number++) free[number] = columns.cards.freeShareOf(first + number);
    const cpu = columns.cpu.freeAt(slot);
    const row = rankAmong(cpuLevels, cpu - unitsOf(demand, "cpu"));
    const before = this.usable(query, first, count, rankAmong(cpuLevels, cpu));
    const sharesTaken = wanted ? wanted.count * wanted.share : 0;
    return () => {
      const lost = before - this.usable(query, first, count, row);
      return rankAmong(this.grades.thresholds, sharesTaken - lost / totalWeight);
    };
  }

  /** The shares in `free` that each typical task could use, times its weight. */
  private usable({ columns: { cards } }: Query, first: number, count: number, row: number): number {
    const { singles, columnOf, columns, groups, groupCount, groupWeights } = this.tables;
    const kinds = this.tables.models.length + 1;
    let sum = 0;
    for (let number = 0; number < count; number++) {
      const kind = this.kindOf[cards.modelOf(first + number)];
      sum += free[number] * singles[(row * kinds + kind) * columns + columnOf[free[number]]];
    }
    for (let group = 0, at = 0; group < groupCount; group++, at += 2 + kinds) {
      let [found, shares] = [0, 0];
      for (let number = 0; number < count; number++) {
        if (free[number] < groups[at + 1] || !groups[at + 2 + this.kindOf[cards.modelOf(first + number)]]) continue;
        found++;
        shares += free[number];
      }
      if (found >= groups[at]) sum += shares * groupWeights[row * groupCount + group];
    }
    return sum;
  }
}

function gradeWithShareOn(number: number, share: number, grade: () => number): number {
  free[number] -= share;
  const result = grade();
  free[number] += share;
  return result;
}

/** A share of one card tries every card. Other requests take the tightest. */
function choosesCard({ cards }: Query): boolean {
  return cards?.count === 1 && cards.share < WHOLE_CARD;
}

const describe = memoize((mix: Mix): { typical: Typical[]; text: string } => {
  const typical = typicalOf(mix);
  return { typical, text: JSON.stringify(typical) };
});

export function fgdScorer(key: string, mix: Mix, inventory: Inventory): Scorer {
  return new Fgd(key, tabulate(describe(mix).typical), inventory);
}

const scorers = new ScorerCache("fgd");

export function fgd(context: PolicyContext): Policy {
  const { inventory } = context;
  const mix = context.mix();
  const scorer = scorers.get(inventory, describe(mix).text, (key) => fgdScorer(key, mix, inventory));
  return () => scorer;
}
