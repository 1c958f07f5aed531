// What the evictable tasks of each node hold. A node's tasks are looked at only when a search needs them.
import type { Query, Term } from "../../engine/query.js";
import type { Binding } from "../../inventory/binding.js";
import type { Columns } from "../../inventory/columns.js";
import { RECENT_EVENTS } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { Request } from "../decision/request.js";
import { watchBudgets } from "../disruption.js";
import type { PlanBuilder } from "../plan-builder.js";
import { Allowances } from "./allowances.js";
import { cardStairsOf } from "./card-stairs.js";
import { isEvictable, priorityAsVictim, priorityLimitOf } from "./cost.js";
import { Crowds, MIN_CROWD } from "./crowds.js";
import { Gauge } from "./gauge.js";
import { type Alike, freedByOne, type Listing, type Stairs, stairsOf } from "./stairs.js";

/** A roster lists a node's evictable replicas, and keeps what follows from them. */
export interface Roster extends Listing {
  /** Each gauge has two places here: for the stairs that ignore budgets, and for those that keep them. */
  readonly stairs: (Stairs | undefined)[];
  /** A budget allows less than it did, so the stairs may be lower than they need be. */
  isLoose?: boolean;
  /** For each gauge, the replicas below this priority free this much together. */
  totals?: { readonly below: number; readonly freed: (number | undefined)[] };
}

const EVERY_PRIORITY = Number.POSITIVE_INFINITY;

let loadCount = 0;

/**
 * A load serves the preemptors of one plan, whatever their sizes, for as long as their priorities do not rise. So its
 * rosters may list replicas that the present preemptor cannot evict, but lack none that it can.
 */
export class EvictableLoad {
  readonly id = loadCount++;
  readonly crowds = new Crowds();
  /** This lists the nodes whose costs may have changed, in the order of the changes. */
  readonly changed: number[] = [];
  /** This lists the nodes whose stairs have changed, in the same way. */
  readonly restepped: number[] = [];
  /** This counts the times that an evictable task has started, which may lower the costs of other nodes too. */
  starts = 0;
  private preemptor: Request;
  private readonly columns: Columns;
  private readonly allowances: Allowances;
  private readonly gauges: Gauge[] = [];
  private readonly rosters = new Map<number, Roster>();
  /** Only a task that is to be relocated needs its budget's consent. */
  private readonly hasSameConsent: ((definition: Definition) => boolean) | undefined;
  private hasConsentChanged = false;
  private changesRead = 0;
  private eventsRead = 0;

  constructor(preemptor: Request) {
    this.preemptor = preemptor;
    this.columns = preemptor.inventory.columns;
    this.allowances = new Allowances(preemptor.inventory);
    this.hasSameConsent = preemptor.evaluation.relocates && watchBudgets(preemptor.inventory);
    this.skipDryRuns();
  }

  /** Forgets the nodes that have changed since the last call. Returns false if the load cannot serve the preemptor. */
  catchUp(preemptor: Request): boolean {
    const { columns, running } = preemptor.inventory;
    const isNear = columns === this.columns && running.eventCount - this.eventsRead <= RECENT_EVENTS;
    const slots = isNear && columns.changes.slotsSince(this.changesRead);
    if (!slots || priorityLimitOf(preemptor) > priorityLimitOf(this.preemptor)) return false;
    this.preemptor = preemptor;
    const { starts } = this;
    const forget = (slot: number, boundsHold: boolean): void => {
      const roster = boundsHold ? this.rosters.get(slot) : undefined;
      if (boundsHold && (!roster || roster.isLoose)) return;
      this.changed.push(slot);
      if (roster) roster.isLoose = true;
      else this.drop(slot);
    };
    for (const slot of slots) forget(slot, false);
    running.replay(this.eventsRead, (task, sign) => {
      this.allowances.outdate(task.definition, forget);
      this.hasConsentChanged ||= this.hasSameConsent?.(task.definition) === false;
      if (sign < 0 || !isEvictable(task, preemptor)) return;
      this.starts++;
      for (const gauge of this.gauges) gauge.note(task.definition, preemptor);
    });
    this.skipDryRuns();
    // A start may refill a budget, and so let tasks on other nodes be relocated.
    return this.starts === starts || !this.hasConsentChanged;
  }

  /** Takes all that has changed since the last `catchUp` to have been undone. */
  skipDryRuns(): void {
    this.changesRead = this.columns.changes.count;
    this.eventsRead = this.preemptor.inventory.running.eventCount;
  }

  gaugeOf(term: Term | undefined): Gauge {
    const { gauges } = this;
    const known = gauges.find((gauge) => gauge.term?.free === term?.free && gauge.term?.resource === term?.resource);
    if (known) return known;
    const gauge = new Gauge(this.preemptor.query(), term, gauges.length);
    gauges.push(gauge);
    return gauge;
  }

  knownRosterAt(slot: number): Roster | undefined {
    return this.rosters.get(slot);
  }

