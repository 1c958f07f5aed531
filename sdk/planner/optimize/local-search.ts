// Ruin and recreate: empty a few bins, pack their items again in a random way, and keep the result if it is no worse.
import {
  addTo,
  type Bin,
  COST_TOLERANCE,
  copyBin,
  emptyBin,
  holds,
  isNew,
  type Kind,
  nodeAllowanceBeside,
  type Packing,
  type Problem,
  takes,
} from "./packing.js";

/** How full, from 0 to 1: the mean over the axes that the vessel has. */
function fill({ vessel: { capacity }, load }: Bin, extra?: Kind): number {
  let [sum, axes] = [0, 0];
  for (let axis = 0; axis < load.length; axis++) {
    if (capacity[axis] === 0) continue;
    sum += (load[axis] + (extra?.size[axis] ?? 0)) / capacity[axis];
    axes++;
  }
  return axes && sum / axes;
}

/** Negative if the first leaves out less: of the required items, then from the highest priority down. */
function compareLeftOut(a: readonly Kind[], b: readonly Kind[]): number {
  if (a.length + b.length === 0) return 0;
  const rank = ({ required, priority }: Kind): number => (required ? Number.MAX_VALUE : priority);
  const [first, second] = [a, b].map((kinds) => kinds.map(rank).sort((x, y) => y - x));
  const differs = first.findIndex((value, index) => value !== second[index]);
  if (differs < 0) return first.length - second.length;
  return differs >= second.length || first[differs] > second[differs] ? 1 : -1;
}

/**
 * Negative if the first is better: by what is left out, then cost, then nodes. Among equals, the one that has packed
 * more and whose bins are less even is nearer to freeing one.
 */
export function comparePackings(a: Packing, b: Packing): number {
  const leftOut = compareLeftOut(a.leftOut, b.leftOut);
  if (leftOut !== 0) return leftOut;
  const difference = (measure: (bin: Bin) => number): number =>
    a.bins.reduce((sum, bin) => sum + measure(bin), 0) - b.bins.reduce((sum, bin) => sum + measure(bin), 0);
  const cost = difference(({ vessel }) => vessel.cost);
  if (Math.abs(cost) > COST_TOLERANCE) return cost;
  const unevenness = -difference((bin) => fill(bin) * fill(bin));
  if (a.leftOut.length > 0) return unevenness;
  return difference(({ vessel, kinds }) => Number(!vessel.occupied && kinds.length > 0)) || unevenness;
}

const MAX_RUINED = 4;
/** Bins that keep their items but may take more, and left-out items that get another chance, in one step. */
const ONLOOKERS = 6;
const MAX_REVIVED = 3;

class Search {
  readonly bins: Bin[];
  readonly leftOut: Kind[];
  private readonly problem: Problem;
  private readonly random: () => number;
  private nodeAllowance: number[];

  constructor(problem: Problem, { bins, leftOut }: Packing, random: () => number) {
    this.problem = problem;
    this.random = random;
    this.bins = [...bins];
    this.leftOut = [...leftOut];
    this.nodeAllowance = nodeAllowanceBeside(problem, bins);
  }

  /** Returns how much work it was. */
  step(): number {
    const ruined = this.draw(this.bins, 1 + this.below(MAX_RUINED));
    const before = {
      bins: [...ruined, ...this.draw(this.bins, ONLOOKERS)],
      leftOut: this.draw(this.leftOut, 1 + this.below(MAX_REVIVED)),
    };
    const nodeAllowance = [...this.nodeAllowance];
    const loose = [...before.leftOut];
    const bins = before.bins.slice(ruined.length).map(copyBin);
    for (const bin of ruined) {
      const kept = emptyBin(bin.vessel);
      // Keeping some of a bin, and its type, makes for small changes; emptying it, for large ones.
      const keeps = this.random() < 0.5 ? 0 : this.random();
      for (const kind of bin.kinds) {
        if (kind.locked || this.random() < keeps) addTo(kept, kind);
        else loose.push(kind);
      }
      if (isNew(kept) && kept.kinds.length === 0) nodeAllowance[bin.vessel.tier]++;
      else bins.push(kept);
    }
    const leftOut = this.shuffled(loose).filter((kind) => !this.insert(kind, bins, nodeAllowance));
    for (const bin of bins) if (isNew(bin)) this.downsize(bin, nodeAllowance);
    const improves = comparePackings({ bins, leftOut }, before) <= 0;
    for (const bin of improves ? bins : before.bins) this.bins.push(bin);
    for (const kind of improves ? leftOut : before.leftOut) this.leftOut.push(kind);
    if (improves) this.nodeAllowance = nodeAllowance;
    return 8 + loose.length;
  }

  private below(count: number): number {
    return Math.floor(this.random() * count);
  }

  /** Removes up to `count` at random. */
  private draw<T>(pool: T[], count: number): T[] {
    const drawn: T[] = [];
    while (drawn.length < count && pool.length > 0) {
      const index = this.below(pool.length);
      drawn.push(pool[index]);
      pool[index] = pool[pool.length - 1];
      pool.pop();
    }
    return drawn;
  }

  /** By priority, then roughly the largest first; how roughly differs from step to step. */
  private shuffled(kinds: readonly Kind[]): Kind[] {
    const noise = this.random();
    return kinds
      .map((kind) => ({ kind, weight: kind.bulk * (1 - noise * this.random()) }))
      .sort((a, b) => b.kind.priority - a.kind.priority || b.weight - a.weight)
      .map(({ kind }) => kind);
  }

  /** Into the bin that it fills best, or a new one of a random type, which `downsize` corrects if it stays too empty. */
  private insert(kind: Kind, bins: Bin[], nodeAllowance: number[]): boolean {
    let best: Bin | undefined;
    let fullest = -1;
    for (const bin of bins) {
      const after = takes(bin, kind) ? fill(bin, kind) : -1;
      if (after > fullest) [best, fullest] = [bin, after];
    }
    if (!best) {
      const offerings = this.problem.offerings.filter(
        ({ tier, most }) => nodeAllowance[tier] > 0 && most[kind.index] > 0,
      );
      if (offerings.length === 0) return false;
      best = emptyBin(offerings[this.below(offerings.length)]);
      nodeAllowance[best.vessel.tier]--;
      bins.push(best);
    }
    addTo(best, kind);
    return true;
  }

  private downsize(bin: Bin, nodeAllowance: number[]): void {
    nodeAllowance[bin.vessel.tier]++;
    for (const offering of this.problem.offerings) {
      if (offering.cost >= bin.vessel.cost) break;
      if (nodeAllowance[offering.tier] > 0 && holds(offering, bin)) bin.vessel = offering;
    }
    nodeAllowance[bin.vessel.tier]--;
  }
}

/** The budget is counted in items repacked. */
export function improve(problem: Problem, packing: Packing, random: () => number, budget: number): Packing {
  const search = new Search(problem, packing, random);
  for (let spent = 0; spent < budget; ) spent += search.step();
  return { bins: search.bins, leftOut: search.leftOut };
}
