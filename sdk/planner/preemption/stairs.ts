// Stairs say what it costs at least to make room for any amount of one resource, on one node or on the best of many.
// They depend on no preemptor's size or priority, so all the preemptors of a plan share them.
import type { Term } from "../../engine/query.js";
import type { Binding } from "../../inventory/binding.js";
import type { Inventory } from "../../inventory/inventory.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import { adjustCount } from "../../model/dictionary.js";
import { freedBy } from "./cost.js";

/**
 * Each step is three numbers: the room that it reaches, the highest priority among its victims, and their count. Room and
 * cost both rise from step to step. The first step is what is free already.
 */
export type Stairs = readonly number[];

export const STEP = 3;
export const FREE = Number.NEGATIVE_INFINITY;
/** A step of this priority breaks disruption budgets, and its count is of the victims beyond them. */
export const BEYOND_BUDGETS = Number.POSITIVE_INFINITY;

/** Counts above this share one step, so that a node with thousands of tasks has short stairs. */
const MAX_STEPS_PER_PRIORITY = 256;

/** This stands for alike replicas on one node. */
export interface Alike {
  readonly definition: Definition;
  readonly priority: number;
  /** These are the tasks that one of them has on the node. */
  readonly tasks: Binding[];
  copies: number;
}

/** Returns what evicting one of the replicas frees. Without a term, each frees 1, so that any victim is enough. */
export function freedByOne({ tasks }: Pick<Alike, "tasks">, term: Term | undefined): number {
  if (!term) return 1;
  let freed = 0;
  for (const task of tasks) freed += freedBy(task, term);
  return freed;
}

/** Returns the position of the cheapest step that reaches so much room, or the length if none does. */
export function stepFor(stairs: Stairs, units: number): number {
  let step = 0;
  while (step < stairs.length && stairs[step] < units) step += STEP;
  return step;
}

/** The steps must come by rising cost. One that gains no room is left out. */
function addStep(stairs: number[], room: number, priority: number, count: number): void {
  const last = stairs.length - STEP;
  if (last >= 0 && room <= stairs[last]) return;
  if (last >= 0 && stairs[last + 1] === priority && stairs[last + 2] === count) stairs[last] = room;
  else stairs.push(room, priority, count);
}

/** Returns the stairs that give, for each amount, the lower of two costs. */
export function lowerOf(a: Stairs, b: Stairs): Stairs {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  const lower: number[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const isFromA =
      j === b.length || (i < a.length && (a[i + 1] === b[j + 1] ? a[i + 2] < b[j + 2] : a[i + 1] < b[j + 1]));
    if (isFromA) {
      addStep(lower, a[i], a[i + 1], a[i + 2]);
      i += STEP;
    } else {
      addStep(lower, b[j], b[j + 1], b[j + 2]);
      j += STEP;
    }
  }
  return lower;
}

/** Collects victims, and knows the most that any number of them free. */
class Gains {
  private total = 0;
  /** These are the largest amounts that a single victim frees, in falling order. */
  private readonly largest: number[] = [];
  /** Each amount here is freed only with a whole gang. They are in the order of the gangs' sizes. */
  private readonly gangs: { readonly size: number; readonly freed: number }[] = [];

  add(freed: number, copies: number): void {
    const { largest } = this;
    this.total += freed * copies;
    for (let copy = Math.min(copies, MAX_STEPS_PER_PRIORITY); copy > 0; copy--) {
      let position = largest.length;
      for (; position > 0 && largest[position - 1] < freed; position--) largest[position] = largest[position - 1];
      largest[position] = freed;
      if (largest.length > MAX_STEPS_PER_PRIORITY) largest.pop();
    }
  }

  addGang(size: number, freed: number): void {
    this.gangs.splice(this.gangs.findLastIndex((gang) => gang.size <= size) + 1, 0, { size, freed });
  }

  /** Adds a step for each number of victims, on top of the room that there is without them. */
  climb(stairs: number[], base: number, priority: number): void {
    const { largest, gangs } = this;
    let room = base;
    let left = this.total;
    let next = 0;
    for (let count = 1; count <= largest.length + 1; count++) {
      const freed = count <= largest.length ? largest[count - 1] : left;
      left -= freed;
      room += freed;
      for (; next < gangs.length && gangs[next].size <= count; next++) room += gangs[next].freed;
      addStep(stairs, room, priority, count);
    }
    for (; next < gangs.length; next++) {
      room += gangs[next].freed;
      addStep(stairs, room, priority, gangs[next].size);
    }
  }
}

/** The replicas of a node that may be evicted, by rising priority. Those from priority `unlisted` up are left out. */
export interface Listing<Victim = Alike> {
  readonly replicas: readonly Victim[];
  readonly unlisted: number;
}

/**
 * Returns the stairs of one node. Budgets and gangs that limit the victims are taken to give up their largest replicas,
 * and to do so anew at each priority, so no real set of victims is cheaper than its step.
 */
export function stairsOf<Victim extends Alike>(
  inventory: Inventory,
  { replicas, unlisted }: Listing<Victim>,
  freedOf: (alike: Victim) => number,
  free: number,
  keepsBudgets: boolean,
): Stairs {
  const stairs = [free, FREE, 0];
  const within = new Gains();
  const beyond = new Gains();
  const sized = replicas.map((alike) => ({ alike, freed: freedOf(alike) }));
  sized.sort((a, b) => a.alike.priority - b.alike.priority || b.freed - a.freed);
  let taken: Map<object, number> | undefined;
  /** Returns how many of so many more replicas lie within the limit. */
  const take = (limiter: object, limit: number, copies: number): number => {
    taken ??= new Map();
    return Math.max(0, Math.min(copies, limit + copies - adjustCount(taken, limiter, copies)));
  };
  for (let index = 0; index < sized.length; index++) {
    const { alike, freed } = sized[index];
    const { definition, priority, tasks } = alike;
    const { gang } = definition.spec;
    let { copies } = alike;
    // A budget counts a replica by its first task.
    const budget = keepsBudgets && tasks.some(({ task }) => task === 0) && inventory.budgetsOf(definition).at(0);
    if (budget) {
      // A gang's replica may cost more than a smaller one, so it must not use up the budget of other workloads.
      copies = take(gang ? definition.spec : budget, budget.allowed, copies);
      beyond.add(freed, alike.copies - copies);
    }
    if (gang) {
      const { replicaCount } = inventory.running.get(definition.id) as ActiveWorkload;
      const singles = take(definition, replicaCount - definition.gangSize, copies);
      if (singles < copies) within.addGang(replicaCount, freed * (copies - singles));
      copies = singles;
    }
    within.add(freed, copies);
    if (sized[index + 1]?.alike.priority === priority) continue;
    within.climb(stairs, free, priority);
    taken = undefined;
  }
  if (unlisted < Number.POSITIVE_INFINITY) addStep(stairs, Number.POSITIVE_INFINITY, unlisted, 1);
  else beyond.climb(stairs, stairs[stairs.length - STEP], BEYOND_BUDGETS);
  return stairs;
}
