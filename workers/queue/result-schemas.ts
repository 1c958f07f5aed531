// These schemas check the results that workers send. The compiler holds them to sdk/simulate/results.ts.
import * as v from "valibot";
import type { NodeReason, Reason } from "../../sdk/model/results.js";
import { dictionary } from "../../sdk/model/schema-parts.js";
import type { SimulationKind } from "../../sdk/simulate/options.js";
import type { RunResults } from "../../sdk/simulate/results.js";

/** Accepts any text that looks like an error code or a reason. */
export function word<Word extends string>(): v.GenericSchema<Word> {
  return v.custom<Word>((value) => typeof value === "string" && /^[a-z-]+$/.test(value));
}

function numbers<const Keys extends [string, ...string[]]>(
  ...keys: Keys
): Record<Keys[number], v.NumberSchema<undefined>> {
  return v.entriesFromList(keys, v.number());
}

const utilization = dictionary(v.number());
const optionalText = v.optional(v.string());
const gauges = { ...numbers("waiting", "nodes", "costPerHour"), utilization };
const reasonCount = v.object({
  reason: word<Reason>(),
  nodes: v.number(),
  ...v.entriesFromList(["resource", "quota", "message", "budget"], optionalText),
  missing: v.optional(v.array(v.object({ name: v.string(), nodes: v.number() }))),
  inUse: v.optional(v.number()),
  nearest: v.optional(v.array(v.object({ topology: v.string(), domain: v.string(), ...numbers("fits", "needs") }))),
});

export const RESULT_SCHEMAS: { [Kind in SimulationKind]: v.GenericSchema<RunResults[Kind]> } = {
  fill: v.object({
    summary: v.object({
      ...numbers("placed", "unplaced", "nodes", "capacity"),
      costPerHour: v.optional(v.number()),
      measure: v.picklist(["gpu", "cpu"]),
      utilization,
      atFullLoad: v.optional(v.number()),
    }),
    curve: v.array(v.number()),
    detail: v.optional(
      v.object({
        stranded: v.array(
          v.object({ reason: word<NodeReason>(), resource: optionalText, missing: optionalText, share: v.number() }),
        ),
        nodes: v.array(v.object({ id: v.string(), utilization: v.number() })),
      }),
    ),
  }),
  replay: v.object({
    summary: v.object({
      ...numbers("durationMs", "placed", "unplaced", "preempted", "provisioned", "leadMs", "scaledIn", "cost"),
      peakWaiting: v.number(),
      beginsAt: optionalText,
      waitMs: v.object(numbers("median", "p99", "max")),
      utilization,
    }),
    curve: v.array(v.object({ timeMs: v.number(), ...gauges, peak: v.object(gauges) })),
  }),
  failures: v.object({
    summary: v.object({
      ...numbers("unplacedBefore", "cases", "survived", "worstUnplaced", "meanUnplaced", "unlabelled"),
      utilization,
    }),
    curve: v.array(v.number()),
    cases: v.array(
      v.object({
        ...numbers("nodes", "displaced", "unplaced", "preempted", "provisioned", "costPerHour", "leadMs"),
        lost: v.array(v.string()),
        workloads: v.array(
          v.object({
            workload: v.string(),
            unplaced: v.number(),
            reasons: v.optional(v.array(reasonCount)),
          }),
        ),
      }),
    ),
  }),
};
