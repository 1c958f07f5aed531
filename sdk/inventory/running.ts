import type { Definition } from "../model/definition.js";
import { DemandCounts } from "../model/mix.js";
import { Multimap } from "../model/multimap.js";
import { ApartIndex } from "./apart-index.js";
import type { Binding } from "./binding.js";
import { LabelIndex } from "./label-index.js";
import { MountedVolumes } from "./mounted-volumes.js";

/** An active workload has at least one task running. All its bindings share one definition. */
export class ActiveWorkload {
  readonly definition: Definition;
  /** This counts bindings, not replicas. */
  size = 0;
  /** The index is `replica × tasks + task`. It starts with one entry, since V8 grows an empty array to 17 at once. */
  private readonly byPosition: (Binding | undefined)[] = [undefined];
  /** This has the slot at each position, or -1. It is maintained from its first use on. */
  private slots: number[] | undefined;
  /** The last change added this binding, unless it removed one. */
  private latest: Binding | undefined;

  constructor(definition: Definition) {
    this.definition = definition;
  }

  get replicaCount(): number {
    return Math.ceil(this.size / this.definition.tasks.length);
  }

  /** Returns the first match, in the order of replica and then task. */
  find(test: (binding: Binding) => boolean): Binding | undefined {
    return this.byPosition.find((binding) => binding !== undefined && test(binding));
  }

  /** Returns them in the order of replica and then task. */
  bindings(): Binding[] {
    // A replica that has been set aside is alone under its id, however high its number.
    if (this.size === 1 && this.latest) return [this.latest];
    // `Object.values` is slow, but unlike a loop it skips the holes of a sparse array at no cost.
    return (this.isSparse ? Object.values(this.byPosition) : this.byPosition).filter(
      (binding) => binding !== undefined,
    );
  }

  /** Visits each task's slot and its position. It reads one short list, where the bindings lie all over the heap. */
  forEachSlot(visit: (slot: number, position: number) => void): void {
    if (this.isSparse) {
      for (const binding of this.bindings()) visit(binding.slot, this.positionOf(binding));
      return;
    }
    this.slots ??= Array.from(this.byPosition, (binding) => binding?.slot ?? -1);
    const { slots } = this;
    for (let position = 0; position < slots.length; position++)
      if (slots[position] >= 0) visit(slots[position], position);
  }

  bindingOf(replica: number, task: number): Binding | undefined {
    return this.byPosition[replica * this.definition.tasks.length + task];
  }

  bindingsOf(replica: number): Binding[] {
    const bindings: Binding[] = [];
    for (let task = 0; task < this.definition.tasks.length; task++) {
      const binding = this.bindingOf(replica, task);
      if (binding) bindings.push(binding);
    }
    return bindings;
  }

  /** Returns the numbers of the running replicas, in ascending order. */
  replicas(): number[] {
    return [...new Set(this.bindings().map(({ replica }) => replica))];
  }

  update(binding: Binding, present: boolean): void {
    const position = this.positionOf(binding);
    this.byPosition[position] = present ? binding : undefined;
    if (this.slots && position <= this.slots.length) this.slots[position] = present ? binding.slot : -1;
    else this.slots = undefined;
    this.latest = present ? binding : undefined;
    this.size += present ? 1 : -1;
  }

  private get isSparse(): boolean {
    return this.byPosition.length > 8 * this.size + 64;
  }

  private positionOf({ replica, task }: Binding): number {
    return replica * this.definition.tasks.length + task;
  }
}

/** This many recent changes are kept for `replay`. A cached count that is further behind must be computed again. */
export const RECENT_EVENTS = 4096;

/** This holds the running workloads and the relations' indexes. Iteration order depends on history, so sort before use. */
export class Running {
  readonly workloads = new Map<string, ActiveWorkload>();
  readonly byLabels = new LabelIndex<ActiveWorkload>(() => this.workloads.values());
  readonly byApart = new ApartIndex<ActiveWorkload>();
  readonly byPort = new Multimap<string, ActiveWorkload>();
  /** These daemons run. The version rises whenever the set changes. */
  readonly daemons = new Set<Definition>();
  daemonsVersion = 0;
  readonly volumes = new MountedVolumes();
  bindingCount = 0;
  /** This counts the bindings made and removed so far. */
  eventCount = 0;
  private readonly recentBindings: Binding[] = [];
  private readonly recentSigns: number[] = [];
  private builtDemands: DemandCounts | undefined;

  /** The tally covers all running tasks. It is maintained from its first use on. */
  get demands(): DemandCounts {
    if (!this.builtDemands) {
      this.builtDemands = new DemandCounts();
      for (const active of this.workloads.values()) {
        for (const { demand } of active.bindings()) this.builtDemands.add(demand, 1);
      }
    }
    return this.builtDemands;
  }

  get(id: string): ActiveWorkload | undefined {
    return this.workloads.get(id);
  }

  definitions(): Definition[] {
    return Array.from(this.workloads.values(), ({ definition }) => definition);
  }

  update(binding: Binding, sign: number): void {
    const { definition } = binding;
    let active = this.workloads.get(definition.id);
    if (!active) {
      active = new ActiveWorkload(definition);
      this.workloads.set(definition.id, active);
      this.index(active, true);
    }
    active.update(binding, sign > 0);
    if (active.size === 0) {
      this.workloads.delete(definition.id);
      this.index(active, false);
    }
    this.bindingCount += sign;
    if (definition.relations?.volumes) this.volumes.update(binding, sign);
    this.builtDemands?.add(binding.demand, sign);
    const position = this.eventCount++ % RECENT_EVENTS;
    this.recentBindings[position] = binding;
    this.recentSigns[position] = sign;
  }

  /** Replays the events from number `since` on, which must be among the recent ones. */
  replay(since: number, visit: (binding: Binding, sign: number) => void): void {
    for (let event = since; event < this.eventCount; event++) {
      visit(this.recentBindings[event % RECENT_EVENTS], this.recentSigns[event % RECENT_EVENTS]);
    }
  }

  private index(active: ActiveWorkload, present: boolean): void {
    this.byLabels.update(active, present);
    const { definition } = active;
    const { relations, spec } = definition;
    // A copy under another id, such as an old revision, gets no new replicas.
    if (spec.daemon && definition.id === spec.id) {
      if (present) this.daemons.add(definition);
      else this.daemons.delete(definition);
      this.daemonsVersion++;
    }
    if (!relations) return;
    for (const { port } of relations.ports) {
      if (present) this.byPort.add(port, active);
      else this.byPort.delete(port, active);
    }
    for (const term of relations.apart) {
      if (present) this.byApart.add(term, active, definition);
      else this.byApart.remove(term, active, definition);
    }
  }
}
