// What a card is worth, by its kind and how much of it is free.
//
// Every sequence of tasks that fits a card has a weight: the product of its tasks' weights, shrunk by what it leaves
// unused. The worth is the logarithm of the sum of those, a soft maximum over the ways to fill the card. The tasks'
// weights are adjusted until the fleet's cards would take the tasks in the mix's proportions.
import { WHOLE_CARD } from "../../model/quantity.js";
import { levelsOf, rankAmong } from "../levels.js";
import { clamp, exp, log, sumOf } from "./math.js";
import type { Sketch } from "./sketch.js";

export interface CardWorth {
  /** By free share, in cards. */
  readonly worth: Float64Array;
  /** By free share: how much of it is likely to be taken, in thousandths. */
  readonly filled: Float64Array;
  /** By task type: the share that it takes of such a card, or 0 if it cannot; and how many would go to this kind. */
  readonly shares: readonly number[];
  readonly tasks: Float64Array;
}

/** Leaving this much of a card unused makes a sequence e times less likely. */
const SOFTNESS = 0.01;
const ROUNDS = 100;
const MOMENTUM = 0.9;
/** Holds back the weights of tasks that the fleet cannot take in proportion. */
const DECAY = 0.002;
/** No task is worth more than twice the share that it takes, which also keeps every sum finite. */
const MAX_BIAS = 2 / SOFTNESS;
/** More different shares than this are rounded to hundredths. */
const MAX_SHARES = 32;

function divisor(a: number, b: number): number {
  return b === 0 ? a : divisor(b, a % b);
}

/** The cards of one kind. Free shares are counted in the largest unit that all tasks' shares are multiples of. */
class Kind {
  readonly shares: number[];
  /** By task type: cards' worth of it that this kind takes, counting each of a task's cards. */
  readonly taken: Float64Array;
  private readonly cards: number;
  private readonly unit: number;
  /** The distinct shares in units, ascending, and the position among them of each task type's; -1 for none. */
  private readonly steps: Int32Array;
  private readonly stepOf: number[];
  private readonly stepWeights: Float64Array;
  private readonly unused: Float64Array;
  /** By free units: the sum of the weights of all sequences from there. */
  private readonly sums: Float64Array;

  constructor({ nodes, tasks }: Sketch, kind: number) {
    const types = nodes.filter((node) => node.kind === kind && node.cards > 0);
    this.cards = sumOf(types, ({ count, cards }) => count * cards);
    const size = sumOf(types, ({ count, cards, cardSize }) => count * cards * cardSize) / this.cards;
    const exact = tasks.map(({ cards, share, kinds, cardAmount }) => {
      const needed = Math.max(share, cardAmount && Math.max(1, Math.floor((WHOLE_CARD * cardAmount) / size)));
      return cards > 0 && this.cards > 0 && kinds.includes(kind) && needed <= WHOLE_CARD ? needed : 0;
    });
    const isVaried = new Set(exact).size > MAX_SHARES;
    this.shares = isVaried ? exact.map((share) => share && Math.max(10, share - (share % 10))) : exact;
    this.unit = this.shares.reduce(divisor, WHOLE_CARD);
    this.steps = Int32Array.from(levelsOf(this.shares.filter(Boolean)), (share) => share / this.unit);
    this.stepOf = this.shares.map((share) => rankAmong(this.steps, share / this.unit) - 1);
    this.stepWeights = new Float64Array(this.steps.length);
    this.taken = new Float64Array(tasks.length);
    this.sums = new Float64Array(WHOLE_CARD / this.unit + 1);
    this.unused = this.sums.map((_, free) => exp((-free * this.unit) / WHOLE_CARD / SOFTNESS));
  }

  /** Works out `taken` under these weights of the task types. */
  weigh(weights: Float64Array): void {
    const { steps, stepOf, stepWeights, sums } = this;
    stepWeights.fill(0);
    for (let task = 0; task < stepOf.length; task++) if (stepOf[task] >= 0) stepWeights[stepOf[task]] += weights[task];
    for (let free = 0; free < sums.length; free++) {
      let sum = this.unused[free];
      for (let step = 0; step < steps.length && steps[step] <= free; step++) {
        sum += stepWeights[step] * sums[free - steps[step]];
      }
      sums[free] = sum;
    }
    const reached = new Float64Array(sums.length);
    const uses = new Float64Array(steps.length);
    reached[sums.length - 1] = this.cards / sums[sums.length - 1];
    for (let free = sums.length - 1; free > 0; free--) {
      for (let step = 0; reached[free] > 0 && step < steps.length && steps[step] <= free; step++) {
        reached[free - steps[step]] += reached[free] * stepWeights[step];
        uses[step] += reached[free] * sums[free - steps[step]];
      }
    }
    for (let task = 0; task < stepOf.length; task++) {
      if (stepOf[task] >= 0) this.taken[task] = weights[task] * uses[stepOf[task]];
    }
  }

  result({ tasks }: Sketch): CardWorth {
    const { steps, stepWeights, sums, unit } = this;
    const filled = new Float64Array(sums.length);
    for (let free = 0; free < sums.length; free++) {
      for (let step = 0; step < steps.length && steps[step] <= free; step++) {
        const left = free - steps[step];
        filled[free] += ((stepWeights[step] * sums[left]) / sums[free]) * (steps[step] * unit + filled[left]);
      }
    }
    const byShare = (value: (units: number, rest: number) => number): Float64Array =>
      new Float64Array(WHOLE_CARD + 1).map((_, free) => value(Math.floor(free / unit), free % unit));
    return {
      worth: byShare((units, rest) => SOFTNESS * log(sums[units]) - rest / WHOLE_CARD),
      filled: byShare((units) => filled[units]),
      shares: this.shares,
      tasks: this.taken.map((taken, task) => taken && taken / tasks[task].cards),
    };
  }
}

/** By kind. */
export function fitCards(sketch: Sketch): CardWorth[] {
  const kinds = Array.from({ length: sketch.models.length + 1 }, (_, kind) => new Kind(sketch, kind));
  const shares = sketch.tasks.map((_, task) => Math.max(...kinds.map((kind) => kind.shares[task])));
  const wanted = sketch.tasks.map(({ count, cards }, task) => (shares[task] > 0 ? count * cards : 0));
  const total = sumOf(wanted, (count) => count) || 1;
  const load = sumOf(wanted, (count, task) => count * shares[task]);
  const bias = new Float64Array(wanted.length);
  const speed = new Float64Array(wanted.length);
  for (let round = 0; round < ROUNDS; round++) {
    const weights = bias.map((value, task) => (wanted[task] / total) * exp(value));
    for (const kind of kinds) kind.weigh(weights);
    const taken = wanted.map((_, task) => sumOf(kinds, (kind) => kind.taken[task]));
    const copies = sumOf(taken, (count, task) => count * shares[task]) / load;
    for (let task = 0; task < wanted.length; task++) {
      if (wanted[task] === 0) continue;
      const push = clamp(log(copies * wanted[task]) - log(taken[task]), -2, 2) - DECAY * bias[task];
      // Halving the speed after an overshoot keeps the momentum from ringing.
      speed[task] = MOMENTUM * (push * speed[task] < 0 ? speed[task] / 2 : speed[task]) + push / 2;
      bias[task] = clamp(bias[task] + speed[task], -MAX_BIAS, (MAX_BIAS * shares[task]) / WHOLE_CARD);
    }
  }
  return kinds.map((kind) => kind.result(sketch));
}
