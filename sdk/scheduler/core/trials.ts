// Records whether jobs meet their intents, and tests whether a profile's challenger meets them more often.
import { type Duration, toMilliseconds } from "../../model/duration.js";
import { type Profiles, resolutionOf } from "../../model/intent/profiles.js";
import { isSuccess } from "../exit.js";
import type { ArmStatus, Exit, IntentOutcome, TrialStatus } from "../results.js";
import type { Job } from "./job.js";
import type { ChangedRecords } from "./output.js";
import type { Counters, OutcomeRecord, TrialRecord } from "./records.js";
import { Ring } from "./ring.js";

/** The normal distribution has 95% of its mass within this many standard deviations. */
const Z = 1.959964;

type Tally = Omit<ArmStatus, "interval">;

/** A job that has no intent, or that was cancelled, has no outcome. */
export function outcomeOf(job: Job, exit: Exit, now: number): IntentOutcome | undefined {
  const { spec } = job.definition;
  const applied = resolutionOf(spec)?.applied;
  if (!applied || !spec.intent || exit.state === "canceled") return undefined;
  const reported = job.attempts().flatMap(({ record }) => record.tasks.flatMap(({ report }) => report?.latency ?? []));
  const latency = reported.length > 0 ? reported.reduce((a, b) => Math.max(a, b)) : undefined;
  const turnaround = Math.max(0, now - Math.max(job.queued.submittedAt, job.queued.startAt));
  const exceeds = (measured = 0, limit?: Duration): boolean => limit !== undefined && measured > toMilliseconds(limit);
  const met = isSuccess(exit) && !exceeds(turnaround, spec.intent.deadline) && !exceeds(latency, spec.intent.latency);
  const isKnown = !met || latency !== undefined || spec.intent.latency === undefined;
  return { job: job.id, ...applied, ...(isKnown && { met }), ...(latency !== undefined && { latency }), turnaround };
}

/** Adds Wilson's score interval, which stays sound for few jobs and for shares near 0 and 1. */
function withInterval({ jobs, met }: Tally): ArmStatus {
  if (jobs === 0) return { jobs, met, interval: [0, 1] };
  const middle = (met + (Z * Z) / 2) / (jobs + Z * Z);
  const reach = (Z * Math.sqrt((met * (jobs - met)) / jobs + (Z * Z) / 4)) / (jobs + Z * Z);
  return { jobs, met, interval: [met === 0 ? 0 : middle - reach, met === jobs ? 1 : middle + reach] };
}

/** Judges by Newcombe's interval for the difference, which is made from the intervals of the two arms. */
function isAhead(first: ArmStatus, second: ArmStatus): boolean {
  const [high, low] = [first.met / first.jobs, second.met / second.jobs];
  return high - low > Math.hypot(high - first.interval[0], second.interval[1] - low);
}

function verdictOf(incumbent: ArmStatus, challenger: ArmStatus): TrialStatus["verdict"] {
  if (isAhead(challenger, incumbent)) return "ahead";
  return isAhead(incumbent, challenger) ? "behind" : "undecided";
}

export class Trials {
  readonly outcomes: Ring<OutcomeRecord>;
  private readonly byProfile = new Map<string, TrialRecord>();
  private readonly counters: Counters;
  private readonly changes: ChangedRecords | undefined;

  constructor({ byType }: Profiles, historySize: number, counters: Counters, changes: ChangedRecords | undefined) {
    this.outcomes = new Ring(historySize);
    this.counters = counters;
    this.changes = changes;
    for (const { type: profile, challenger } of byType.values()) {
      const arms = { incumbent: { jobs: 0, met: 0 }, challenger: { jobs: 0, met: 0 } };
      if (challenger) this.byProfile.set(profile, { profile, arms });
    }
  }

  records(): TrialRecord[] {
    return [...this.byProfile.values()];
  }

  /** A trial whose profile no longer has a challenger is dropped. */
  restore(trials: readonly TrialRecord[], outcomes: readonly OutcomeRecord[]): void {
    for (const trial of trials) if (this.byProfile.has(trial.profile)) this.byProfile.set(trial.profile, trial);
    for (const record of outcomes.toSorted((a, b) => a.sequence - b.sequence)) this.remember(record);
  }

  add(outcome: IntentOutcome): void {
    const record = { sequence: this.counters.outcomes++, outcome };
    this.changes?.put("outcomes", record.sequence, record);
    this.remember(record);
    const tally = outcome.arm && this.byProfile.get(outcome.profile)?.arms[outcome.arm];
    if (!tally || outcome.met === undefined) return;
    tally.jobs++;
    if (outcome.met) tally.met++;
  }

  status(): TrialStatus[] {
    return this.records().map(({ profile, arms }) => {
      const incumbent = withInterval(arms.incumbent);
      const challenger = withInterval(arms.challenger);
      return { profile, incumbent, challenger, verdict: verdictOf(incumbent, challenger) };
    });
  }

  private remember(record: OutcomeRecord): void {
    const forgotten = this.outcomes.push(record);
    if (forgotten) this.changes?.delete("outcomes", forgotten.sequence);
  }
}
