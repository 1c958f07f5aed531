// Fragmentation gradient descent (Weng et al., USENIX ATC 2023). A node's fragmentation is the free GPU that a typical
// task could not use there, and the node where it would grow least wins.
import { predictedCards } from "../engine/card-allocator.js";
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
import { type FgdTables, type TypicalTask, tabulate, typicalTasksOf } from "./fgd-tables.js";
import { gradedFields } from "./graded.js";
import { rankAmong } from "./levels.js";
import { oncePerObject, type Policy, type PolicyContext } from "./policy.js";
import { modelClassesOf, ScorerCache } from "./scorer-cache.js";

/** This scratch array holds the free share of each card of the node that is being scored. */
const free = new Int32Array(LIMITS.cardsPerNode);

class FgdScorer implements Scorer {
  readonly key: string;
  readonly kernelPolicy = KERNEL_POLICY.fgd;
  readonly prefersCardless = false;
  private readonly tables: FgdTables;
  private readonly modelClassOf: Int32Array;
  private readonly grades = gradeTables();

  constructor(key: string, tables: FgdTables, inventory: Inventory) {
    this.key = key;
    this.tables = tables;
    this.modelClassOf = modelClassesOf(inventory, (model) => tables.models.indexOf(model) + 1);
  }

  parameters(columns: Columns, demand: Demand): ParameterRecord[] {
    const { tables } = this;
    const values = {
      ...gradedFields(columns, demand),
      ...this.grades,
      totalWeight: tables.totalWeight,
      cpuLevels: tables.cpuLevels,
      cpuLevelCount: tables.cpuLevels.length,
      modelClassOf: this.modelClassOf,
      modelClassCount: tables.models.length + 1,
      columnOf: tables.columnOf,
      columns: tables.columns,
      oneCardWeights: tables.oneCardWeights,
      multiCardRequests: tables.multiCardRequests,
      multiCardCount: tables.multiCardCount,
      multiCardWeights: tables.multiCardWeights,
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
      for (const number of predictedCards(columns, wanted, slot)) take(number, wanted.share);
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

  /** Adds up, over the typical tasks, the shares in `free` that each could use, times its weight. */
  private usable({ columns: { cards } }: Query, first: number, count: number, row: number): number {
    const { oneCardWeights, columnOf, columns, multiCardRequests, multiCardCount, multiCardWeights } = this.tables;
    const modelClassCount = this.tables.models.length + 1;
    let sum = 0;
    for (let number = 0; number < count; number++) {
      const modelClass = this.modelClassOf[cards.modelOf(first + number)];
      sum += free[number] * oneCardWeights[(row * modelClassCount + modelClass) * columns + columnOf[free[number]]];
    }
    // Each record of `multiCardRequests` is a count, a share, and a flag for each model class.
    for (let request = 0, at = 0; request < multiCardCount; request++, at += 2 + modelClassCount) {
      let found = 0;
      let shares = 0;
      for (let number = 0; number < count; number++) {
        const modelClass = this.modelClassOf[cards.modelOf(first + number)];
        const suits = free[number] >= multiCardRequests[at + 1] && multiCardRequests[at + 2 + modelClass] === 1;
        if (!suits) continue;
        found++;
        shares += free[number];
      }
      if (found >= multiCardRequests[at]) sum += shares * multiCardWeights[row * multiCardCount + request];
    }
    return sum;
  }
}

/** A time slice or a MIG instance may fit where its nominal share is not free. */
function take(number: number, share: number): void {
  free[number] = Math.max(0, free[number] - share);
}

function gradeWithShareOn(number: number, share: number, grade: () => number): number {
  const before = free[number];
  take(number, share);
  const result = grade();
  free[number] = before;
  return result;
}

/** A request for a share of one card is graded on every card that fits. Other requests take the tightest cards. */
function choosesCard({ cards }: Query): boolean {
  return cards?.count === 1 && cards.share < WHOLE_CARD;
}

const describe = oncePerObject((mix: Mix): { typical: TypicalTask[]; text: string } => {
  const typical = typicalTasksOf(mix);
  return { typical, text: JSON.stringify(typical) };
});

export function fgdScorer(key: string, mix: Mix, inventory: Inventory): Scorer {
  // The tables know models by their full names, which a task may have shortened.
  const typical = describe(mix).typical.map((task) => ({
    ...task,
    models: task.models && inventory.knownNames.modelsNamed(task.models).sort(),
  }));
  return new FgdScorer(key, tabulate(typical), inventory);
}

const scorers = new ScorerCache("fgd");

export function fgd(context: PolicyContext): Policy {
  const { inventory } = context;
  const mix = context.mix();
  const scorer = scorers.get(inventory, describe(mix).text, (key) => fgdScorer(key, mix, inventory));
  return () => scorer;
}
