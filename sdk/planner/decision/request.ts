import { allocateCards } from "../../engine/card-allocator.js";
import { rankDomains } from "../../engine/numa-allocator.js";
import { numaAt } from "../../engine/numa-fit.js";
import type { Query } from "../../engine/query.js";
import { type Assignment, inNumaDomain, NO_DEVICES } from "../../inventory/assignment.js";
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, intersect, type Mask, setBit, subtract } from "../../inventory/mask.js";
import { keyJoiner } from "../../model/bounded-cache.js";
import type { TierEntry } from "../../model/catalog.js";
import type { Constraints, RelationTerm } from "../../model/constraints.js";
import type { Definition, Part } from "../../model/definition.js";
import { demandOn } from "../../model/demand.js";
import { volumesOf } from "../../model/volumes.js";
import { facesAdmission } from "../../rules/admission.js";
import { RELATION_RULES } from "../../rules/index.js";
import type { Confinement, RuleContext } from "../../rules/rule.js";
import { type Extension, keepUnchanged, type RuleCache } from "../../rules/rule-cache.js";
import { inTiers } from "../../rules/traits.js";
import type { EvaluationContext } from "../evaluation-context.js";
import { searchCards } from "./card-search.js";
import { chargeOfferings, keepBesideDaemons } from "./daemon-overhead.js";
import type { RankOptions } from "./ranking.js";
import { Strata, suitableNodes } from "./strata.js";

/** How a search narrows or steers one request, beyond what its workload says. */
export interface Scope {
  readonly confinements?: readonly Confinement[];
  /** This clears the slots that the search must skip. No reason is reported for them. */
  readonly restrict?: (candidates: Mask) => void;
  /** If this is false, the request may use only the nodes that exist. */
  readonly provision?: boolean;
  /** If this is true, a new node is of the type that holds most copies of the request, and not of the cheapest. */
  readonly prefersLargeNodes?: boolean;
}

const NONE: readonly never[] = [];
export const ANYWHERE: Scope = {};

const strataKey = keyJoiner();
const suitableKey = keyJoiner();

const extendStrata: Extension<Strata[]> = (byTier, slot, twin) => byTier.every((strata) => strata.extend(slot, twin));

/** A request asks for a node for one part of one replica. It is valid only until the fleet changes. */
export class Request implements RuleContext {
  readonly evaluation: EvaluationContext;
  readonly inventory: Inventory;
  readonly cache: RuleCache;
  readonly definition: Definition;
  readonly constraints: Constraints;
  readonly replica: number;
  readonly part: Part;
  readonly scope: Scope;
  readonly tiers: readonly TierEntry[];
  readonly excluded: readonly string[];
  readonly confinements: readonly Confinement[];
  readonly repelledBy: readonly RelationTerm[];
  /** This is set when the search for cards gave up on a node, which may therefore fit after all. */
  gaveUp = false;
  private knownAllowed: Mask | undefined;

  constructor(
    evaluation: EvaluationContext,
    definition: Definition,
    replica: number,
    part: Part,
    scope: Scope = ANYWHERE,
  ) {
    const { inventory, cache } = evaluation.solver;
    if (inventory.offerings.length > 0) chargeOfferings(evaluation);
    this.evaluation = evaluation;
    this.inventory = inventory;
    this.cache = cache;
    this.definition = definition;
    this.constraints = definition.constraints.of(replica);
    this.replica = replica;
    this.part = inventory.resolvePart(part);
    this.scope = scope;
    this.tiers = evaluation.tiersOf(definition);
    this.excluded = evaluation.excluded;
    this.confinements = scope.confinements ?? NONE;
    this.repelledBy = inventory.running.byApart.isEmpty ? NONE : inventory.running.byApart.against(definition);
  }

  /** Returns the same request for the fleet as it is now. */
  renewed(): Request {
    return new Request(this.evaluation, this.definition, this.replica, this.part, this.scope);
  }

  /** Whether a relation or admission applies, so that a node's verdict may depend on what runs elsewhere. */
  get isRelated(): boolean {
    return this.definition.relations !== undefined || this.repelledBy.length > 0 || facesAdmission(this);
  }

  /** Whether node rules and the kernel decide alone, so that the engine's cached searches serve the request. */
  get isPlain(): boolean {
    return !this.isRelated && this.confinements.length === 0 && !this.scope.restrict && !this.sharesCards;
  }

  /** Whether the replica has volumes in places of its own, so that the workload's other replicas may fare differently. */
  get isSingular(): boolean {
    const { definition, replica, inventory } = this;
    const volumes = definition.constraints.variesByReplica ? volumesOf(definition.spec.volumes) : undefined;
    if (!volumes) return false;
    const hasHome = (_: unknown, position: number): boolean =>
      inventory.volumeHomes.domainOf(definition, replica, position) !== undefined;
    return volumes.mountsOf(replica) !== volumes.usual || volumes.usual.some(hasHome);
  }

  /** Whether the tier could add a node for the request. */
  mayProvision(tier: TierEntry): boolean {
    return this.evaluation.provisions && this.scope.provision !== false && this.inventory.nodeAllowance(tier) > 0;
  }

  /** Plain requests with the same key fit the same nodes. */
  get key(): string {
    const tiers = this.tiers === this.inventory.catalog.tiers ? "all" : this.tiers.map(({ index }) => index);
    return `${this.suitabilityKey}\0${this.part.demand.key}\0${tiers}`;
  }

