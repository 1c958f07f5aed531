// The value of a card, by its model class and its free share: soft dynamic programming over the ways to fill it.
//
// Every sequence of tasks that fits a card has a weight: the product of its tasks' weights, times a penalty for what it
// leaves unused. A card's value is the logarithm of the sum of these, which is a soft maximum over the sequences.
// A forward pass gives how many tasks of each type the cards would take, as in the forward-backward algorithm. Gradient
// steps with momentum then balance the tasks' weights, until the fleet would take them in the mix's proportions.
import { WHOLE_CARD } from "../../model/quantity.js";
import { levelsOf, rankAmong } from "../levels.js";
import { clamp, exp, log, sumOf } from "./math.js";
import type { FleetSummary } from "./summary.js";

export interface CardValue {
  /** For each free share, this is the card's value, measured in cards. */
  readonly values: Float64Array;
  /** For each free share, tasks are expected to fill this many thousandths of the card. */
  readonly filled: Float64Array;
  /** Each task type takes this share of such a card, or 0 if it cannot use one. */
  readonly shares: readonly number[];
  /** This many tasks of each type are expected to go to cards of this class. */
  readonly tasks: Float64Array;
}

/** Leaving this fraction of a card unused divides a sequence's weight by e. */
const SOFTNESS = 0.01;
const ROUNDS = 100;
const MOMENTUM = 0.9;
/** This weight decay holds back the task types that the fleet cannot take in proportion. */
const DECAY = 0.002;
/** A bias is the logarithm of a weight's adjustment. No task gains more than twice its share, so every sum is finite. */
const MAX_BIAS = 2 / SOFTNESS;
/** If the tasks want more different shares than this, the shares are rounded to hundredths. */
const MAX_SHARES = 32;

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/** The sums for the cards of one model class. Shares are counted in units of their greatest common divisor. */
class CardSums {
  readonly shares: number[];
  /** These cards are expected to take this many shares for each task type. A task of two cards counts twice. */
  readonly taken: Float64Array;
  private readonly cards: number;
  private readonly unit: number;
  /** The steps are the distinct shares, in units and ascending. */
  private readonly steps: Int32Array;
  /** Each task type's share has this position in `steps`, or -1 if the type cannot use these cards. */
  private readonly stepOf: number[];
  private readonly stepWeights: Float64Array;
  /** For each number of free units, this is the weight of adding no more tasks. */
  private readonly unused: Float64Array;
  /** For each number of free units, this is the total weight of all the sequences that start there. */
  private readonly sums: Float64Array;

  constructor({ nodes, tasks }: FleetSummary, modelClass: number) {
    const types = nodes.filter((node) => node.modelClass === modelClass && node.cards > 0);
    this.cards = sumOf(types, ({ count, cards }) => count * cards);
    const size = sumOf(types, ({ count, cards, cardSize }) => count * cards * cardSize) / this.cards;
    const exact = tasks.map(({ cards, share, modelClasses, cardAmount }) => {
      // An amount of the per-card resource counts as the same fraction of an average card.
      const shareOfResource = cardAmount > 0 ? Math.max(1, Math.floor((WHOLE_CARD * cardAmount) / size)) : 0;
      const needed = Math.max(share, shareOfResource);
      return cards > 0 && this.cards > 0 && modelClasses.includes(modelClass) && needed <= WHOLE_CARD ? needed : 0;
    });
    const isVaried = new Set(exact).size > MAX_SHARES;
    this.shares = isVaried ? exact.map((share) => share && Math.max(10, share - (share % 10))) : exact;
    this.unit = this.shares.reduce(greatestCommonDivisor, WHOLE_CARD);
    this.steps = Int32Array.from(levelsOf(this.shares.filter(Boolean)), (share) => share / this.unit);
    this.stepOf = this.shares.map((share) => rankAmong(this.steps, share / this.unit) - 1);
    this.stepWeights = new Float64Array(this.steps.length);
    this.taken = new Float64Array(tasks.length);
    this.sums = new Float64Array(WHOLE_CARD / this.unit + 1);
    this.unused = this.sums.map((_, free) => exp((-free * this.unit) / WHOLE_CARD / SOFTNESS));
  }

