// An answer is printed together with what it did not take into account.

import type { Warning } from "../../sdk/model/errors.js";
import { EXIT } from "../exit.js";
import type { OutputFlags } from "../flags.js";
import { jsonLines } from "./json.js";
import { shellComment } from "./shell.js";
import { heldWarnings, print, printWarning, streamsAreJoined, style, WIDTH } from "./streams.js";
import { safe, wrap } from "./text.js";

/** The warnings of this run are kept by message, since a file may be read twice. */
const warnings = new Map<string, Warning>();

/** Keeps a warning for the answer, and prints it to standard error. */
export function noteWarning(warning: Warning): void {
  warnings.set(warning.message, warning);
  // The answer repeats what is unchecked, and one reader needs it only once.
  if (warning.unchecked && streamsAreJoined()) heldWarnings.add(warning);
  else printWarning(warning);
}

export function warningsSoFar(): Warning[] {
  return [...warnings.values()];
}

function uncheckedSoFar(): Warning[] {
  return warningsSoFar().filter(({ unchecked }) => unchecked);
}

export function failsStrict({ strict }: OutputFlags): boolean {
  return strict === true && uncheckedSoFar().length > 0;
}

function* withUnchecked(report: Iterable<string>): Generator<string> {
  const unchecked = uncheckedSoFar();
  if (unchecked.length > 0) {
    yield style.yellow("Not checked, though it could change this answer:");
    for (const { message } of unchecked) yield* wrap(safe(message), WIDTH, "  - ", "    ");
    yield "";
  }
  yield* report;
}

/** A script stops at the first command that fails. Under `--strict`, what was not checked stops it before any. */
function* asScript(steps: Iterable<string>, flags: OutputFlags): Generator<string> {
  yield "set -e";
  for (const { message } of uncheckedSoFar()) yield shellComment(`Not checked: ${message}`);
  if (failsStrict(flags)) yield "exit 1";
  else yield* steps;
}

export interface Answer {
  /** This is printed for `--json`. */
  result: object;
  /** These lines are printed for a person. They are made only if they are printed. */
  report(): Iterable<string>;
  /** If these shell commands are given, they are printed in place of the report. */
  script?: Iterable<string>;
  /** It is false where something did not fit. */
  fits: boolean;
}

/** Prints an answer with its warnings, and returns the exit status that it stands for. */
export async function printAnswer({ result, report, script, fits }: Answer, flags: OutputFlags): Promise<number> {
  if (flags.json) await print(jsonLines({ ...result, warnings: warningsSoFar() }));
  else await print(script ? asScript(script, flags) : withUnchecked(report()));
  heldWarnings.clear();
  return fits && !failsStrict(flags) ? EXIT.done : EXIT.unplaced;
}
