import * as v from "valibot";
import { checkWorkload } from "../model/consistency.js";
import { FleetfitError, show, type WarningHandler } from "../model/errors.js";
import { warningHandlerSchema } from "../model/options.js";
import { choice, fields, list } from "../model/schema-parts.js";
import { fleetSchema, workloadSchema } from "../model/schemas.js";
import type { FleetDocument, Workload } from "../model/types.js";
import { parse } from "../model/validate.js";
import type { Contents, Kind, Writer } from "./format.js";
import { FORMAT_NAMES, type FormatName, formatNamed } from "./list.js";

export interface WriteOptions {
  /** Default: `fleetfit`. */
  format?: FormatName;
  /** It is told of all that the format cannot hold. */
  onWarning?: WarningHandler;
}

export const WRITABLE_FORMATS: readonly FormatName[] = FORMAT_NAMES.filter((name) => formatNamed(name).writer);

const writeOptionsSchema = fields({
  format: v.optional(choice(WRITABLE_FORMATS)),
  onWarning: v.optional(warningHandlerSchema),
});

export function writerOf(options: WriteOptions): Writer {
  const { format = "fleetfit" } = parse(writeOptionsSchema, options, ["options"]);
  return formatNamed(format).writer as Writer;
}

export function writeContents(contents: Contents, options: WriteOptions): string {
  return writerOf(options).write(contents, (code, message) => options.onWarning?.({ code, message }));
}

export function checkKind(kind: Kind, options: WriteOptions): void {
  if (writerOf(options).kinds.includes(kind)) return;
  const able = WRITABLE_FORMATS.filter((format) => writerOf({ format }).kinds.includes(kind));
  const what = kind === "fleet" ? "a fleet" : kind;
  throw new FleetfitError(
    "unknown-format",
    `${show(options.format)} cannot hold ${what}; use one of ${able.join(", ")}`,
  );
}

/** Writes a fleet document as text. */
export function writeFleet(fleet: FleetDocument, options: WriteOptions = {}): string {
  checkKind("fleet", options);
  return writeContents({ fleet: parse(fleetSchema, fleet) }, options);
}

/** Writes workloads as text. */
export function writeWorkloads(workloads: readonly Workload[], options: WriteOptions = {}): string {
  checkKind("workloads", options);
  const checked = parse(list(workloadSchema), workloads, ["workloads"]);
  for (const [index, workload] of checked.entries()) checkWorkload(workload, ["workloads", index]);
  return writeContents({ workloads: checked }, options);
}
