// Chooses the old replicas that leave next. The controller chooses, not the plan, so a rollout must not depend on a
// lucky choice. As in a ReplicaSet, those on the nodes with most replicas go first. Where that leaves a choice, the
// one that makes least room for the new revision is assumed to go.
import { has } from "../../../inventory/mask.js";
import type { Definition } from "../../../model/definition.js";
import { copiesAt } from "../../decision/copies.js";
import { Request } from "../../decision/request.js";
import type { PlanBuilder } from "../../plan-builder.js";
import type { OldReplica } from "./outgoing.js";
import { retire, stillRuns } from "./steps.js";

/** Only this many candidates are weighed again for each choice, which keeps a large rollout from taking cubic time. */
const LOOKAHEAD = 8;

export class RetirementQueue {
  private readonly builder: PlanBuilder;
  private readonly declared: Definition;
  /** They are in order of the room that each would have made at the start, least first. */
  private replicas: OldReplica[];
  /** This counts the old and new replicas in each slot. */
  private readonly crowding = new Map<number, number>();

  constructor(builder: PlanBuilder, declared: Definition, old: readonly OldReplica[], others: readonly OldReplica[]) {
    this.builder = builder;
    this.declared = declared;
    for (const [{ slot }] of [...old, ...others]) this.count(slot, 1);
    const weighed = old.toReversed().map((replica) => ({ replica, room: this.roomMadeBy(replica) }));
    this.replicas = weighed.sort((a, b) => a.room - b.room).map(({ replica }) => replica);
  }

  get length(): number {
    return this.replicas.length;
  }

  /** Takes note of a new replica, which may have preempted old ones. */
  noteStart(slot: number, hasEvicted: boolean): void {
    this.count(slot, 1);
    if (!hasEvicted) return;
    for (const replica of this.replicas) if (!stillRuns(this.builder, replica)) this.count(replica[0].slot, -1);
    this.replicas = this.replicas.filter((replica) => stillRuns(this.builder, replica));
  }

  /** Evicts `count` replicas. A controller ranks them once for each batch, so the crowding is updated afterwards. */
  retire(count: number, reason: "replaced" | "scaled-down"): void {
    const batch = count >= this.length ? this.replicas.splice(0) : [];
    retire(this.builder, batch, reason);
    while (batch.length < count && this.length > 0) {
      const next = this.takeNext();
      retire(this.builder, [next], reason);
      batch.push(next);
    }
    for (const [{ slot }] of batch) this.count(slot, -1);
  }

  private takeNext(): OldReplica {
    let most = 0;
    let candidates: number[] = [];
    for (const [position, [{ slot }]] of this.replicas.entries()) {
      const crowding = this.crowding.get(slot) ?? 0;
      if (crowding > most) [most, candidates] = [crowding, []];
      if (crowding === most && candidates.length < LOOKAHEAD) candidates.push(position);
    }
    const rooms = candidates.map((position) => this.roomMadeBy(this.replicas[position]));
    return this.replicas.splice(candidates[rooms.indexOf(Math.min(...rooms))], 1)[0];
  }

  private count(slot: number, change: number): void {
    this.crowding.set(slot, (this.crowding.get(slot) ?? 0) + change);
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
    return has(request.allowed, slot) ? Math.min(declared.replicas, copiesAt(request.query(), slot)) : 0;
  }
}
