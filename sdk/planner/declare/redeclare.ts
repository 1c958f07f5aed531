// Brings a running workload to a new declaration.
import type { Binding } from "../../inventory/binding.js";
import { has } from "../../inventory/mask.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import { compareText } from "../../model/dictionary.js";
import type { EvictionReason, ReasonCount } from "../../model/results.js";
import { VARIANT_OF } from "../../model/well-known-labels.js";
import { countReasons } from "../decision/refusals.js";
import { Request } from "../decision/request.js";
import { placeGroup } from "../groups/place-group.js";
import type { PlanBuilder } from "../plan-builder.js";
import { addReplicas, lowestFree } from "./add-replicas.js";
import { changeInPlace, newlyUnsuitable } from "./change-in-place.js";
import { placeOnEveryNode } from "./every-node.js";
import { scaleDown } from "./scale-down.js";

const ascending = (a: number, b: number): number => a - b;

class Redeclaration {
  private readonly builder: PlanBuilder;
  private readonly old: Definition;
  private readonly next: Definition;
  private readonly sameNeeds: boolean;
  private readonly before: readonly number[];
  /** On unreachable nodes. */
  private readonly lost: readonly number[];

  constructor(builder: PlanBuilder, active: ActiveWorkload, next: Definition) {
    this.builder = builder;
    this.old = active.definition;
    this.next = next;
    this.sameNeeds = this.old.hasSameNeeds(next);
    this.before = active.replicas();
    const stranded = active
      .bindings()
      .filter(({ slot }) => builder.inventory.nodes.shape(slot).state === "unreachable");
    this.lost = [...new Set(stranded.map(({ replica }) => replica))];
  }

  run(): void {
    const { builder, next } = this;
    const mark = builder.mark();
    const { replicas = 1 } = next.spec;
    const stuck = replicas === "all" ? this.toEveryNode() : this.toCount(replicas);
    if (!stuck) return;
    // All the old ones stay, and no new one may run beside them.
    builder.rollback(mark);
    const extra = replicas === "all" ? [] : lowestFree(replicas - this.before.length, new Set(this.before));
    builder.refuse(next, [...stuck.replicas, ...extra].sort(ascending), stuck.reasons);
  }

  private get active(): ActiveWorkload | undefined {
    return this.builder.inventory.running.get(this.next.id);
  }

  private evict(replicas: readonly number[], reason: EvictionReason): void {
    this.builder.evict(
      replicas.flatMap((replica) => this.active?.bindingsOf(replica) ?? []),
      reason,
    );
  }

  /** Evicts the replicas of its variants, and returns those, `most` at most, that are owed a replacement. */
  private evictVariants(most: number): Binding[][] {
    const { builder, old } = this;
    const replicas = [...builder.inventory.running.byLabels.withLabel(VARIANT_OF, old.id)]
      .filter(({ definition }) => definition.id !== old.id && !definition.pinned)
      .sort((a, b) => compareText(a.definition.id, b.definition.id))
      .flatMap((variant) => variant.replicas().map((replica) => variant.bindingsOf(replica)));
    for (const [index, bindings] of replicas.entries())
      builder.evict(bindings, index < most ? "replaced" : "scaled-down");
    return replicas.slice(0, most);
  }

  /** Takes the new fields if it can, and returns the replicas that cannot stay as they are. */
  private outdated(): number[] {
    const { active, old, next } = this;
    if (!active || JSON.stringify(old.spec) === JSON.stringify(next.spec)) return [];
    return this.sameNeeds ? changeInPlace(this.builder, active, next) : active.replicas();
  }

  private toCount(wanted: number): Stuck | undefined {
    const { builder, old, next, before } = this;
    const variants = this.evictVariants(Math.max(0, wanted - before.length));
    const surplus = Math.max(0, before.length - wanted);
    // What is gone already is the first to be given up, and then what would have to be replaced.
    const lost = this.lost.slice(0, Math.max(0, this.lost.length - surplus));
    this.evict(old.pinned ? this.lost.slice(lost.length) : this.lost, "node-lost");
    let excess = surplus - (this.lost.length - lost.length);
    let outdated = this.outdated();
    if (this.sameNeeds) {
      const dropped = outdated.splice(Math.max(0, outdated.length - excess));
      this.evict(dropped, "scaled-down");
      excess -= dropped.length;
    }
    if (this.active && excess > 0) scaleDown(builder, this.active, next, excess);
    outdated = outdated.filter((replica) => this.active?.bindingOf(replica, 0));

    if (old.pinned && outdated.length > 0)
      return { replicas: [...new Set([...outdated, ...lost])], reasons: [{ reason: "pinned", nodes: 0 }] };
    if (old.pinned) builder.refuse(next, lost, [{ reason: "pinned", nodes: 0 }]);
    this.evict(outdated, "replaced");
    const taken = new Set([...(this.active?.replicas() ?? []), ...outdated, ...lost]);
    const added = [...(old.pinned ? [] : lost), ...lowestFree(wanted - taken.size, taken)];
    // A gang that is being replaced must come out whole, which may take some of the added replicas too.
    const replaces = outdated.length + variants.length > 0;
    const short = replaces ? next.gangSize - (this.active?.replicaCount ?? 0) - outdated.length : 0;
    const failure = placeGroup(builder, next, [...outdated, ...added.splice(0, Math.max(variants.length, short))]);
    if (failure) return { replicas: [...outdated, ...lost], reasons: failure.reasons };
    addReplicas(builder, next, added);
    return undefined;
  }

  private toEveryNode(): Stuck | undefined {
    const { builder, old, next } = this;
    const variants = this.evictVariants(Number.POSITIVE_INFINITY);
    if (!old.pinned) this.evict(this.lost, "node-lost");
    const slotOf = (replica: number): number => this.active?.bindingOf(replica, 0)?.slot ?? -1;
    const bySlot = new Map(
      this.active
        ?.replicas()
        .toReversed()
        .map((replica) => [slotOf(replica), replica]),
    );
    this.evict(
      this.active?.replicas().filter((replica) => bySlot.get(slotOf(replica)) !== replica) ?? [],
      "scaled-down",
    );
    const outdated = this.outdated();
    if (old.pinned && outdated.length > 0) return { replicas: outdated, reasons: [{ reason: "pinned", nodes: 0 }] };
    if (old.pinned) builder.refuse(next, this.lost, [{ reason: "pinned", nodes: 0 }]);

    // A node that the new fields rule out simply loses its replica. Any other must take the replacement.
    const unsuitable = newlyUnsuitable(builder, old, next);
    const vacated = [...(this.sameNeeds ? [] : outdated.map(slotOf)), ...variants.map(([{ slot }]) => slot)];
    const owed = vacated.filter((slot) => !has(unsuitable, slot));
    this.evict(outdated, this.sameNeeds ? "scaled-down" : "replaced");
    placeOnEveryNode(builder, next, this.sameNeeds ? undefined : bySlot);
    const served = new Set(this.active?.bindings().map(({ slot }) => slot));
    if (owed.every((slot) => served.has(slot))) return undefined;
    const replicas = outdated.length > 0 ? outdated : lowestFree(variants.length, new Set(this.before));
    return { replicas, reasons: countReasons(new Request(builder.evaluation, next, 0, next.parts[0])) };
  }
}

interface Stuck {
  readonly replicas: readonly number[];
  readonly reasons: ReasonCount[];
}

export function redeclare(builder: PlanBuilder, active: ActiveWorkload, next: Definition): void {
  new Redeclaration(builder, active, next).run();
}
