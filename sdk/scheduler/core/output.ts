// Collects what steps of the core have produced, until the driver takes it.
import type { Effect } from "./messages.js";
import type { Tables } from "./records.js";

/** A record to write under a key, or with no record, a key to delete. */
export type Change = {
  [Table in keyof Tables]: { table: Table; key: string | number; record: Tables[Table] | undefined };
}[keyof Tables];

/** Remembers which records have changed. A record that changes many times is listed once. */
export class ChangeLog {
  private readonly changes = new Map<string, Change>();

  put<Table extends keyof Tables>(table: Table, key: string | number, record: Tables[Table] | undefined): void {
    this.changes.set(`${table} ${key}`, { table, key, record } as Change);
  }

  delete(table: keyof Tables, key: string | number): void {
    this.put(table, key, undefined);
  }

  isDeleted(table: keyof Tables, key: string | number): boolean {
    const change = this.changes.get(`${table} ${key}`);
    return change !== undefined && change.record === undefined;
  }

  take(): Change[] {
    const changes = [...this.changes.values()];
    this.changes.clear();
    return changes;
  }
}

export class Output {
  /** A driver that stores nothing has none, and so does not pay for it. */
  readonly changes: ChangeLog | undefined;
  private effects: Effect[] = [];

  constructor(changes: ChangeLog | undefined) {
    this.changes = changes;
  }

  emit(effect: Effect): void {
    this.effects.push(effect);
  }

  takeEffects(): Effect[] {
    const { effects } = this;
    this.effects = [];
    return effects;
  }
}
