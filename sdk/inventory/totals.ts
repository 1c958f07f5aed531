import { compareResources, type Demand, totalShare } from "../model/demand.js";
import { put } from "../model/dictionary.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { Shape } from "../model/shape.js";
import type { Binding } from "./binding.js";
import { shareHeld } from "./card-use.js";

const HALF = 2 ** 26;

/** A fleet's bytes pass 2^53, where a plain running sum would depend on the order of its changes. */
export class ExactSum {
  private high = 0;
  private low = 0;

  add(amount: number, sign: number): void {
    const high = Math.floor(amount / HALF);
    this.high += sign * high;
    this.low += sign * (amount - high * HALF);
  }

  get value(): number {
    return this.high * HALF + this.low;
  }
}

interface Total {
  readonly resource: string;
  /** This many real nodes list the resource. */
  listed: number;
  readonly size: ExactSum;
  readonly used: ExactSum;
}

/** These sums over the whole fleet follow every change. Offerings count for none of them. */
export class Totals {
  cards = 0;
  sharesTaken = 0;
  readonly nodesByTier: number[] = [];
  private readonly resources = new Map<string, Total>();
  private sortedNames: string[] = [];
  /** Most demands name the same resources in the same order, so the last total of each position is kept. */
  private readonly lastTotals: (Total | undefined)[] = [];

  countNode({ sizes, cards, tier }: Shape, sign: number): void {
    this.cards += sign * cards.length;
    this.nodesByTier[tier.index] = (this.nodesByTier[tier.index] ?? 0) + sign;
    for (const resource of Object.keys(sizes)) {
      const total = this.of(resource);
      total.listed += sign;
      total.size.add(sizes[resource], sign);
    }
  }

  countBinding(binding: Binding, shape: Shape, sign: number): void {
    const { demand, cards } = binding;
    const { amounts } = demand;
    for (let index = 0; index < amounts.length; index++) {
      const { resource, units, optional } = amounts[index];
      // A request may name any resource with 0, and a total for each such name would be kept for ever.
      if (units === 0 || (optional && !Object.hasOwn(shape.sizes, resource))) continue;
      (this.totalAt(index, resource) ?? this.of(resource)).used.add(units, sign);
    }
    for (const number of cards) this.sharesTaken += sign * shareHeld(shape.cards[number], binding);
  }

  isListed(resource: string): boolean {
    return (this.resources.get(resource)?.listed ?? 0) > 0;
  }

  size(resource: string): number {
    return this.resources.get(resource)?.size.value ?? 0;
  }

  used(resource: string): number {
    return this.resources.get(resource)?.used.value ?? 0;
  }

  /** Measures how large a demand is, as the sum of the fractions of the fleet that it takes. */
  bulkOf(demand: Demand): number {
    return demand.amounts.reduce(
      (sum, { resource, units }, index) => sum + units / (this.totalAt(index, resource)?.size.value || 2 ** 40),
      totalShare(demand) / (this.cards * WHOLE_CARD || 1),
    );
  }

  /** Returns the resources of which the fleet has any. */
  names(): string[] {
    if (this.sortedNames.length < this.resources.size)
      this.sortedNames = [...this.resources.keys()].sort(compareResources);
    return this.sortedNames.filter((resource) => this.size(resource) > 0);
  }

  utilization(): Record<string, number> {
    const shares: Record<string, number> = {};
    for (const resource of this.names()) put(shares, resource, Math.min(1, this.used(resource) / this.size(resource)));
    if (this.cards > 0) shares.gpu = Math.min(1, this.sharesTaken / (this.cards * WHOLE_CARD));
    return shares;
  }

  private totalAt(index: number, resource: string): Total | undefined {
    const { lastTotals } = this;
    if (lastTotals[index]?.resource !== resource) lastTotals[index] = this.resources.get(resource);
    return lastTotals[index];
  }

  private of(resource: string): Total {
    let total = this.resources.get(resource);
    if (!total) {
      total = { resource, listed: 0, size: new ExactSum(), used: new ExactSum() };
      this.resources.set(resource, total);
    }
    return total;
  }
}
