// Sums, for each domain of some nested levels, what the nodes of a mask supply. The sums are kept from one gang to the
// next, so a gang like a recent one counts only the nodes that have changed since.
import { ChangeCursor } from "../../inventory/change-log.js";
import type { Inventory } from "../../inventory/inventory.js";
import { forEachSlot, has, type Mask, subtract, unite } from "../../inventory/mask.js";
import type { RuleContext } from "../../rules/rule.js";

/** A request that takes nothing fits endlessly often, and a tier may have no limit. This keeps the sums exact. */
export const MAX_SUPPLY = 2 ** 24;

/** A fleet keeps this many trees of sums. */
const MAX_TREES = 8;

export interface Measure {
  /** Measures with the same key give an unchanged node the same whole number. Without a key, every node is measured. */
  readonly key?: string | undefined;
  supplyAt(slot: number): number;
}

/** A domain is one value of a level's label, within one parent. A node that lacks the label is a domain of its own. */
export class SummedDomain {
  readonly value: string | undefined;
  readonly parent: SummedDomain | undefined;
  readonly children: SummedDomain[] = [];
  /** These are here by value, or by slot if the node lacks the label. */
  byValue: Map<string | number, SummedDomain> | undefined;
  /** These nodes of a leaf have been counted at some time. */
  readonly slots: number[] = [];
  supply = 0;
  /** This is its first node in the mask, if that is known. */
  first: number | undefined;
  /** `sufficient` has set the bits of its nodes. */
  isMarked = false;

  constructor(value?: string, parent?: SummedDomain) {
    this.value = value;
    this.parent = parent;
  }
}

export class Supplies {
  readonly root = new SummedDomain();
  readonly leaves: SummedDomain[] = [];
  private readonly inventory: Inventory;
  private readonly levels: readonly string[];
  private readonly leafBySlot: (SummedDomain | undefined)[];
  private readonly bySlot: Float64Array;
  private readonly marked: Mask;
  private readonly mask: Mask;
  private key: string | undefined;
  private readonly cursor = new ChangeCursor();

  private constructor(inventory: Inventory, levels: readonly string[]) {
    this.inventory = inventory;
    this.levels = levels;
    this.leafBySlot = new Array(inventory.nodes.length);
    this.bySlot = new Float64Array(inventory.nodes.length);
    this.marked = inventory.emptyMask();
    this.mask = inventory.emptyMask();
  }

  /** The levels come narrowest first. The sums are valid until the next call. */
  static of({ inventory, cache }: RuleContext, levels: readonly string[], mask: Mask, measure: Measure): Supplies {
    const trees = cache.recall<Supplies[]>("supplies") ?? cache.keep<Supplies[]>("supplies", []);
    const hasLevels = (tree: Supplies): boolean =>
      tree.levels.length === levels.length && tree.levels.every((level, index) => level === levels[index]);
    const position = trees.findIndex((tree) => tree.key === measure.key && hasLevels(tree));
    // The oldest tree makes way, and its domains serve again if they can.
    const [known] = position >= 0 || trees.length === MAX_TREES ? trees.splice(Math.max(0, position), 1) : [];
    const tree = known && hasLevels(known) ? known : new Supplies(inventory, levels);
    trees.push(tree);
    tree.catchUp(mask, measure);
    return tree;
  }

  leafOf(slot: number): SummedDomain {
    const known = this.leafBySlot[slot];
    if (known) return known;
    let domain = this.root;
    for (let level = this.levels.length - 1; level >= 0; level--) {
      const value = this.inventory.nodes.label(slot, this.levels[level]);
      domain.byValue ??= new Map();
      let child = domain.byValue.get(value ?? slot);
      if (!child) {
        child = new SummedDomain(value, domain);
        domain.byValue.set(value ?? slot, child);
        domain.children.push(child);
      }
      domain = child;
    }
    if (domain.slots.push(slot) === 1) this.leaves.push(domain);
    // The slot of a node that a trial has provisioned may hold another in the next trial.
    if (slot < this.bySlot.length) this.leafBySlot[slot] = domain;
    return domain;
  }

  /** Returns the domain's first node in the mask, or Infinity. Ties between domains go to the one listed first. */
  firstIn(domain: SummedDomain): number {
    if (domain.first !== undefined) return domain.first;
    let first = Number.POSITIVE_INFINITY;
    for (const slot of domain.slots) if (slot < first && has(this.mask, slot)) first = slot;
    for (const child of domain.children) first = Math.min(first, this.firstIn(child));
    domain.first = first;
    return first;
  }

  /** Returns the leaf that `fewestDomains` would choose, if one alone supplies the need. */
  tightest(need: number, domain = this.root): SummedDomain | undefined {
    let best: SummedDomain | undefined;
    let via = domain;
    for (const child of domain.children) {
      if (child.supply < need) continue;
      const leaf = child.byValue ? this.tightest(need, child) : child;
      if (!leaf) continue;
      if (best) {
        const order = leaf.supply - best.supply || via.supply - child.supply;
        if (order > 0 || (order === 0 && this.firstIn(child) > this.firstIn(via))) continue;
      }
      best = leaf;
      via = child;
    }
    return best;
  }

  /** Returns the nodes of the labelled domains that supply the need, in a tree of one level. Do not write to the mask. */
  sufficient(need: number): Mask {
    const domains = this.inventory.index.byLabel(this.levels[0]);
    for (const leaf of this.leaves) {
      const suffices = leaf.supply >= need;
      if (suffices === leaf.isMarked || leaf.value === undefined) continue;
      leaf.isMarked = suffices;
      domains.markDomain(domains.domainAt(leaf.slots[0]), this.marked, leaf.isMarked);
    }
    return this.marked;
  }

  private catchUp(mask: Mask, { key, supplyAt }: Measure): void {
    const changed = this.cursor.advance(this.inventory.columns.changes);
    const count = (slot: number): void => {
      const supply = has(mask, slot) ? supplyAt(slot) : 0;
      const change = supply - this.bySlot[slot];
      const hasMoved = has(mask, slot) !== has(this.mask, slot);
      this.bySlot[slot] = supply;
      for (let domain: SummedDomain | undefined = this.leafOf(slot); domain; domain = domain.parent) {
        domain.supply += change;
        if (hasMoved) domain.first = undefined;
      }
    };
    if (changed && key !== undefined && key === this.key) {
      changed.forEach(count);
      forEachSlot(unite(subtract(mask.slice(), this.mask), subtract(this.mask.slice(), mask)), count);
    } else {
      this.bySlot.fill(0);
      clear(this.root);
      forEachSlot(mask, count);
    }
    this.mask.set(mask);
    this.key = key;
  }
}

function clear(domain: SummedDomain): void {
  domain.supply = 0;
  domain.first = undefined;
  domain.children.forEach(clear);
}
