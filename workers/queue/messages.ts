// These messages pass through Redis. Anyone with access to it may have written them, so each is checked on reading.
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import * as v from "valibot";
import type { ErrorCode } from "../../sdk/model/errors.js";
import { LIMITS } from "../../sdk/model/limits.js";
import type { SimulateOptions } from "../../sdk/simulate/options.js";
import type { Run } from "../../sdk/simulate/results.js";
import { namesOf } from "../../sdk/simulate/runner.js";
import { expand, type Scenario, type Sweep } from "../../sdk/simulate/sweep.js";
import { type Reply, unwrap } from "../threads/wire.js";
import { QueueError } from "./queue-error.js";
import { RESULT_SCHEMAS, word } from "./result-schemas.js";

export async function packOptions(options: SimulateOptions): Promise<Buffer> {
  let bytes: Buffer | undefined;
  try {
    bytes = Buffer.from(JSON.stringify(options));
  } catch (error) {
    // A RangeError means that the JSON is too long for a string.
    if (!(error instanceof RangeError)) throw error;
  }
  if (bytes && bytes.length <= LIMITS.fileBytes) return promisify(gzip)(bytes, { level: 1 });
  throw new QueueError(`the input is more than a queue's limit of ${LIMITS.fileBytes / 2 ** 20} MiB; split the sweep`);
}

/** The options are validated like any caller's. Each run validates the documents in them. */
export async function unpackSweep(packed: Buffer): Promise<Sweep> {
  const bytes = await promisify(gunzip)(packed, { maxOutputLength: LIMITS.fileBytes });
  return expand(JSON.parse(bytes.toString()));
}

const jobDataSchema = v.object({ position: v.number() });
export type RunJobData = v.InferOutput<typeof jobDataSchema>;

export function readScenario(data: unknown, { scenarios }: Sweep): Scenario {
  const scenario = v.is(jobDataSchema, data) ? scenarios[data.position] : undefined;
  if (!scenario) throw new QueueError("the job names no run of its sweep");
  return scenario;
}

const errorReplySchema = v.object({
  error: v.object({
    code: word<ErrorCode>(),
    problem: v.string(),
    segments: v.array(v.union([v.string(), v.number()])),
    file: v.optional(v.string()),
    document: v.optional(v.number()),
    line: v.optional(v.number()),
  }),
});

/** Returns the run that a worker answered with, or throws the error that the worker reported. */
export function readAnswer(answer: unknown, { config, scenarios }: Sweep, position: number): Run {
  const names = Object.entries(namesOf(config, scenarios[position])).map(([key, name]) => [key, v.literal(name)]);
  const isRun =
    v.is(v.strictObject({ value: RESULT_SCHEMAS[config.kind] }), answer) &&
    v.is(v.object(Object.fromEntries(names)), answer.value);
  if (isRun || v.is(errorReplySchema, answer)) return unwrap(answer as Reply<Run>);
  throw new QueueError(`the queue holds something else than the result of run ${position + 1}; who else writes to it?`);
}
