// Reads all that a new primary keeps in memory.
import { emptyState, type SchedulerState } from "../../sdk/scheduler/core/records.js";
import { type Fence, LEASE_DURATION } from "../store/lease.js";
import type { StoreReader } from "../store/reader.js";
import type { RecordRow } from "../store/tables.js";

/** This is several times what the core takes to index one job, in milliseconds. */
const REBUILD_TIME_PER_JOB = 0.2;

export interface StoredCluster {
  /** A new database has none. */
  readonly state: SchedulerState | undefined;
  readonly settings: readonly RecordRow[];
}

/** The process does nothing else while it builds a core, so it cannot renew the lease for up to this long. */
export function rebuildTime(jobs: number): number {
  return Math.ceil(jobs * REBUILD_TIME_PER_JOB);
}

export async function loadCluster(reader: StoreReader, lease: Fence): Promise<StoredCluster> {
  const state = emptyState();
  const settings: RecordRow[] = [];
  for await (const rows of reader.records("settings")) settings.push(...rows);
  for await (const rows of reader.records("records")) {
    for (const { kind, body } of rows) state[kind as keyof SchedulerState].push(JSON.parse(body));
    await lease.commit(undefined);
  }
  for await (const rows of reader.eventsOfJobs(state.jobs.map(({ number }) => number))) {
    for (const { job, body } of rows) state.events.push({ job, event: JSON.parse(body) });
    await lease.commit(undefined);
  }
  await lease.commit(undefined, LEASE_DURATION + rebuildTime(state.jobs.length + state.bindings.length));
  return { state: state.scheduler.length > 0 ? state : undefined, settings };
}
