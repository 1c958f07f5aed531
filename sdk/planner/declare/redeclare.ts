// Carries out the diff of a running workload. An update is atomic: unless every replacement finds a place, all of it
// is undone and the old replicas keep running.
import type { Binding } from "../../inventory/binding.js";
import { has } from "../../inventory/mask.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { EvictionReason, ReasonCount } from "../../model/results.js";
import { countReasons } from "../decision/refusals.js";
import { Request } from "../decision/request.js";
import { mayDisrupt } from "../disruption.js";
import { placeGroup } from "../groups/place-group.js";
import type { PlanBuilder } from "../plan-builder.js";
import { addReplicas, lowestFree } from "./add-replicas.js";
import { newlyUnsuitable, redefine } from "./change-in-place.js";
import { diffWorkload, except, type WorkloadDiff } from "./diff.js";
import { placeOnEveryNode } from "./every-node.js";
import { observeWorkload } from "./observe.js";
import { variantsOf } from "./variants.js";

/** Says which replicas kept an update from going through, and why. */
interface FailedUpdate {
  readonly replicas: readonly number[];
  readonly reasons: ReasonCount[];
}

class Redeclaration {
  private readonly builder: PlanBuilder;
  private readonly active: ActiveWorkload;
  private readonly declared: Definition;
  /** These replicas ran before the update. */
  private readonly formerReplicas: ReadonlySet<number>;

  constructor(builder: PlanBuilder, active: ActiveWorkload, declared: Definition) {
    this.builder = builder;
    this.active = active;
    this.declared = declared;
    this.formerReplicas = new Set(active.replicas());
  }

  run(): void {
    const { builder, declared, formerReplicas } = this;
    const mark = builder.mark();
    const failure = this.update();
    if (!failure) return;
    // The old replicas stay, and no replica of the new declaration may run beside them.
    builder.rollback(mark);
    const missing = declared.perNode ? [] : lowestFree(declared.replicas - formerReplicas.size, formerReplicas);
    const refused = [...failure.replicas, ...missing].sort((a, b) => a - b);
    builder.refuse(declared, refused, failure.reasons);
  }

  private update(): FailedUpdate | undefined {
    const { builder, declared } = this;
    const variants = this.evictVariants();
    const observed = observeWorkload(builder.evaluation, this.active, declared);
    const diff = diffWorkload(observed, declared);

    const held = diff.blocked.filter(({ disruption }) => disruption === "replace");
    if (held.length > 0) {
      const replicas = declared.perNode ? held.map(({ replica }) => replica) : this.unsettled(diff);
      return { replicas, reasons: [{ reason: held[0].reason, nodes: 0 }] };
    }
    for (const { replica, reason } of diff.blocked) builder.refuse(declared, [replica], [{ reason, nodes: 0 }]);

    // The diff judged the update without the lost replicas and the duplicates, so those go before it.
    const { duplicates = [] } = observed;
    this.evict(diff.lost, "node-lost");
    this.evict(duplicates, "scaled-down");
    if (observed.update === "in-place") {
      redefine(builder.inventory, declared);
      builder.recordUpdate(declared);
    }
    this.evict(except(diff.stop, duplicates), "scaled-down");
    const replaced = diff.replace.map((replica) => this.tasksOf(replica)[0]);
    this.evict(diff.replace, "replaced");
    return declared.perNode ? this.startPerNode(replaced, variants) : this.startCounted(diff, variants.length);
  }

  /** The inventory is asked each time, because an in-place update makes new bindings. */
  private tasksOf(replica: number): Binding[] {
    return this.builder.inventory.running.get(this.declared.id)?.bindingsOf(replica) ?? [];
  }

  private evict(replicas: readonly number[], reason: EvictionReason): void {
    const tasks = replicas.flatMap((replica) => this.tasksOf(replica));
    this.builder.evict(tasks, reason);
  }

  /** Returns the former replicas that need a new start, and so are unplaced if the update fails. */
  private unsettled({ replace, blocked, add }: WorkloadDiff): number[] {
    const rescheduled = add.filter((replica) => this.formerReplicas.has(replica));
    return [...replace, ...blocked.map(({ replica }) => replica), ...rescheduled];
  }

  /**
   * Evicts the workload's variants.
   * Returns the first task of each replica that the declared count has room for. Those must be replaced.
   */
  private evictVariants(): Binding[] {
    const { builder, declared } = this;
    const replicas = variantsOf(builder.inventory, declared.id)
      .flatMap((variant) => variant.replicas().map((replica) => variant.bindingsOf(replica)))
      .filter(([task]) => mayDisrupt(task));
    const wanted = declared.perNode ? replicas.length : Math.max(0, declared.replicas - this.formerReplicas.size);
    for (const [index, tasks] of replicas.entries()) builder.evict(tasks, index < wanted ? "replaced" : "scaled-down");
    return replicas.slice(0, wanted).map(([task]) => task);
  }

  /** Places the replacements, all or none, and then as many of the added replicas as fit. */
  private startCounted(diff: WorkloadDiff, variantCount: number): FailedUpdate | undefined {
    const { builder, declared } = this;
    const { replace, add } = diff;
    const running = builder.inventory.running.get(declared.id)?.replicaCount ?? 0;
    // A gang that is being replaced must come out whole, which may take some of the added replicas too.
    const gangShortfall = replace.length + variantCount > 0 ? declared.gangSize - running - replace.length : 0;
    const required = Math.max(variantCount, gangShortfall);
    const failure = placeGroup(builder, declared, [...replace, ...add.slice(0, required)]);
    if (failure) return { replicas: this.unsettled(diff), reasons: failure.reasons };
    addReplicas(builder, declared, add.slice(required));
    return undefined;
  }

  /** Covers the nodes. Each node that gave up a replica must take the new one, unless the new fields rule it out. */
  private startPerNode(replaced: readonly Binding[], variants: readonly Binding[]): FailedUpdate | undefined {
    const { builder, declared } = this;
    const { evaluation, inventory } = builder;
    const unsuitable = newlyUnsuitable(evaluation, this.active.definition, declared);
    const vacated = [...replaced, ...variants].filter(({ slot }) => !has(unsuitable, slot));
    placeOnEveryNode(builder, declared, {
      formerNumbers: new Map(replaced.map(({ slot, replica }) => [slot, replica])),
    });

    const running = inventory.running.get(declared.id)?.bindings();
    const covered = new Set(running?.map(({ slot }) => slot));
    if (vacated.every(({ slot }) => covered.has(slot))) return undefined;
    return {
      replicas:
        replaced.length > 0 ? replaced.map(({ replica }) => replica) : lowestFree(variants.length, this.formerReplicas),
      reasons: countReasons(new Request(evaluation, declared, 0, declared.parts[0])),
    };
  }
}

/** Brings a running workload to a new declaration. */
export function redeclare(builder: PlanBuilder, active: ActiveWorkload, declared: Definition): void {
  new Redeclaration(builder, active, declared).run();
}
