// Decides which preemptors of a plan can share what is known of the evictable tasks.
import { RECENT_EVENTS, type Running } from "../../inventory/running.js";
import { BoundedCache } from "../../model/bounded-cache.js";
import type { Definition } from "../../model/definition.js";
import { levelsOf, rankAmong } from "../../policies/levels.js";
import type { Request } from "../decision/request.js";
import type { PlanBuilder } from "../plan-builder.js";
import { EvictableLoad } from "./evictable.js";

const MAX_CACHED_LOADS = 8;

/** Lists the priorities of the workloads that have run since it was made. None is ever dropped. */
class SeenPriorities {
  private readonly running: Running;
  private readonly ascending: number[];
  private eventCount: number;

  constructor(running: Running) {
    this.running = running;
    this.ascending = [...levelsOf(running.definitions().map(({ priority }) => priority))];
    this.eventCount = running.eventCount;
  }

  /** Returns false if it is too far behind. */
  catchUp(): boolean {
    const { running, ascending } = this;
    if (running.eventCount - this.eventCount > RECENT_EVENTS) return false;
    running.replay(this.eventCount, ({ definition: { priority } }) => {
      const position = rankAmong(ascending, priority);
      if (ascending[position - 1] !== priority) ascending.splice(position, 0, priority);
    });
    this.eventCount = running.eventCount;
    return true;
  }

  highestBelow(priority: number): number | undefined {
    // Priorities are whole numbers.
    return this.ascending[rankAmong(this.ascending, priority - 1) - 1];
  }
}

class Loads {
  private readonly byKey = new BoundedCache<string, EvictableLoad>({ limit: MAX_CACHED_LOADS });
  private made = 0;
  private priorities: SeenPriorities | undefined;

  of(preemptor: Request): EvictableLoad {
    let key = this.priorityKey(preemptor.definition, preemptor.inventory.running);
    for (const { resource } of preemptor.query().terms) key += `\0${resource ?? ""}`;
    const known = this.byKey.get(key);
    if (known) return known;
    this.made++;
    return this.byKey.set(key, new EvictableLoad());
  }

  /**
   * Two preemptors have the same victims if no running workload has a priority between theirs. Finding that out takes a
   * pass over the workloads, so it waits until the plan has filled the cache.
   */
  private priorityKey({ priority }: Definition, running: Running): string {
    if (this.made < MAX_CACHED_LOADS) return `below ${priority}`;
    if (!this.priorities?.catchUp()) {
      this.priorities = new SeenPriorities(running);
      this.byKey.clear();
    }
    return `up to ${this.priorities.highestBelow(priority)}`;
  }
}

const loadsByBuilder = new WeakMap<PlanBuilder, Loads>();

/** The result is valid until the fleet changes. A dry run, which leaves the fleet as it was, does no harm. */
export function evictableLoad(builder: PlanBuilder, preemptor: Request): EvictableLoad {
  const loads = loadsByBuilder.get(builder) ?? new Loads();
  loadsByBuilder.set(builder, loads);
  return loads.of(preemptor).catchUp(preemptor);
}
