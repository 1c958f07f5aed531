// Looks for the cheapest fleet. Invariant: the best plan so far has been carried out under every real rule.
import { seededRandom } from "../../model/hash.js";
import type { ConsolidateOptions } from "../../model/options.js";
import type { Plan } from "../../model/results.js";
import type { SolverState } from "../solver-state.js";
import { addRoom } from "./add-room.js";
import { sumOf } from "./coarsen.js";
import { repackNodes, replaceNodes } from "./fresh-start.js";
import { gridlockedItems } from "./gridlock.js";
import { Judge } from "./judge.js";
import { matchHomes } from "./match-homes.js";
import { Bin, type NodeType, Packing, type Problem } from "./packing.js";
import { Repacker, type SearchPhase, valueForMoney } from "./repacker.js";
import type { Valuation } from "./valuation.js";

// Budgets count steps, never time, so that the answer is the same on every machine.
const REPACKING_BUDGET = { perItemOfSmall: 1200, perItem: 25 };
/** A problem with up to this many items is searched much harder for its size. */
const SMALL_PROBLEM = 200;
/** Rounding leaves little to gain in a large problem, so the search that follows it may give up after this much. */
const PATIENCE_AFTER_ROUNDING = 30_000;
const HOPELESS_RATIO = 1.5;
/** Polishing may move this many items in all its trials. */
const POLISHING_BUDGET = { plan: 12_000, cluster: 60_000 };
const MENDING_ROUNDS = { buying: 12, inAll: 24 };
/** Under `maxMoves`, a move first counts as these multiples of an item's mean cost, so that the best savings get the moves. */
const MOVE_PENALTIES = [8, 4, 2, 1, 0.5, 0.2, 0];

interface Candidate {
  readonly cost: number;
  readonly moves: number;
  /** This brings its packing back. */
  restore(): void;
}

interface Solution extends Candidate {
  /** There is no plan if the fleet is best left as it is. */
  readonly plan?: Plan;
}

function compareCandidates(a: Omit<Candidate, "restore">, b: Omit<Candidate, "restore">): number {
  return a.cost - b.cost || a.moves - b.moves;
}

export interface Outcome extends Solution {
  readonly bought: readonly NodeType[];
  /** The cheapest packing would save this much more, but it moves an item for which there will never be room. */
  readonly lostToGridlock: number;
}

export class ConsolidationSearch {
  private readonly packing: Packing;
  private readonly repacker: Repacker;
  private readonly judge: Judge;
  private readonly valuation: Valuation;
  private readonly options: ConsolidateOptions;
  private readonly scale: number;
  private best: Solution;

  constructor(solver: SolverState, problem: Problem, valuation: Valuation, options: ConsolidateOptions) {
    const { headroom = 0, seed = 0, searchBudget = 1 } = options;
    this.packing = new Packing(problem);
    this.repacker = new Repacker(this.packing, valuation.worthBuying, 1 - headroom, seededRandom(seed));
    this.judge = new Judge(solver, this.packing, options);
    this.valuation = valuation;
    this.options = options;
    this.scale = searchBudget;
    this.best = this.candidate();
  }

  /** `report` hears how much of the search is done, from 0 to 1. */
  run(report: (share: number) => void): Outcome {
    const { packing, repacker, options } = this;
    const present = this.best;

    // 1. Start afresh from the linear relaxation, which tends to cost least.
    const rounding = { fill: 1 - (options.headroom ?? 0), scale: this.scale };
    replaceNodes(repacker, this.valuation, rounding);
    report(0.2);
    const isLarge = packing.problem.items.length > SMALL_PROBLEM;
    const patience = isLarge ? this.scale * PATIENCE_AFTER_ROUNDING : undefined;
    const candidates =
      packing.moves <= packing.problem.maxMoves ? [this.repack([{ budget: 1, patience, sparesMoves: true }])] : [];
    report(0.45);

    // 2. Improve the fleet as it is, which tends to need the fewest moves. A large one that is far from the best cannot win.
    const isHopeless = isLarge && present.cost > HOPELESS_RATIO * (candidates.at(0)?.cost ?? Infinity);
    present.restore();
    if (!isHopeless || options.placedBy === "cluster") candidates.push(this.repack(this.phasesFromPresent()));
    report(0.6);

    // 3. Let the nodes that stay trade items. Only a plan that chooses the nodes can do that.
    const [cheapest] = candidates.sort(compareCandidates);
    cheapest.restore();
    const keptShare = sumOf(packing.bins, ({ residents }) => residents.length) / (packing.problem.items.length || 1);
    if (options.placedBy !== "cluster" && keptShare > 0) {
      const budget = isLarge ? keptShare : 1;
      const phases = [
        { budget, shuffles: true },
        { budget: budget / 2, shuffles: true, sparesMoves: true },
      ];
      candidates.push(this.repack(phases));
      present.restore();
      if (repackNodes(repacker, rounding) && packing.violation === 0) candidates.push(this.repack(phases));
    }
    report(0.8);

    // 4. Carry the packings out, cheapest first, and then try the nodes one by one under the real rules. Where the
    // packings will need much mending, simply doing without nodes may be better.
    if (options.placedBy === "cluster" || options.survive !== undefined) this.polish();
    for (const candidate of candidates.sort(compareCandidates)) {
      candidate.restore();
      this.mend();
    }
    report(0.9);
    this.polish();
    const bought = packing.bins.map(({ type }) => type).filter(({ isOffering }) => isOffering);
    return { ...this.best, bought, lostToGridlock: this.lostToGridlock(candidates[0]) };
  }

