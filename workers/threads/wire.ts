// Structured cloning and JSON both strip an error of its class and code, so errors cross as plain data.
import { type ErrorCode, FleetfitError, type Place } from "../../sdk/model/errors.js";

export type Reply<T> = { value: T } | { error: Place & { code: ErrorCode; problem: string } };

/** Catches a FleetfitError as data. Any other error is a bug, and is thrown again. */
export function reply<T>(work: () => T): Reply<T> {
  try {
    return { value: work() };
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
    const { code, problem, segments, file, document, line } = error;
    return { error: { code, problem, segments, file, document, line } };
  }
}

export function unwrap<T>(answer: Reply<T>): T {
  if (!("error" in answer)) return answer.value;
  throw new FleetfitError(answer.error.code, answer.error.problem, answer.error);
}
