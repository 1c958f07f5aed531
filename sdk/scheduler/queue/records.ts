// The queue's state, as records that JSON can carry. Its groups, its order and its timers are rebuilt from these.
import type { LocalityScope } from "../../handle/index.js";
import type { Placement } from "../../model/results.js";
import type { Workload } from "../../model/types.js";
import type { VolumeDomains } from "./volume-domains.js";
import type { RequeueHint, WaitsFor } from "./wake-conditions.js";

/** The job must be looked at again at this time. Timers of the same time go off in the order of their sequence. */
export interface TimerRecord {
  readonly time: number;
  readonly sequence: number;
}

/** What the queue has learnt about an equivalence class. It is saved with the first job of the class. */
export interface ClassRecord {
  waitsFor: WaitsFor;
  /** The class is not asked to reserve until the fleet has changed or turned over. */
  cannotReserve: boolean;
  /** A class ahead of it must start before it can, so it is not tried meanwhile. */
  isDominated?: boolean;
  /** It is not tried until its account changes if it waits for quota, or else until a partner starts. */
  isAsleep?: boolean | undefined;
  /** These are the keys of its `with` and `spread` selectors that match nothing that runs. */
  unmatched?: readonly string[] | undefined;
  /** This was the count of departures when the present first job came to the front. */
  firstSince: number;
  /** This counts how often later jobs were tried ahead of that job, after a departure. */
  timesPassed: number;
}

/** `QueuedJob` explains the fields. */
export interface QueuedJobRecord {
  readonly workload: Workload;
  readonly submittedAt: number;
  readonly startAt: number;
  readonly isService: boolean;
  readonly waiting: readonly number[];
  readonly held: number;
  readonly isStopping: boolean;
  readonly arrival: number;
  readonly notBefore: number | undefined;
  readonly locality: LocalityScope;
  readonly lostNode: string | undefined;
  /** These two store `isRestricted` and `restrictedBy`, under the names that saved databases have. */
  readonly isRepelled: boolean;
  readonly repellingTerms?: readonly string[] | undefined;
  readonly perNodeCount: number;
  readonly vacatedNodes?: readonly string[];
  readonly volumeDomains: VolumeDomains | undefined;
  readonly timer: TimerRecord | undefined;
  /** An eligible job is in the queue's order, and so may be tried. */
  readonly isEligible: boolean;
  readonly equivalenceClass: ClassRecord | undefined;
}

export interface ReservationRecord {
  /** This is the job's id. */
  readonly job: string;
  readonly placements: readonly Placement[];
  /** The reservation last grew in this turnover. */
  readonly turnover: number;
}

export interface BackfillRecord {
  readonly turnover: number;
  /** The present turnover began at this count of departures. */
  readonly turnoverStart: number;
  readonly reservations: readonly ReservationRecord[];
}

/** Capacity and quota that are kept for these replicas of a service while their predecessors stop. */
export interface NominationRecord {
  readonly after?: readonly string[];
  readonly workload: Workload;
  readonly replicas: readonly number[];
  readonly placements: readonly Placement[];
}

export interface OfferingRecord {
  readonly id: string;
  /** This many of its launches have failed in a row. */
  readonly failures: number;
  /** It is left alone until this time, if there is one. */
  readonly until: number | undefined;
}

export interface QueueRecord {
  /** Arrivals and timers take their numbers from this counter. */
  readonly sequence: number;
  readonly hint: RequeueHint;
  readonly freedNodes: readonly string[];
  readonly lowestPriority: number | undefined;
  readonly departures: number;
  readonly backfill: BackfillRecord;
  readonly nominations: readonly NominationRecord[];
  readonly offerings: readonly OfferingRecord[];
}