  /** Drops the node's roster if a new one would have higher stairs. That is worth it only for a node that may win. */
  tighten(slot: number): void {
    if (this.rosters.get(slot)?.isLoose) this.drop(slot);
  }

  /** Returns a roster that lists at least the replicas up to this priority. */
  rosterAt(slot: number, upTo = EVERY_PRIORITY): Roster {
    const known = this.rosters.get(slot);
    if (known && (known.unlisted > upTo || known.unlisted === EVERY_PRIORITY)) return known;
    // Most nodes lose on their lowest priority alone. One that comes up again is listed in full.
    const roster = this.list(slot, known ? EVERY_PRIORITY : upTo);
    this.allowances.note(slot, roster.replicas);
    this.rosters.set(slot, roster);
    return roster;
  }

  stairsAt(slot: number, roster: Roster, gauge: Gauge, keepsBudgets: boolean): Stairs {
    const place = gauge.placeOf(keepsBudgets);
    const { inventory } = this.preemptor;
    const { term } = gauge;
    roster.stairs[place] ??=
      term && gauge.isOfCards
        ? cardStairsOf(inventory, roster, term, gauge.freeAt(slot), keepsBudgets)
        : stairsOf(inventory, roster, (alike) => freedByOne(alike, term), gauge.freeAt(slot), keepsBudgets);
    return roster.stairs[place];
  }

  /** Returns an upper bound on the copies of the preemptor that the node holds once all that can be is evicted. */
  copiesBound(preemptor: Request, query: Query, slot: number): number {
    const roster = this.rosterAt(slot);
    const below = priorityLimitOf(preemptor);
    if (roster.totals?.below !== below) roster.totals = { below, freed: [] };
    const { freed } = roster.totals;
    let copies = Number.POSITIVE_INFINITY;
    for (const term of query.terms) {
      if (term.units <= 0) continue;
      const { index } = this.gaugeOf(term);
      freed[index] ??= roster.replicas.reduce(
        (sum, alike) => (alike.priority < below ? sum + alike.copies * freedByOne(alike, term) : sum),
        0,
      );
      copies = Math.min(copies, Math.floor((query.freeAt(term, slot) + freed[index]) / term.units));
    }
    return Math.max(0, copies);
  }

  private drop(slot: number): void {
    this.rosters.delete(slot);
    this.restepped.push(slot);
  }

  private list(slot: number, upTo: number): Roster {
    const { preemptor } = this;
    const limit = priorityLimitOf(preemptor);
    const replicas: Alike[] = [];
    let unlisted = EVERY_PRIORITY;
    let byReplica: Map<string, Binding[]> | undefined;
    const add = (task: Binding, priority: number, copies: number): void => {
      if (!isEvictable(task, preemptor)) return;
      const { definition } = task;
      if (definition.tasks.length > 1) {
        const key = `${task.replica} ${definition.id}`;
        byReplica ??= new Map();
        const tasks = byReplica.get(key) ?? [];
        byReplica.set(key, tasks);
        if (tasks.push(task) === 1) replicas.push({ definition, priority, tasks, copies });
        return;
      }
      // A workload's replicas on one node are mostly side by side in its list. Those on cards differ in their cards.
      const last = task.devices.cards.length > 0 ? undefined : replicas.at(-1);
      if (last?.definition === definition && last.tasks[0].demand === task.demand) last.copies += copies;
      else replicas.push({ definition, priority, tasks: [task], copies });
    };
    const crowd = this.crowds.at(preemptor, slot);
    if (crowd) {
      for (const alike of crowd.classes.values()) {
        const [{ definition, replica }] = alike;
        for (const task of preemptor.inventory.running.get(definition.id)?.bindingsOf(replica) ?? [])
          add(task, definition.priority, alike.length);
      }
      for (const task of crowd.others) add(task, task.definition.priority, 1);
      return { replicas, unlisted, stairs: [] };
    }
    let count = 0;
    for (let task = preemptor.inventory.nodes.firstBinding(slot); task; task = task.next) {
      const priority = priorityAsVictim(task.definition, preemptor);
      if (priority >= limit) continue;
      count++;
      if (priority <= upTo) add(task, priority, 1);
      else if (priority < unlisted) unlisted = priority;
    }
    if (count >= MIN_CROWD) this.crowds.follow(preemptor, slot);
    return { replicas, unlisted, stairs: [] };
  }
}

const loadByBuilder = new WeakMap<PlanBuilder, EvictableLoad>();

/** The result is valid until the fleet changes. A dry run, which leaves the fleet as it was, does no harm. */
export function evictableLoad(builder: PlanBuilder, preemptor: Request): EvictableLoad {
  const known = loadByBuilder.get(builder);
  if (known?.catchUp(preemptor)) return known;
  const load = new EvictableLoad(preemptor);
  loadByBuilder.set(builder, load);
  return load;
}
