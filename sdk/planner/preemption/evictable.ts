// What the evictable tasks of each node hold, priority by priority. Preemptors of any size read their bounds from it.
import type { Query, Term } from "../../engine/query.js";
import type { Binding } from "../../inventory/binding.js";
import type { Columns } from "../../inventory/columns.js";
import { type ActiveWorkload, RECENT_EVENTS } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { Demand } from "../../model/demand.js";
import { Multimap } from "../../model/multimap.js";
import type { Request } from "../decision/request.js";
import { freedBy, isEvictable, type PreemptionCost, priorityAsVictim, yieldsTo } from "./cost.js";
import { Crowds, MIN_CROWD } from "./crowds.js";

/** A level sums up a node's evictable tasks of one priority or lower. Its lists have an entry for each term of a query. */
interface Level {
  readonly priority: number;
  /** Evicting any of the tasks costs at least this many replicas. */
  minReplicasLost: number;
  readonly totalFreed: number[];
  readonly mostFreedByOne: number[];
}

const NO_LEVELS: readonly Level[] = [];

/** Evicting a task costs at least its own replica, or its whole gang if the gang runs at its minimum size. */
function minReplicasLost({ inventory }: Request, { definition }: Binding): number {
  if (!definition.spec.gang) return 1;
  const { replicaCount } = inventory.running.get(definition.id) as ActiveWorkload;
  return replicaCount <= definition.gangSize ? replicaCount : 1;
}

function levelIn(byPriority: Map<number, Level>, priority: number, { terms }: Query): Level {
  let level = byPriority.get(priority);
  if (!level) {
    const zeros = terms.map(() => 0);
    level = { priority, minReplicasLost: Number.POSITIVE_INFINITY, totalFreed: zeros, mostFreedByOne: [...zeros] };
    byPriority.set(priority, level);
  }
  return level;
}

/** Adds `copies` tasks of the workload, each of which frees this much of the query's term at `index`. */
function addFreed(level: Level, { tasks, spec }: Definition, index: number, freed: number, copies = 1): void {
  if (freed === 0) return;
  level.totalFreed[index] += copies * freed;
  // A task takes the rest of its replica or gang with it, so this victim alone may free all that is missing.
  const takesOthers = tasks.length > 1 || spec.gang;
  level.mostFreedByOne[index] = takesOthers ? Number.POSITIVE_INFINITY : Math.max(level.mostFreedByOne[index], freed);
}

/** Sorts levels that each hold one priority, and makes each include those below it. */
function accumulate(levels: Level[]): Level[] {
  levels.sort((a, b) => a.priority - b.priority);
  for (let position = 1; position < levels.length; position++) {
    const below = levels[position - 1];
    const level = levels[position];
    level.minReplicasLost = Math.min(level.minReplicasLost, below.minReplicasLost);
    for (let term = 0; term < level.totalFreed.length; term++) {
      level.totalFreed[term] += below.totalFreed[term];
      level.mostFreedByOne[term] = Math.max(level.mostFreedByOne[term], below.mostFreedByOne[term]);
    }
  }
  return levels;
}

function mostFree(query: Query, term: Term, first: number, slots: number): number {
  let most = Number.NEGATIVE_INFINITY;
  for (let slot = first; slot < first + slots; slot++) {
    const free = query.freeAt(term, slot);
    if (free > most) most = free;
  }
  return most;
}

/** Returns a lower bound on the victims that the level needs to end every shortage, or infinity if it cannot. */
function minVictims(level: Level, query: Query, slot: number, slots: number): number {
  let count = level.minReplicasLost;
  for (let index = 0; index < query.terms.length; index++) {
    const term = query.terms[index];
    const missing = term.units > 0 ? term.units - mostFree(query, term, slot, slots) : 0;
    if (missing <= 0) continue;
    if (level.totalFreed[index] < missing) return Number.POSITIVE_INFINITY;
    count = Math.max(count, Math.ceil(missing / level.mostFreedByOne[index]));
  }
  return count;
}

/** Returns a cost that none of the nodes from `slot` on can beat, or undefined if the levels cannot make room there. */
export function boundBy(levels: readonly Level[], query: Query, slot: number, slots = 1): PreemptionCost | undefined {
  for (const level of levels) {
    const victimCount = minVictims(level, query, slot, slots);
    if (Number.isFinite(victimCount)) return { budgetViolations: 0, highestPriority: level.priority, victimCount };
  }
  return undefined;
}

/**
 * A history lists what has changed, apart from dry runs. While it lasts, costs fall only on the nodes that it lists, or
 * through the workloads that it lists. Any other change, such as the start of an evictable task, begins a new one.
 */
export interface History {
  readonly slots: number[];
  /** Each of these is a gang or has a budget. */
  readonly workloads: Definition[];
}

/** One of these serves the preemptors of a plan that may evict the same tasks and name the same resources. */
export class EvictableLoad {
  readonly crowds = new Crowds();
  history: History = { slots: [], workloads: [] };
  private readonly bySlot = new Map<number, readonly Level[]>();
  private readonly byPriority = new Map<number, Level>();
  private columns: Columns | undefined;
  private nodesVersion = 0;
  private changeCount = 0;
  private eventsRead = 0;
  private readonly fleetLevels = new Map<number, Level>();
  private readonly countedTasks = new Multimap<number, Definition["tasks"]>();
  private eventCount = Number.NEGATIVE_INFINITY;

