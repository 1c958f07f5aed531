// Under a spread with a `maxSkew` of 1, `binpack` takes the best node of each domain in turn, and taking a node only
// makes it better. So a round of copies that loads its nodes equally repeats itself until one of them is full.
import { selects } from "../../inventory/label-index.js";
import { adjustCount } from "../../model/dictionary.js";
import { spreadDomainCount } from "../../rules/spread.js";
import { copiesAt } from "../decision/copies.js";
import type { Request } from "../decision/request.js";
import { BulkCharger } from "./bulk-charger.js";

/** A round is the fewest copies after which the spread's skew can be as it was before. */
interface Round {
  readonly copies: number;
  /** This is absent where no copy counts the others, so that a round need not reach every domain. */
  readonly domains?: number;
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

function roundOf(request: Request): Round | undefined {
  const { definition, evaluation, tiers, part } = request;
  const { relations, replicas } = definition;
  if (relations?.spread.length !== 1 || relations.hasSoftTerms || relations.resilience.length > 0) return undefined;
  const [term] = relations.spread;
  const packs = tiers.every((tier) => evaluation.policyName(definition, tier) === "binpack");
  if (!packs || term.maxSkew > 1 || part.demand.aligned) return undefined;
  if (!term.workloads || !selects(term.workloads, definition)) return { copies: 1 };
  const domains = spreadDomainCount(request, term);
  // With too few domains the emptiest counts as empty for ever, so the skew only grows.
  if (domains < term.minDomains) return undefined;
  return { copies: domains / greatestCommonDivisor(domains, replicas), domains };
}

/** Watches copies being placed, and skips those whose nodes it can foresee. */
export class Rounds {
  private readonly request: Request;
  private readonly round: Round;
  private readonly charger: BulkCharger;
  /** This has the replicas that each slot has taken in the present round. */
  private readonly taken = new Map<number, number>();
  private copies = 0;

  /** No rule but a spread may tie the workload's replicas together. Returns nothing unless its rounds are sure to repeat. */
  static of(request: Request): Rounds | undefined {
    const round = roundOf(request);
    return round && new Rounds(request, round);
  }

  private constructor(request: Request, round: Round) {
    this.request = request;
    this.round = round;
    this.charger = new BulkCharger(request.inventory);
  }

  /** Notes the slots of one more copy. Returns how many further copies it has taken the capacity for. */
  follow(slots: readonly number[]): number {
    for (const slot of slots) adjustCount(this.taken, slot, 1);
    if (++this.copies < this.round.copies) return 0;
    const repeats = this.repeat();
    this.taken.clear();
    this.copies = 0;
    return repeats * this.round.copies;
  }

  private repeat(): number {
    const { taken, round } = this;
    const [each] = taken.values();
    if (taken.size !== (round.domains ?? taken.size)) return 0;
    const query = this.request.query();
    let repeats = Number.POSITIVE_INFINITY;
    for (const [slot, replicas] of taken) {
      if (replicas !== each) return 0;
      repeats = Math.min(repeats, Math.floor(copiesAt(query, slot) / each));
    }
    // Nodes that do not list an optional resource never fill. The limit on tasks ends that count.
    if (repeats === 0 || repeats === Number.POSITIVE_INFINITY) return 0;
    for (const slot of taken.keys()) this.charger.charge(query, slot, repeats * each);
    return repeats;
  }
}
