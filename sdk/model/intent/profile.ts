// Policy profiles: data that turns what a workload intends into what it asks of a node.
import * as v from "valibot";
import type { Duration } from "../duration.js";
import { LIMITS } from "../limits.js";
import { fields, integer, list, name } from "../schema-parts.js";
import { durationSchema, gpuRequestSchema, precisionSchema, preferSchema, selectorSchema } from "../schemas.js";
import type { GpuRequest, Precision, Preference, Selector } from "../types.js";

export interface ProfileRule {
  name: string;
  /** The intent must state each of these: one of the precisions, a latency or deadline at most this long. */
  when?: { precision?: readonly Precision[]; latency?: Duration; deadline?: Duration };
  /** On top of the workload's own. */
  require?: Selector;
  prefer?: readonly Preference[];
  /** For a workload that has neither `gpu` nor `tasks`. */
  gpu?: GpuRequest;
}

export interface Profile {
  /** The `intent.type` that it covers. */
  type: string;
  /** The first that matches applies. */
  rules: readonly ProfileRule[];
  /** Rules on trial: for a `share` of the ids (default 0.2), they come before the others. */
  challenger?: { rules: readonly ProfileRule[]; share?: number; seed?: number };
}

export type Arm = "incumbent" | "challenger";

/** Which rule served a workload's intent. */
export interface AppliedRule {
  profile: string;
  rule: string;
  /** Only if the profile has a challenger. */
  arm?: Arm;
}

const SHARE = "a share; use a number from 0 to 1";

const when = fields({
  precision: v.optional(list(precisionSchema)),
  latency: v.optional(durationSchema),
  deadline: v.optional(durationSchema),
});

const rules = list(
  fields({
    name,
    when: v.optional(when),
    require: v.optional(selectorSchema),
    prefer: v.optional(preferSchema),
    gpu: v.optional(gpuRequestSchema),
  }),
  LIMITS.rules,
);

const share = v.pipe(
  v.number(SHARE),
  v.check((value) => value >= 0 && value <= 1, SHARE),
);

/** @internal */
export const profileSchema: v.GenericSchema<Profile> = fields({
  type: name,
  rules,
  challenger: v.optional(fields({ rules, share: v.optional(share), seed: v.optional(integer()) })),
});

/** @internal */
export const profilesSchema: v.GenericSchema<Profile[]> = list(profileSchema);
