import * as v from "valibot";
import { isDictionary } from "./dictionary.js";
import { LIMITS } from "./limits.js";
import { choice, either, fields, integer, list, name, text } from "./schema-parts.js";
import { versionSchema } from "./schemas.js";

/** `apply` does not read a field that a plan only reports, so such a field may hold anything. */
const ignored = v.optional(v.unknown());
const steps = <S extends v.GenericSchema>(step: S): v.OptionalSchema<v.GenericSchema<v.InferOutput<S>[]>, undefined> =>
  v.optional(list(step));

const replica = { workload: name, replica: integer(0, LIMITS.replicas), name: ignored };
const task = { ...replica, task: name };
const gpus = v.optional(list(integer(0)));
const mig = v.optional(fields({ profile: name, start: integer(0) }));
const numa = v.optional(integer(0));

const runLength = integer(0);
const RUN_SCHEMAS = [
  fields({ placements: runLength }),
  fields({ evictions: runLength }),
  fields({ moves: runLength }),
  fields({ update: name }),
  fields({ startRollout: name }),
  fields({ endRollout: name }),
] as const;
const stepRun = either(RUN_SCHEMAS, (run) => {
  const hasKeyOf = ({ entries }: (typeof RUN_SCHEMAS)[number]): boolean =>
    isDictionary(run) && Object.keys(entries).some((key) => key in run);
  return Math.max(0, RUN_SCHEMAS.findIndex(hasKeyOf));
});

export const planSchema = fields({
  version: versionSchema,
  basis: text,
  placements: steps(fields({ ...task, node: name, gpus, mig, numa, pool: ignored, tier: ignored, degraded: ignored })),
  provisions: steps(
    fields({
      node: name,
      pool: name,
      tier: name,
      instanceType: name,
      zone: v.optional(text),
      daemons: ignored,
      launchMode: ignored,
      costPerHour: ignored,
      leadMs: ignored,
    }),
  ),
  evictions: steps(
    fields({
      ...task,
      node: name,
      reason: choice(["preempted", "scaled-down", "replaced", "node-lost"]),
      for: v.optional(name),
      budget: ignored,
    }),
  ),
  moves: steps(fields({ ...task, from: name, to: name, gpus, mig, numa })),
  unplaced: steps(
    fields({ ...replica, code: ignored, from: ignored, node: ignored, triedPools: ignored, reasons: ignored }),
  ),
  summary: ignored,
  warnings: ignored,
  obstacles: ignored,
  uncordons: steps(name),
  cordons: steps(name),
  removals: steps(name),
  stepOrder: steps(stepRun),
});

/** A plan whose form has been validated. Any of its lists may be missing. */
export type CheckedPlan = v.InferOutput<typeof planSchema>;
export type Step<List extends "placements" | "provisions" | "evictions" | "moves"> = NonNullable<
  CheckedPlan[List]
>[number];
