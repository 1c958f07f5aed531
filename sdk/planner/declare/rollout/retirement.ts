// Chooses the old replicas that leave next. The controller chooses, not the plan, so a rollout must not depend on a
// lucky choice. As in a ReplicaSet, those on the nodes with most replicas go first. Where that leaves a choice, the
// one that makes least room for the new revision is assumed to go.
import TinyQueue from "tinyqueue";
import type { Binding } from "../../../inventory/binding.js";
import { has } from "../../../inventory/mask.js";
import type { Definition } from "../../../model/definition.js";
import { groupBy } from "../../../model/group-by.js";
import { copiesAt } from "../../decision/copies.js";
import { Request } from "../../decision/request.js";
import type { PlanBuilder } from "../../plan-builder.js";
import type { OldReplica } from "./outgoing.js";
import { retire, stillRuns } from "./steps.js";

/** Only this many candidates are weighed again for each choice, which keeps a large rollout from taking cubic time. */
const LOOKAHEAD = 8;

interface RankedReplica {
  readonly replica: OldReplica;
  /** Replicas are ranked by the room that each would have made at the start, least first. */
  readonly rank: number;
}

/** This is a node as it was when it last changed. An entry that is no longer the node's latest is skipped. */
interface NodeEntry {
  readonly slot: number;
  /** This counts its old and new replicas. */
  readonly crowding: number;
  readonly firstRank: number;
}

export class RetirementQueue {
  length: number;
  private readonly builder: PlanBuilder;
  private readonly declared: Definition;
  /** Each node's replicas that have yet to leave are in order of falling rank. */
  private readonly replicasAt: Map<number, RankedReplica[]>;
  private readonly latest = new Map<number, NodeEntry>();
  private readonly nodes = new TinyQueue<NodeEntry>([], (a, b) => b.crowding - a.crowding || a.firstRank - b.firstRank);

  constructor(builder: PlanBuilder, declared: Definition, old: readonly OldReplica[], others: readonly OldReplica[]) {
    this.builder = builder;
    this.declared = declared;
    this.length = old.length;
    const weighed = old.toReversed().map((replica) => ({ replica, room: this.roomMadeBy(replica) }));
    const ranked = weighed.sort((a, b) => a.room - b.room).map(({ replica }, rank) => ({ replica, rank }));
    this.replicasAt = groupBy(ranked.reverse(), ({ replica }) => replica[0].slot);
    for (const [slot, { length }] of groupBy([...old, ...others], ([{ slot }]) => slot)) this.count(slot, length);
  }

  /** Takes note of a new replica, and of its victims, which may be old ones. */
  noteStart(slot: number, victims: readonly Binding[]): void {
    this.count(slot, 1);
    for (const victim of victims) {
      const replicas = this.replicasAt.get(victim.slot) ?? [];
      const position = replicas.findIndex(({ replica }) => !stillRuns(this.builder, replica));
      if (position < 0) continue;
      replicas.splice(position, 1);
      this.length--;
      this.count(victim.slot, -1);
    }
  }

  /** Evicts `count` replicas. A controller ranks them once for each batch, so the crowding is updated afterwards. */
  retire(count: number, reason: "replaced" | "scaled-down"): void {
    const batch = count >= this.length ? this.takeAll() : [];
    retire(this.builder, batch, reason);
    while (batch.length < count && this.length > 0) {
      const next = this.takeNext();
      retire(this.builder, [next], reason);
      batch.push(next);
    }
    for (const [{ slot }] of batch) this.count(slot, -1);
  }

  private takeAll(): OldReplica[] {
    const all = [...this.replicasAt.values()].flat().sort((a, b) => a.rank - b.rank);
    this.replicasAt.clear();
    this.length = 0;
    return all.map(({ replica }) => replica);
  }

  private takeNext(): OldReplica {
    const candidates = this.mostCrowded()
      .flatMap(({ slot }) => this.replicasAt.get(slot)?.slice(-LOOKAHEAD) ?? [])
      .sort((a, b) => a.rank - b.rank)
      .slice(0, LOOKAHEAD);
    const rooms = candidates.map(({ replica }) => this.roomMadeBy(replica));
    const next = candidates[rooms.indexOf(Math.min(...rooms))];
    const [{ slot }] = next.replica;
    const replicas = this.replicasAt.get(slot) as RankedReplica[];
    replicas.splice(replicas.lastIndexOf(next), 1);
    this.length--;
    this.count(slot, 0);
    return next.replica;
  }

  /** Of the nodes that share the highest crowding, returns the few whose replicas rank first. */
  private mostCrowded(): NodeEntry[] {
    const { nodes, latest } = this;
    const found: NodeEntry[] = [];
    for (let next = nodes.peek(); next && found.length < LOOKAHEAD; next = nodes.peek()) {
      if (found.length > 0 && next.crowding < found[0].crowding) break;
      nodes.pop();
      if (latest.get(next.slot) === next) found.push(next);
    }
    for (const entry of found) nodes.push(entry);
    return found;
  }

  private count(slot: number, change: number): void {
    const first = this.replicasAt.get(slot)?.at(-1);
    const entry = { slot, crowding: (this.latest.get(slot)?.crowding ?? 0) + change, firstRank: first?.rank ?? 0 };
    this.latest.set(slot, entry);
    if (first) this.nodes.push(entry);
  }

  /** Returns how many more new replicas the node would take without this old one. */
  private roomMadeBy(replica: OldReplica): number {
    const { inventory } = this.builder;
    const [{ slot }] = replica;
    const before = this.roomAt(slot);
    const mark = inventory.mark();
    for (const task of replica) inventory.unbind(task);
    const after = this.roomAt(slot);
    inventory.rollback(mark);
    return after - before;
  }

  private roomAt(slot: number): number {
    const { declared } = this;
    const request = new Request(this.builder.evaluation, declared, 0, declared.parts[0]);
    // Only relations need a mask of their own, which takes a pass over the fleet.
    const nodes = request.isRelated ? request.allowed : request.suitable;
    return has(nodes, slot) ? Math.min(declared.replicas, copiesAt(request.query(), slot)) : 0;
  }
}