  /** Forgets the nodes that have changed since the last call. */
  catchUp(preemptor: Request): this {
    const { columns, nodesVersion } = preemptor.inventory;
    const changed = columns === this.columns ? columns.changes.slotsSince(this.changeCount) : undefined;
    if (!changed) this.bySlot.clear();
    for (const slot of changed ?? []) {
      this.bySlot.delete(slot);
      this.history.slots.push(slot);
    }
    const goesOn = changed && nodesVersion === this.nodesVersion && this.recordWorkloads(preemptor);
    if (!goesOn) this.history = { slots: [], workloads: [] };
    this.columns = columns;
    this.nodesVersion = nodesVersion;
    this.skipDryRuns(preemptor);
    return this;
  }

  /** Takes all that has changed since the last `catchUp` to have been undone. */
  skipDryRuns({ inventory }: Request): void {
    this.changeCount = inventory.columns.changes.count;
    this.eventsRead = inventory.running.eventCount;
  }

  /** Returns a cost that no preemption on the node can beat, or undefined if no eviction there can help. */
  costBound(preemptor: Request, query: Query, slot: number): PreemptionCost | undefined {
    return boundBy(this.levelsAt(preemptor, query, slot), query, slot);
  }

  /**
   * Returns the levels of a node that runs any number of replicas of every evictable workload. They give a looser bound
   * for each real node, without a look at its tasks.
   */
  levelsOfAnyNode(preemptor: Request, query: Query): readonly Level[] {
    const { running } = preemptor.inventory;
    const add = ({ definition }: { readonly definition: Definition }): void => {
      if (!yieldsTo(definition, preemptor)) return;
      // Many workloads share their compiled tasks, and a second with the same priority adds nothing.
      if (!definition.spec.gang && this.countedTasks.has(definition.priority, definition.tasks)) return;
      this.countedTasks.add(definition.priority, definition.tasks);
      const level = levelIn(this.fleetLevels, definition.priority, query);
      level.minReplicasLost = 1;
      for (const { demand } of definition.tasks) {
        const task = { demand: demand.onCards ?? demand };
        for (let index = 0; index < query.terms.length; index++) {
          addFreed(level, definition, index, freedBy(task, query.terms[index]));
          if (level.totalFreed[index] > 0) level.totalFreed[index] = Number.POSITIVE_INFINITY;
        }
      }
    };
    // A workload that has stopped stays in the levels, which only loosens them.
    if (running.eventCount - this.eventCount > RECENT_EVENTS) running.workloads.forEach(add);
    else running.replay(this.eventCount, add);
    this.eventCount = running.eventCount;
    return accumulate([...this.fleetLevels.values()]);
  }

  /** Returns an upper bound on the copies of the preemptor that the node holds once all that can be is evicted. */
  copiesBound(preemptor: Request, query: Query, slot: number): number {
    const freed = this.levelsAt(preemptor, query, slot).at(-1)?.totalFreed;
    let copies = Number.POSITIVE_INFINITY;
    query.terms.forEach((term, index) => {
      if (term.units <= 0) return;
      copies = Math.min(copies, Math.floor((query.freeAt(term, slot) + (freed?.[index] ?? 0)) / term.units));
    });
    return Math.max(0, copies);
  }

  /** Returns false if the history cannot go on. */
  private recordWorkloads(preemptor: Request): boolean {
    const { inventory } = preemptor;
    const { running } = inventory;
    if (running.eventCount - this.eventsRead > RECENT_EVENTS) return false;
    let goesOn = true;
    running.replay(this.eventsRead, (task, sign) => {
      const { definition } = task;
      const { gang } = definition.spec;
      if (gang || inventory.budgetsOf(definition).length > 0) this.history.workloads.push(definition);
      // A gang that runs below its minimum has a bound that falls with each replica that it loses.
      const isShortGang = gang && (running.get(definition.id)?.replicaCount ?? Infinity) < definition.gangSize;
      if ((sign > 0 || isShortGang) && isEvictable(task, preemptor)) goesOn = false;
    });
    return goesOn;
  }

  private levelsAt(preemptor: Request, query: Query, slot: number): readonly Level[] {
    const known = this.bySlot.get(slot);
    if (known) return known;
    const { byPriority } = this;
    let hasGang = false;
    let visited = 0;
    const add = (task: Binding, taken: { readonly demand: Demand }, copies: number): void => {
      const { definition } = task;
      const level = levelIn(byPriority, priorityAsVictim(definition, preemptor), query);
      hasGang ||= Boolean(definition.spec.gang);
      level.minReplicasLost = Math.min(level.minReplicasLost, minReplicasLost(preemptor, task));
      for (let index = 0; index < query.terms.length; index++)
        addFreed(level, definition, index, freedBy(taken, query.terms[index]), copies);
    };
    const crowd = this.crowds.at(preemptor, slot);
    if (crowd) {
      for (const alike of crowd.classes.values()) add(alike[0], alike[0].definition.parts[0], alike.length);
      for (const task of crowd.others) add(task, task, 1);
    } else {
      let copies = 0;
      for (let task = preemptor.inventory.nodes.firstBinding(slot); task; task = task.next) {
        if (!isEvictable(task, preemptor)) continue;
        visited++;
        copies++;
        // A workload's replicas on one node are mostly side by side in its list.
        const { next } = task;
        if (next?.definition === task.definition && next.demand === task.demand && isEvictable(next, preemptor))
          continue;
        add(task, task, copies);
        copies = 0;
      }
      if (visited >= MIN_CROWD) this.crowds.follow(preemptor, slot);
    }
    if (byPriority.size === 0) return NO_LEVELS;
    const levels = accumulate([...byPriority.values()]);
    byPriority.clear();
    // What a gang's task costs depends on the gang's other nodes, so it cannot be kept for this one.
    if (!hasGang) this.bySlot.set(slot, levels);
    return levels;
  }
}
