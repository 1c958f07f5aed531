// Follows the committed events. Each reader has only a position, so a slow one costs no memory.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ServiceError } from "../protocol/errors.js";
import type { Scope, StoreReader } from "../store/reader.js";
import type { EventRow } from "../store/tables.js";
import type { DurableScheduler } from "./durable-scheduler.js";

const EVENTS_PER_QUERY = 1000;
/** A reader that has caught up waits this long, so that it does not cost a query for every commit. */
const MIN_QUERY_INTERVAL = 20;

export type EventPage = Pick<EventRow, "sequence" | "body">[];

export class EventLog {
  private readonly scheduler: DurableScheduler;
  private readonly reader: StoreReader;

  constructor(scheduler: DurableScheduler, reader: StoreReader) {
    this.scheduler = scheduler;
    this.reader = reader;
  }

  /** Returns the position to read from, by default before the oldest event that is kept. Throws if some would be missed. */
  async start(after: number | undefined): Promise<number> {
    const { lastEvent } = this.scheduler;
    const oldest = ((await this.reader.firstEvent()) ?? lastEvent + 1) - 1;
    if (after === undefined || (after >= oldest && after <= lastEvent)) return after ?? oldest;
    const problem = `the events after ${after} are not kept; resume from a number between ${oldest} and ${lastEvent}`;
    throw new ServiceError("not-found", problem, "after");
  }

  /** The scope is asked for again for each page, since the reader may have left an account. */
  async *follow(
    from: number,
    scopeOf: () => Scope,
    job: number | undefined,
    signal: AbortSignal,
  ): AsyncGenerator<EventPage> {
    const { scheduler, reader } = this;
    for (let after = from; ; ) {
      if (after >= scheduler.lastEvent) await once(scheduler.commits, "events", { signal });
      const upTo = scheduler.lastEvent;
      const page = await reader.events({ scope: scopeOf(), after, upTo, job }, EVENTS_PER_QUERY);
      await this.start(after);
      if (page.length > 0) yield page;
      after = page.at(EVENTS_PER_QUERY - 1)?.sequence ?? upTo;
      if (after === upTo) await sleep(MIN_QUERY_INTERVAL, undefined, { signal });
    }
  }
}
