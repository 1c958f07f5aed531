import type { RecordRow } from "../store/tables.js";
import type { Journal } from "./journal.js";

/** This is a map whose changes go into the next commit. */
export class Settings<T extends object> {
  private readonly kind: string;
  private readonly journal: Journal;
  private readonly entries = new Map<string, T>();

  constructor(kind: string, stored: readonly RecordRow[], journal: Journal) {
    this.kind = kind;
    this.journal = journal;
    for (const row of stored) if (row.kind === kind) this.entries.set(row.key, JSON.parse(row.body));
  }

  get(key: string): T | undefined {
    return this.entries.get(key);
  }

  /** The order is that of the keys, so that it is the same after a restart. */
  all(): T[] {
    return this.keys().map((key) => this.entries.get(key) as T);
  }

  keys(): string[] {
    return [...this.entries.keys()].sort();
  }

  /** Without a value, it deletes the key. */
  set(key: string, value: T | undefined): void {
    if (value) this.entries.set(key, value);
    else this.entries.delete(key);
    this.journal.batch.put("settings", this.kind, key, value);
    this.journal.touch();
  }
}
