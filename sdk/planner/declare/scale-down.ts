// Picks the replicas that a scale-down stops, so that the rest stay as evenly spread as they can.
import TinyQueue from "tinyqueue";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import { resilienceCounts } from "../../rules/resilience.js";
import { spreadCounts } from "../../rules/spread.js";
import { Request } from "../decision/request.js";
import type { EvaluationContext } from "../evaluation-context.js";

/** One topology that the replicas should be spread over. */
interface SpreadLevel {
  /** A level of lower rank matters more. */
  readonly rank: number;
  domainAt(slot: number): string | undefined;
  countAt(slot: number): number;
}

interface PlacedReplica {
  readonly replica: number;
  readonly slot: number;
}

/** Lists how many replicas share each of a replica's domains, by rank, and then its number. The highest stops first. */
type Crowding = number[];

function compareCrowding(a: Crowding, b: Crowding): number {
  const difference = a.findIndex((count, index) => count !== b[index]);
  return difference < 0 ? 0 : b[difference] - a[difference];
}

/**
 * A tree of domains, from the widest level to the narrowest, in which each branch keeps its children in a lazy heap.
 * A branch's crowding leaves out the levels above it, which its siblings share. So stopping a replica reorders only the
 * branches that hold it.
 */
class CrowdingTree {
  /** This is the crowding of the branch's next replica, as last computed. It only falls, and is empty if none is left. */
  crowding: Crowding = [];
  private readonly levels: readonly SpreadLevel[];
  private readonly depth: number;
  private readonly slot: number;
  /** They are in ascending order. Only a leaf removes replicas from its list. */
  private readonly replicas: PlacedReplica[];
  private readonly children: TinyQueue<CrowdingTree> | undefined;

  constructor(levels: readonly SpreadLevel[], depth: number, replicas: PlacedReplica[]) {
    this.levels = levels;
    this.depth = depth;
    this.replicas = replicas;
    this.slot = replicas[0].slot;
    if (depth < levels.length) {
      const children = groupByDomain(replicas, levels[depth]).map((each) => new CrowdingTree(levels, depth + 1, each));
      this.children = new TinyQueue(children, (a, b) => compareCrowding(a.crowding, b.crowding));
    }
    this.refresh();
  }

  /** Removes the replica that should stop next, and returns its number. */
  take(): number {
    const child = this.mostCrowdedChild();
    return child ? child.take() : (this.replicas.pop() as PlacedReplica).replica;
  }

  /** Crowding only falls, so a child that still leads the heap after a refresh is truly the most crowded. */
  private mostCrowdedChild(): CrowdingTree | undefined {
    const { children } = this;
    while (children?.length) {
      const child = children.pop() as CrowdingTree;
      child.refresh();
      if (child.crowding.length === 0) continue;
      children.push(child);
      if (children.peek() === child) return child;
    }
    return undefined;
  }

  private refresh(): void {
    const below = this.children ? this.mostCrowdedChild()?.crowding : this.leafCrowding();
    const level = this.depth > 0 ? this.levels[this.depth - 1] : undefined;
    if (!below) this.crowding = [];
    else this.crowding = level ? below.with(level.rank, level.countAt(this.slot)) : below;
  }

  private leafCrowding(): Crowding | undefined {
    const last = this.replicas.at(-1);
    return last && [...this.levels.map(() => 0), last.replica];
  }
}

function groupByDomain(replicas: readonly PlacedReplica[], { domainAt }: SpreadLevel): PlacedReplica[][] {
  const groups = new Map<string | undefined, PlacedReplica[]>();
  for (const replica of replicas) {
    const domain = domainAt(replica.slot);
    const group = groups.get(domain);
    if (group) group.push(replica);
    else groups.set(domain, [replica]);
  }
  return [...groups.values()];
}

/** Hard spreads rank first, then soft spreads, then `resilience`. */
function levelsOf(evaluation: EvaluationContext, definition: Definition): SpreadLevel[] {
  const { spread = [], resilience = [] } = definition.relations ?? {};
  const subject = new Request(evaluation, definition, 0, definition.parts[0]);
  const tallies = [
    ...spread
      .toSorted((a, b) => Number(b.hard) - Number(a.hard))
      .map((term) => ({ topology: term.topology, tally: () => spreadCounts(subject, term) })),
    ...resilience.map((topology) => ({ topology, tally: () => resilienceCounts(subject, topology) })),
  ];
  return tallies.map(({ topology, tally }, rank) => ({
    rank,
    domainAt: (slot) => subject.inventory.nodes.label(slot, topology),
    countAt: (slot) => tally().countAt(slot),
  }));
}

/**
 * Picks `count` running replicas: each time one from the most crowded domain, and among equals the highest number.
 * It unbinds them as it goes, so that the counts follow. The caller rolls that back.
 */
export function pickSurplus(evaluation: EvaluationContext, definition: Definition, count: number): number[] {
  const { inventory } = evaluation.solver;
  const active = inventory.running.get(definition.id) as ActiveWorkload;
  const replicas = active.replicas().map((replica) => ({ replica, slot: active.bindingsOf(replica)[0].slot }));
  const widestFirst = levelsOf(evaluation, definition)
    .map((level) => ({ level, domains: groupByDomain(replicas, level).length }))
    .sort((a, b) => a.domains - b.domains)
    .map(({ level }) => level);
  const tree = new CrowdingTree(widestFirst, 0, replicas);
  const picked: number[] = [];
  while (picked.length < count) {
    const replica = tree.take();
    for (const binding of active.bindingsOf(replica)) inventory.unbind(binding);
    picked.push(replica);
  }
  return picked;
}
