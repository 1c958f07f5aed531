// Finds every problem of files that belong together: those of each file's form, then those across their entries.
import type { Kind } from "../../sdk/formats/format.js";
import { type Inspection, type InspectOptions, inspectTogether } from "../../sdk/formats/inspect.js";
import { fleetProblems } from "../../sdk/handle/index.js";
import { createFleet } from "../../sdk/index.js";
import { repeatedIds } from "../../sdk/model/consistency.js";
import { FleetfitError, withPlace } from "../../sdk/model/errors.js";
import type { FleetDocument } from "../../sdk/model/types.js";
import type { FormatFlags, PriceFlags } from "../flags.js";
import { celFor } from "./cel.js";
import { nameOf, readText, type TextFile } from "./files.js";
import { Joined } from "./origins.js";
import { pricingFor } from "./prices.js";

export interface CheckedFile extends Inspection {
  name: string;
}

export interface NamedFile {
  path: string;
  as?: Kind;
}

/** Finding the line of each takes a pass over its file. */
const MAX_CROSS_ERRORS = 100;

async function inspectFiles(
  named: readonly NamedFile[],
  { column: columns, ...options }: FormatFlags,
): Promise<CheckedFile[]> {
  const files: CheckedFile[] = [];
  const readable: (TextFile & InspectOptions & { file: CheckedFile })[] = [];
  for (const { path, as } of named) {
    const file: CheckedFile = { name: nameOf(path), errors: [], warnings: [], locate: (found) => found };
    files.push(file);
    try {
      const read = await readText(path);
      readable.push({ ...read, ...options, columns, cel: await celFor(read.text), as, file });
    } catch (error) {
      if (!(error instanceof FleetfitError)) throw error;
      file.errors.push(error);
    }
  }
  const inspections = inspectTogether(readable.map(({ file: _, ...given }) => given));
  for (const [index, { file }] of readable.entries()) Object.assign(file, inspections[index]);
  return files;
}

/** Says whether an error only follows from a node or a pool that is there, but was left out for a fault of its own. */
function followsFromFault(
  { code, segments }: FleetfitError,
  { running }: FleetDocument,
  files: readonly CheckedFile[],
): boolean {
  const faulty = files.filter(({ errors }) => errors.length > 0);
  if (faulty.some(({ fleet, workloads }) => !fleet && !workloads))
    return code === "unknown-node" || code === "unknown-pool";
  if (code === "unknown-pool")
    return faulty.some(({ errors }) => errors.some((error) => error.segments[0] === "pools"));
  if (code !== "unknown-node") return false;
  const node = running?.[Number(segments[1])].at[Number(segments[3])].node ?? "";
  const probe = new FleetfitError(code, "", { segments: ["nodes", 0] });
  // An entry with a count stands for ID-0, ID-1…
  return [node, node.replace(/-\d+$/, "")].some((id) => faulty.some((file) => file.locate(probe, { id }).line));
}

/** Returns no problem if the fleet loads, and then adds its warnings to `file`. */
function loadingProblems(document: FleetDocument, file: CheckedFile): Iterable<FleetfitError> {
  try {
    createFleet(document, {
      onWarning: (warning) =>
        file.warnings.push({ ...warning, message: withPlace(warning.message, { file: file.name }) }),
    });
    return [];
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
    return fleetProblems(document);
  }
}

/** Prices the fleet, and returns what that finds as the report of one more file. */
async function checkPrices(document: FleetDocument, flags: PriceFlags): Promise<CheckedFile> {
  const name = flags.prices?.map(nameOf).join(", ") ?? "--region";
  const file: CheckedFile = { name, errors: [], warnings: [], locate: (found) => found };
  try {
    const price = await pricingFor(flags, readText);
    price(document, (warning) => file.warnings.push(warning));
  } catch (error) {
    if (!(error instanceof FleetfitError)) throw error;
    file.errors.push(error);
  }
  return file;
}

export async function checkTogether(
  named: readonly NamedFile[],
  { prices, region, ...options }: FormatFlags & PriceFlags = {},
): Promise<CheckedFile[]> {
  const files = await inspectFiles(named, options);
  const hasPrices = prices !== undefined || region !== undefined;
  if (files.length === 0) return hasPrices ? [await checkPrices({}, { prices, region })] : [];
  const joined = new Joined();
  const document = joined.joinFleet(files.map((file) => [file, file.fleet]));
  const workloads = joined.joinWorkloads(files.map((file) => [file, file.workloads]));

  const found: FleetfitError[] = [];
  for (const problems of [loadingProblems(document, files[0]), repeatedIds(workloads, "workloads")]) {
    let seen = 0;
    for (const error of problems) {
      if (++seen > MAX_CROSS_ERRORS) {
        const message = `stopped after ${MAX_CROSS_ERRORS} problems across entries; there are more`;
        files[0].warnings.push({ code: "more-problems", message });
        break;
      }
      if (!followsFromFault(error, document, files)) found.push(joined.locate(error));
    }
  }
  for (const error of found) {
    const { errors } = files.find(({ name }) => name === error.file) ?? files[0];
    const isKnown = errors.some(
      ({ code, line, path }) => code === error.code && line === error.line && path === error.path,
    );
    if (!isKnown) errors.push(error);
  }
  for (const { errors } of files) errors.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  return hasPrices ? [...files, await checkPrices(document, { prices, region })] : files;
}
