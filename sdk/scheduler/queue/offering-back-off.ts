// An offering is one instance type in one zone of one tier. After its launch has failed it is left alone for a while, so
// that the cascade moves on to the next.
import type { FleetView } from "../../handle/index.js";
import type { Provision } from "../../model/results.js";
import type { OfferingRecord } from "./records.js";

const FIRST_BACK_OFF_MS = 60_000;
/** The time doubles up to this, so that a row of offerings that fail slowly is still got through. */
const MAX_BACK_OFF_MS = 16 * FIRST_BACK_OFF_MS;

function offeringOf(fleet: FleetView, { pool, tier, instanceType, zone }: Provision): string | undefined {
  return fleet.offerings.find(
    ({ shape, ...offering }) =>
      shape.tier.pool === pool &&
      shape.tier.name === tier &&
      offering.instanceType === instanceType &&
      offering.zone === zone,
  )?.id;
}

export class OfferingBackOff {
  /** These offerings have failed since they last succeeded. */
  records: readonly OfferingRecord[] = [];

  /** These are the ids of the offerings that are being left alone. */
  get excluded(): string[] {
    return this.records.filter(({ until }) => until !== undefined).map(({ id }) => id);
  }

  /** The next of them may be tried again at this time, which is Infinity if there is none. */
  get endsAt(): number {
    let first = Number.POSITIVE_INFINITY;
    for (const { until = first } of this.records) first = Math.min(first, until);
    return first;
  }

  launchFailed(fleet: FleetView, provision: Provision, now: number): void {
    const id = offeringOf(fleet, provision);
    const { failures = 0, until } = this.records.find((record) => record.id === id) ?? {};
    // Launches that were under way together fail together, and count once.
    if (id === undefined || until !== undefined) return;
    const backOffMs = Math.min(MAX_BACK_OFF_MS, FIRST_BACK_OFF_MS * 2 ** failures);
    const others = this.records.filter((record) => record.id !== id);
    this.records = [...others, { id, failures: failures + 1, until: now + backOffMs }];
  }

  launchSucceeded(fleet: FleetView, provision: Provision): void {
    const id = offeringOf(fleet, provision);
    this.records = this.records.filter((record) => record.id !== id || record.until !== undefined);
  }

  /** Returns true if some offering may be tried again from now on. */
  expire(now: number): boolean {
    if (this.endsAt > now) return false;
    this.records = this.records.map((record) =>
      (record.until ?? now) <= now ? { ...record, until: undefined } : record,
    );
    return true;
  }
}
