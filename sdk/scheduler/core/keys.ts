// A job's status keys. Each has a version, which counts its changes.
import { own, put } from "../../model/dictionary.js";
import { FleetfitError, show } from "../../model/errors.js";
import { checkLimit, LIMITS } from "../../model/limits.js";
import type { KeyValue } from "../results.js";
import type { JobRecord } from "./records.js";

/** The scheduler sets this key to the job's state. Tasks set all the others. */
export const STATE_KEY = "state";

export function readKey({ state, stateVersion, keys }: JobRecord, key: string): KeyValue {
  if (key === STATE_KEY) return { version: stateVersion, value: state };
  const { version = 0, value } = (keys && own(keys, key)) ?? {};
  return { version, value };
}

/** Returns the key's new version. */
export function writeKey(record: JobRecord, key: string, value: unknown): number {
  if (key === STATE_KEY)
    throw new FleetfitError("invalid-value", `the key ${show(key)} is the scheduler's; use another`);
  const keys = record.keys ?? {};
  const version = readKey(record, key).version + 1;
  if (version === 1) checkLimit(Object.keys(keys).length + 1, LIMITS.statusKeys, "status keys of one job");
  put(keys, key, { version, value });
  record.keys = keys;
  return version;
}
