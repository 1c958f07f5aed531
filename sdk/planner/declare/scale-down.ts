import TinyQueue from "tinyqueue";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import { resilienceTally } from "../../rules/resilience.js";
import { spreadTally } from "../../rules/spread.js";
import { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";

/** One topology that replicas should be even over. */
interface Level {
  /** The lower outranks the higher. */
  readonly rank: number;
  domainAt(slot: number): string | undefined;
  countAt(slot: number): number;
}

interface Member {
  readonly replica: number;
  readonly slot: number;
}

/** How crowded a replica's domains are, by rank, and last its number. The highest goes first. */
type Crowding = number[];

function compareCrowding(a: Crowding, b: Crowding): number {
  const differs = a.findIndex((count, index) => count !== b[index]);
  return differs < 0 ? 0 : b[differs] - a[differs];
}

/**
 * Replicas that share their domains down to one level, in a tree from zones to nodes. A group's crowding leaves out
 * the levels above it, which its siblings share, so an eviction reorders only the groups that it is in.
 */
class Group {
  /** Of the member that would go first, when last looked at; it only falls. Empty once there is none. */
  crowding: Crowding = [];
  private readonly levels: readonly Level[];
  private readonly depth: number;
  private readonly slot: number;
  /** Ascending. Only a group of the last level takes from these. */
  private readonly members: Member[];
  private readonly children: TinyQueue<Group> | undefined;

  constructor(levels: readonly Level[], depth: number, members: Member[]) {
    this.levels = levels;
    this.depth = depth;
    this.members = members;
    this.slot = members[0].slot;
    const children = depth < levels.length ? groupBy(members, levels[depth]) : undefined;
    this.children =
      children &&
      new TinyQueue(
        children.map((each) => new Group(levels, depth + 1, each)),
        (a, b) => compareCrowding(a.crowding, b.crowding),
      );
    this.refresh();
  }

  /** Removes the replica that goes first. */
  take(): number {
    return this.front()?.take() ?? (this.members.pop() as Member).replica;
  }

  /** A child that is still first once it is brought up to date is truly first. */
  private front(): Group | undefined {
    const { children } = this;
    for (let child = children?.pop(); child; child = children?.pop()) {
      child.refresh();
      if (child.crowding.length === 0) continue;
      children?.push(child);
      if (children?.peek() === child) return child;
    }
    return undefined;
  }

  private refresh(): void {
    const last = this.members.at(-1);
    const below = this.children ? this.front()?.crowding : last && [...this.levels.map(() => 0), last.replica];
    const level = this.depth > 0 ? this.levels[this.depth - 1] : undefined;
    this.crowding = (level ? below?.with(level.rank, level.countAt(this.slot)) : below) ?? [];
  }
}

function groupBy(members: readonly Member[], { domainAt }: Level): Member[][] {
  const groups = new Map<string | undefined, Member[]>();
  for (const member of members) {
    const domain = domainAt(member.slot);
    const group = groups.get(domain);
    if (group) group.push(member);
    else groups.set(domain, [member]);
  }
  return [...groups.values()];
}

/** Hard spreads outrank soft ones, and those `resilience`. */
function levelsOf({ evaluation, inventory }: PlanBuilder, definition: Definition): Level[] {
  const { spread = [], resilience = [] } = definition.relations ?? {};
  const subject = new Request(evaluation, definition, 0, definition.parts[0]);
  const tallies = [
    ...spread
      .toSorted((a, b) => Number(b.hard) - Number(a.hard))
      .map((term) => ({ topology: term.topology, tally: () => spreadTally(subject, term) })),
    ...resilience.map((topology) => ({ topology, tally: () => resilienceTally(subject, topology) })),
  ];
  return tallies.map(({ topology, tally }, rank) => ({
    rank,
    domainAt: (slot) => inventory.nodes.label(slot, topology),
    countAt: (slot) => tally().countAt(slot),
  }));
}

/** Evicts `count` replicas: each time one from the most crowded domain, and among equals the highest number. */
export function scaleDown(builder: PlanBuilder, active: ActiveWorkload, definition: Definition, count: number): void {
  const members = active.replicas().map((replica) => ({ replica, slot: active.bindingsOf(replica)[0].slot }));
  const widestFirst = levelsOf(builder, definition)
    .map((level) => ({ level, domains: groupBy(members, level).length }))
    .sort((a, b) => a.domains - b.domains)
    .map(({ level }) => level);
  const all = new Group(widestFirst, 0, members);
  for (let left = count; left > 0; left--) builder.evict(active.bindingsOf(all.take()), "scaled-down");
}