  private lostToGridlock({ cost, restore }: Candidate): number {
    if (cost >= this.best.cost) return 0;
    restore();
    const isOutOfReach = [...gridlockedItems(this.packing.problem)].some(({ bin, home }) => bin !== home);
    return isOutOfReach ? this.best.cost - cost : 0;
  }

  private candidate(): Candidate {
    const { packing } = this;
    const cost = packing.violation > 0 && this.best ? Number.POSITIVE_INFINITY : packing.cost;
    return { cost, moves: packing.moves, restore: packing.snapshot() };
  }

  private phasesFromPresent(): SearchPhase[] {
    const { problem, cost } = this.packing;
    const penalties = problem.maxMoves < problem.items.length ? MOVE_PENALTIES : [0];
    const meanCost = cost / (problem.items.length || 1);
    return penalties.map((penalty) => ({
      budget: 1 / penalties.length,
      sparesMoves: true,
      movePenalty: penalty * meanCost,
    }));
  }

  /** The phases' budgets are shares of one that grows with the problem. */
  private repack(phases: readonly SearchPhase[]): Candidate {
    const { perItemOfSmall, perItem } = REPACKING_BUDGET;
    const { items, existing } = this.packing.problem;
    const size = items.length + existing.length;
    const whole = this.scale * (perItemOfSmall * Math.min(size, SMALL_PROBLEM) + perItem * size);
    for (const phase of phases) {
      this.repacker.search({ ...phase, budget: phase.budget * whole });
      if (phase.shuffles) matchHomes(this.packing);
    }
    return this.candidate();
  }

  private isPromising(): boolean {
    const { packing, best } = this;
    return (
      packing.violation === 0 &&
      (packing.cost < best.cost || (best.plan !== undefined && compareCandidates(packing, best) < 0))
    );
  }

  /** Keeps the plan of the packing if it is the best so far. */
  private keepIfBetter(plan: Plan): boolean {
    const { packing } = this;
    const result = { cost: packing.cost, moves: plan.moves.length };
    const isBetter = result.moves <= packing.problem.maxMoves && compareCandidates(result, this.best) < 0;
    if (isBetter) this.best = { ...result, plan, restore: packing.snapshot() };
    return isBetter;
  }

  /** Adds room to the packing until it passes, or is no longer worth it. */
  private mend(): void {
    for (let round = 0; round < MENDING_ROUNDS.inAll && this.isPromising(); round++) {
      const verdict = this.judge.judge();
      if (!verdict.shortage) {
        this.keepIfBetter(verdict.plan);
        return;
      }
      const hasMore = addRoom(this.packing, verdict.shortage, { keepsHomes: round >= MENDING_ROUNDS.buying });
      if (!hasMore) return;
    }
  }

  /** Tries to do without each node, or with a cheaper one. This finds savings that the packing's simpler rules hide. */
  private polish(): void {
    const { packing, options } = this;
    const { items, existing } = packing.problem;
    let trials = Math.floor(
      (this.scale * POLISHING_BUDGET[options.placedBy ?? "plan"]) / (items.length + existing.length + 1),
    );
    const tryChange = (change: () => void): boolean => {
      packing.commit();
      change();
      const verdict = this.isPromising() && trials-- > 0 ? this.judge.judge() : undefined;
      const isKept = verdict !== undefined && !verdict.shortage && this.keepIfBetter(verdict.plan);
      if (!isKept) packing.rollback();
      return isKept;
    };
    this.best.restore();
    for (let hasImproved = true; hasImproved && trials > 0; ) {
      hasImproved = false;
      for (const bin of packing.bins
        .filter(({ isRemovable }) => isRemovable)
        .sort((a, b) => valueForMoney(a) - valueForMoney(b))) {
        if (trials <= 0) break;
        const isCheaper = tryChange(() => packing.close(bin)) || tryChange(() => this.replace(bin));
        hasImproved ||= isCheaper;
      }
    }
  }

  private replace(bin: Bin): void {
    const { packing, repacker } = this;
    const load = [...bin.load];
    const items = packing.close(bin);
    const type = repacker.cheapestHolding(items, load, 1);
    const replacement = packing.open(type && type.cost < bin.type.cost ? new Bin(type) : bin);
    for (const item of items) packing.put(item, replacement);
  }
}
