// Collects what steps of the core have produced, until the driver takes it.
import type { Effect } from "./messages.js";
import type { Counters, Tables } from "./records.js";

const MAX_REUSED_EFFECTS = 64;

/** A record to write under a key, or with no record, a key to delete. */
export type RecordChange = {
  [Table in keyof Tables]: { table: Table; key: string | number; record: Tables[Table] | undefined };
}[keyof Tables];

/** Remembers which records have changed. A record that changes many times is listed once. */
export class ChangedRecords {
  private readonly changes = new Map<string, RecordChange>();

  put<Table extends keyof Tables>(table: Table, key: string | number, record: Tables[Table] | undefined): void {
    this.changes.set(`${table} ${key}`, { table, key, record } as RecordChange);
  }

  delete(table: keyof Tables, key: string | number): void {
    this.put(table, key, undefined);
  }

  isDeleted(table: keyof Tables, key: string | number): boolean {
    const change = this.changes.get(`${table} ${key}`);
    return change !== undefined && change.record === undefined;
  }

  take(): RecordChange[] {
    const changes = [...this.changes.values()];
    this.changes.clear();
    return changes;
  }
}

export class Output {
  /** A driver that stores nothing has none, and so does not pay for it. */
  readonly changes: ChangedRecords | undefined;
  /** The first `count` of these are pending. The array is reused, since one that grows anew takes memory for 17. */
  private readonly effects: Effect[] = [];
  private count = 0;
  private readonly counters: Counters;

  constructor(changes: ChangedRecords | undefined, counters: Counters) {
    this.changes = changes;
    this.counters = counters;
  }

  /** Events are numbered from 1, without gaps. */
  nextSequence(): number {
    return ++this.counters.events;
  }

  emit(effect: Effect): void {
    this.effects[this.count] = effect;
    this.count++;
  }

  takeEffects(): Effect[] {
    const taken = this.effects.slice(0, this.count);
    this.count = 0;
    if (this.effects.length > MAX_REUSED_EFFECTS) this.effects.length = 0;
    return taken;
  }
}
