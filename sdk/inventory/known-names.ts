import { acceptsModel } from "../model/card-model.js";
import { hasUnlistedDomains } from "../model/numa.js";
import { WHOLE_CARD } from "../model/quantity.js";
import type { Shape } from "../model/shape.js";

/** These are all the names that a node or offering has ever had. A request for any other needs no column of its own. */
export class KnownNames {
  readonly resources = new Set<string>();
  readonly cardResources = new Set<string>();
  /** These are the resources that a NUMA domain lists. A domain may list none. */
  readonly numaResources = new Set<string>();
  hasNumaDomains = false;
  /** Some node's cards name several NUMA domains, although it lists none. No column depends on this. */
  hasUnlistedDomains = false;
  /** Models are numbered from 1. A card with no model has 0. */
  readonly models = new Map<string, number>();
  /** These are the keys that `cardLabel` may find a value for, other than the cards' resources. */
  readonly cardLabels = new Set<string>(["id", "model"]);
  readonly migProfiles = new Set<string>();
  hasSharedCards = false;
  private readonly known = new WeakSet<Shape>();

  /** Adds the shape's names, and returns true if any was new. */
  learn(shape: Shape): boolean {
    if (this.known.has(shape)) return false;
    this.known.add(shape);
    const before = this.size;
    for (const resource of Object.keys(shape.sizes)) this.resources.add(resource);
    for (const resource of Object.keys(shape.numa.at(0) ?? {})) this.numaResources.add(resource);
    this.hasNumaDomains ||= shape.numa.length > 0;
    this.hasUnlistedDomains ||= hasUnlistedDomains(shape);
    for (const card of shape.cards) {
      for (const resource of Object.keys(card.sizes)) this.cardResources.add(resource);
      if (card.model !== undefined && !this.models.has(card.model)) this.models.set(card.model, this.models.size + 1);
      for (const key of Object.keys(card.labels)) this.cardLabels.add(key);
      for (const profile of card.mig?.profiles ?? []) this.migProfiles.add(profile);
      this.hasSharedCards ||= card.slice < WHOLE_CARD;
    }
    return this.size > before;
  }

  /** Returns the models that any of these names matches. */
  modelsNamed(names: readonly string[]): string[] {
    return [...this.models.keys()].filter((model) => acceptsModel(names, model));
  }

  private get size(): number {
    const numa = this.numaResources.size + Number(this.hasNumaDomains);
    const cards = this.cardResources.size + this.models.size + this.cardLabels.size + this.migProfiles.size;
    return numa + cards + Number(this.hasSharedCards) + this.resources.size;
  }
}
