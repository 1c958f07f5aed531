// This serves the `validate` command, and is not part of the package's entries.
import { FleetfitError } from "../model/errors.js";
import type { Contents, Kind, ReadEntry } from "./format.js";
import type { FormatName } from "./list.js";
import { Input, type ReadOptions } from "./read.js";
import type { Listeners, PlacedWarning } from "./source.js";

export interface InspectOptions extends Omit<ReadOptions, "onWarning"> {
  /** Default: what the file holds. */
  as?: Kind;
}

/** With errors, `fleet` and `workloads` hold only the parts that could be read. */
export interface Inspection extends Contents {
  format?: FormatName;
  /** The errors are in order of line. */
  errors: FleetfitError[];
  warnings: PlacedWarning[];
  /** Places in the file an error that `createFleet` or `plan` found in its contents. */
  locate(error: FleetfitError, entry?: ReadEntry): FleetfitError;
}

/** Returns every problem of a file, and what the file holds. */
export function inspect(text: string, options: InspectOptions = {}): Inspection {
  return inspectTogether([{ text, ...options }])[0];
}

/** Inspects files that are read in one run, and so may refer to each other. */
export function inspectTogether(files: readonly (InspectOptions & { text: string })[]): Inspection[] {
  const opened = files.map(({ text, ...options }) => open(text, options));
  Input.acquaint(opened.flatMap(({ input }) => input ?? []));
  return opened.map(({ read }) => read());
}

function open(text: string, { as, ...options }: InspectOptions): { input?: Input; read(): Inspection } {
  // By message, since a file that is read for both kinds shows some of its problems twice.
  const errors = new Map<string, FleetfitError>();
  const warnings = new Map<string, PlacedWarning>();
  const listeners: Listeners = {
    onError: (error) => errors.set(error.message, error),
    onWarning: (warning) => warnings.set(warning.message, warning),
  };
  function attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof FleetfitError)) throw error;
      errors.set(error.message, error);
      return undefined;
    }
  }
  const input = attempt(() => new Input(text, options, listeners));
  const read = (): Inspection => ({
    format: input?.format,
    ...attempt(() => input?.contents(as ? [as] : input.holds())),
    errors: byLine(errors.values()),
    warnings: byLine(warnings.values()),
    locate: (error, entry) => input?.locate(error, entry) ?? error,
  });
  return { input, read };
}

function byLine<T extends { line?: number }>(findings: Iterable<T>): T[] {
  return [...findings].sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
}
