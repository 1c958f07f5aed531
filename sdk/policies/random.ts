// Rendezvous hashing: `random` takes the node with the highest hash of seed, workload, replica and node id. The choice is
// uniform, and does not depend on the order of the nodes or on earlier draws.
import { KERNEL_POLICY, RANDOM } from "../engine/layout.js";
import { type ParameterRecord, parameterRecord } from "../engine/parameters.js";
import type { Query } from "../engine/query.js";
import type { Scorer } from "../engine/scorer.js";
import type { Columns } from "../inventory/columns.js";
import { combine, hashSeed, hashText, scramble } from "../model/hash.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { Policy, PolicyContext } from "./policy.js";

class RandomScorer implements Scorer {
  readonly key = "random";
  readonly kernelPolicy = KERNEL_POLICY.random;
  readonly prefersCardless = false;
  readonly salt: number;

  constructor(salt: number) {
    this.salt = salt;
  }

  parameters({ idHashes }: Columns): ParameterRecord[] {
    return [parameterRecord(RANDOM, { idHashes })];
  }

  /** The cost uses the top 24 bits of the draw, which a 32-bit float holds exactly. */
  cost(query: Query, slot: number): number {
    return 0 - (this.draw(query, slot) >>> 8) / 2 ** 24;
  }

  terms(query: Query, slot: number): Record<string, number> {
    return { random: 0 - this.cost(query, slot) };
  }

  /** Whole cards all cost the same. For a share, cards are drawn one by one, and those that were drawn cost less. */
  cardCosts(query: Query, slot: number, fitting: readonly number[]): number[] {
    const costs = fitting.map(() => 1);
    if (!query.cards || query.cards.share === WHOLE_CARD) return costs;
    const draw = this.draw(query, slot);
    const undrawn = [...fitting.keys()];
    for (let round = 0; round < query.cards.count; round++) {
      const [position] = undrawn.splice((combine(draw, round) >>> 0) % undrawn.length, 1);
      costs[position] = 0;
    }
    return costs;
  }

  private draw({ columns }: Query, slot: number): number {
    return scramble(columns.idHashAt(slot) ^ this.salt);
  }
}

export function random({ seed }: PolicyContext): Policy {
  const start = hashSeed(seed);
  return ({ id }, replica) => new RandomScorer(combine(combine(start, hashText(id)), replica));
}