  /** Works out `taken` under these weights of the task types. */
  weigh(weights: Float64Array): void {
    const { stepOf, stepWeights } = this;
    stepWeights.fill(0);
    for (let task = 0; task < stepOf.length; task++) if (stepOf[task] >= 0) stepWeights[stepOf[task]] += weights[task];
    this.sumBackward();
    const uses = this.flowForward();
    for (let task = 0; task < stepOf.length; task++) {
      if (stepOf[task] >= 0) this.taken[task] = weights[task] * uses[stepOf[task]];
    }
  }

  private sumBackward(): void {
    const { steps, stepWeights, sums } = this;
    for (let free = 0; free < sums.length; free++) {
      let sum = this.unused[free];
      for (let step = 0; step < steps.length && steps[step] <= free; step++) {
        sum += stepWeights[step] * sums[free - steps[step]];
      }
      sums[free] = sum;
    }
  }

  /** Starts from empty cards. Returns how often each step is expected to be taken, for each unit of its weight. */
  private flowForward(): Float64Array {
    const { steps, stepWeights, sums } = this;
    const reached = new Float64Array(sums.length);
    const uses = new Float64Array(steps.length);
    reached[sums.length - 1] = this.cards / sums[sums.length - 1];
    for (let free = sums.length - 1; free > 0; free--) {
      for (let step = 0; reached[free] > 0 && step < steps.length && steps[step] <= free; step++) {
        reached[free - steps[step]] += reached[free] * stepWeights[step];
        uses[step] += reached[free] * sums[free - steps[step]];
      }
    }
    return uses;
  }

  result({ tasks }: FleetSummary): CardValue {
    const { steps, stepWeights, sums, unit } = this;
    const filled = new Float64Array(sums.length);
    for (let free = 0; free < sums.length; free++) {
      for (let step = 0; step < steps.length && steps[step] <= free; step++) {
        const left = free - steps[step];
        filled[free] += ((stepWeights[step] * sums[left]) / sums[free]) * (steps[step] * unit + filled[left]);
      }
    }
    const byShare = (entryAt: (units: number, rest: number) => number): Float64Array =>
      new Float64Array(WHOLE_CARD + 1).map((_, free) => entryAt(Math.floor(free / unit), free % unit));
    return {
      values: byShare((units, rest) => SOFTNESS * log(sums[units]) - rest / WHOLE_CARD),
      filled: byShare((units) => filled[units]),
      shares: this.shares,
      tasks: this.taken.map((taken, task) => (taken > 0 ? taken / tasks[task].cards : 0)),
    };
  }
}

/** Returns the values of each model class. */
export function fitCards(summary: FleetSummary): CardValue[] {
  const allSums = Array.from(
    { length: summary.models.length + 1 },
    (_, modelClass) => new CardSums(summary, modelClass),
  );
  const shares = summary.tasks.map((_, task) => Math.max(...allSums.map((sums) => sums.shares[task])));
  const wanted = summary.tasks.map(({ count, cards }, task) => (shares[task] > 0 ? count * cards : 0));
  const total = sumOf(wanted, (count) => count) || 1;
  const load = sumOf(wanted, (count, task) => count * shares[task]);
  const bias = new Float64Array(wanted.length);
  const speed = new Float64Array(wanted.length);
  for (let round = 0; round < ROUNDS; round++) {
    const weights = bias.map((logFactor, task) => (wanted[task] / total) * exp(logFactor));
    for (const sums of allSums) sums.weigh(weights);
    const taken = wanted.map((_, task) => sumOf(allSums, (sums) => sums.taken[task]));
    // The fleet holds this many copies of the mix, so each type should be taken that many times its count.
    const copies = sumOf(taken, (count, task) => count * shares[task]) / load;
    for (let task = 0; task < wanted.length; task++) {
      if (wanted[task] === 0) continue;
      const gradient = clamp(log(copies * wanted[task]) - log(taken[task]), -2, 2) - DECAY * bias[task];
      // Halving the speed after an overshoot keeps the momentum from ringing.
      speed[task] = MOMENTUM * (gradient * speed[task] < 0 ? speed[task] / 2 : speed[task]) + gradient / 2;
      bias[task] = clamp(bias[task] + speed[task], -MAX_BIAS, (MAX_BIAS * shares[task]) / WHOLE_CARD);
    }
  }
  return allSums.map((sums) => sums.result(summary));
}
