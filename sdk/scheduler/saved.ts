// What `save` returns, and the check of what comes back.
import * as v from "valibot";
import { FleetfitError } from "../model/errors.js";
import { hashText } from "../model/hash.js";
import { fields, text } from "../model/schema-parts.js";
import { parse } from "../model/validate.js";
import { emptyState, type SchedulerState } from "./core/records.js";
import type { SavedScheduler } from "./scheduler.js";

const savedSchema = fields({
  version: v.literal(1, "a format version that this release reads; it reads 1"),
  records: fields({ json: text, checksum: v.number() }),
});

/** The records travel as one text, so that a store that reorders keys or rounds numbers leaves them as they are. */
export function toSaved(state: SchedulerState): SavedScheduler {
  const json = JSON.stringify(state);
  return { version: 1, records: { json, checksum: hashText(json) } };
}

/** The core trusts its records, so the checksum stands in for a check of each. */
export function fromSaved(saved: unknown): SchedulerState {
  const { json, checksum } = parse(savedSchema, saved, ["saved"]).records;
  if (hashText(json) === checksum) return { ...emptyState(), ...JSON.parse(json) };
  throw new FleetfitError("invalid-value", "the records have been changed or cut short since they were saved", {
    segments: ["saved", "records"],
  });
}
