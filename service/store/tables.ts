// The tables as the latest migration leaves them. Each `body` is JSON, as text: PostgreSQL's own JSON types refuse
// some strings, and reorder keys. Times are milliseconds since 1970.

/** This table has one row, which says who leads. */
export interface LeaseRow {
  /** This rises with each new term. A write is made only if it is still the writer's. */
  epoch: number;
  /** This counts the writes, each of which renews the lease. */
  renewals: number;
  /** This is empty if nobody holds the lease. */
  holder: string;
  /** The other controllers pass requests on to this URL. */
  address: string;
  /** Another controller may take over once the row has been unchanged for this many milliseconds. */
  duration: number;
}

export interface RecordRow {
  kind: string;
  key: string;
  body: string;
}

export interface EventRow {
  sequence: number;
  /** This is the job's number. */
  job: number;
  account: string;
  time: number;
  body: string;
}

/** A job moves here from `records` when it ends. */
export interface HistoryRow {
  number: number;
  id: string;
  account: string;
  time: number;
  /** This is what a list shows of the job, so that a list need not read each whole `body`. */
  summary: string;
  body: string;
}

/** This is the answer to a submission that had an idempotency key. */
export interface SubmissionRow {
  /** This is a hash of the user and the key. */
  key: string;
  /** This is a hash of the workload. */
  request: string;
  time: number;
  body: string;
}

export interface Tables {
  migrations: { version: number };
  lease: LeaseRow;
  /** These are the scheduler's records. */
  records: RecordRow;
  /** These are the users, accounts, tokens, profiles and nodes' settings. */
  settings: RecordRow;
  events: EventRow;
  history: HistoryRow;
  submissions: SubmissionRow;
}