  /** Whether the kernel cannot check its cards: several of its tasks want some, or it takes one on some nodes only. */
  get sharesCards(): boolean {
    const { demand } = this.part;
    return demand.cards.length > 1 || (demand.onCards !== undefined && this.inventory.hasCards);
  }

  /** Requests with the same key get the same verdicts and ranks from the node rules. */
  get suitabilityKey(): string {
    return this.constraints.key + this.part.equipmentKey + this.evaluation.key;
  }

  query(tier: TierEntry | undefined = this.tiers.at(0)): Query {
    return this.evaluation.solver.engine.query(
      this.part.demand,
      this.evaluation.scorer(this.definition, this.replica, tier),
    );
  }

  rankOptions({ scorer, cards }: Query): RankOptions {
    return {
      preferHotSpares: this.evaluation.options.preferHotSpares ?? false,
      preferCardless: scorer.prefersCardless && !cards,
    };
  }

  strata(tier: TierEntry, query: Query): Strata {
    const cardless = query.scorer.prefersCardless && !query.cards;
    const key = strataKey(this.suitabilityKey, cardless ? "/cardless" : "/any");
    const byTier = this.cache.recall(key, extendStrata) ?? this.cache.keep<Strata[]>(key, []);
    byTier[tier.index] ??= new Strata(key, tier, this.rankOptions(query));
    return byTier[tier.index];
  }

  /** These nodes and offerings pass the node rules. The caller must not write to the mask. */
  get suitable(): Mask {
    const key = suitableKey(this.suitabilityKey, "/suitable");
    return this.cache.recall<Mask>(key) ?? this.cache.keep(key, this.cache.charge(suitableNodes(this)));
  }

  /** These offerings of the tier pass the node rules. The caller must not write to the mask. */
  suitableOfferings(tier: TierEntry): Mask {
    const { inventory, cache } = this;
    const key = `${this.suitabilityKey}/offerings ${tier.index}`;
    const known = cache.recall<Mask>(key, keepUnchanged);
    if (known) return known;
    const offerings = subtract(inTiers(inventory, [tier]), inventory.index.real);
    return cache.keep(key, cache.charge(intersect(offerings, this.suitable)));
  }

  /** These nodes and offerings pass every rule, whatever their tier or free capacity. The caller must not write to it. */
  get allowed(): Mask {
    if (this.knownAllowed) return this.knownAllowed;
    this.knownAllowed = this.narrow(this.suitable.slice());
    return this.knownAllowed;
  }

  /** Narrows a mask of suitable nodes to those that are `allowed`, and returns it. */
  narrow(mask: Mask): Mask {
    for (const rule of RELATION_RULES) rule.narrow(this, mask);
    if (this.inventory.offerings.length > 0) {
      if (this.inventory.poolUsage.hasLimits) for (const slot of this.overLimits) setBit(mask, slot, false);
      keepBesideDaemons(this, mask);
    }
    this.scope.restrict?.(mask);
    return mask;
  }

  /** Their pools' limits leave no room for these offerings. */
  private get overLimits(): readonly number[] {
    const { offerings, poolUsage } = this.inventory;
    const isOver = (slot: number): boolean => poolUsage.allowance(offerings[slot].shape) === 0;
    return this.cache.recall<number[]>("limits") ?? this.cache.keep("limits", [...offerings.keys()].filter(isOver));
  }

  /** Clears from the mask the nodes that lack free capacity, and returns it. */
  keepFitting(mask: Mask): Mask {
    this.evaluation.solver.engine.filter(this.query(), mask);
    if (this.sharesCards) forEachSlot(mask, (slot) => setBit(mask, slot, this.devicesAt(slot) !== undefined));
    return mask;
  }

  /** Returns each task's devices on a node that the kernel passed, or undefined if the tasks do not fit together. */
  devicesAt(slot: number): Assignment[] | undefined {
    const { inventory, definition, part } = this;
    const shape = inventory.nodes.shape(slot);
    const { cards, aligned } = demandOn(part.demand, shape);
    if (cards.length === 0 && !aligned) return part.tasks.map(() => NO_DEVICES);
    if (this.sharesCards) {
      const { found, gaveUp } = searchCards(inventory, definition, part, slot, 1, this.domainsAt(slot));
      this.gaveUp ||= gaveUp;
      return found.at(0);
    }
    const query = this.query(shape.tier);
    const domain = aligned && this.domainsAt(slot, query)?.[0];
    const devices = allocateCards(query, slot, domain === undefined ? query.cards : query.numa?.cardsIn(domain));
    return part.tasks.map((task) =>
      inNumaDomain(demandOn(definition.tasks[task].demand, shape).cards.length > 0 ? devices : NO_DEVICES, domain),
    );
  }

  /** Returns the node's NUMA domains that the request may take, best first, or undefined if it need not choose one. */
  domainsAt(slot: number, query = this.query(this.inventory.nodes.shape(slot).tier)): number[] | undefined {
    const numa = numaAt(query, slot);
    const ranked = numa && rankDomains(numa, slot, query.scorer);
    const asked = this.definition.spec.numa;
    if (asked === "single" || asked?.pick !== "lowest") return ranked;
    // The others are no alternatives, unless the lowest may yet fail for cards that the kernel has not checked.
    return ranked?.sort((a, b) => a - b).slice(0, this.sharesCards ? undefined : 1);
  }
}
