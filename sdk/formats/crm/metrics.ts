// Turns the `metrics.csv` of a profiling run into requests, as the draft's manifest generator does.
import { isDictionary } from "../../model/dictionary.js";
import { FleetfitError, show } from "../../model/errors.js";
import { MEBIBYTE, toQuantity } from "../../model/quantity.js";
import { workloadSchema } from "../../model/schemas.js";
import type { Workload } from "../../model/types.js";
import { parse } from "../../model/validate.js";
import type { Format, Headroom, ReadSettings } from "../format.js";
import type { Source } from "../source.js";
import { findHeader, type Header, type Row, readRows } from "../table/grid.js";
import { type NumberHint, NumberReader } from "../table/numbers.js";

const TITLES = ["category", "metric", "value"];

/** Only these rows count. The key is `category,metric` in lower case. */
const MEASURES = new Map<string, "cpu" | "memory">([
  ["prometheus,workload_cpu_cores", "cpu"],
  ["cpu,ffmpeg cpu demand", "cpu"],
  ["prometheus,workload_memory_bytes", "memory"],
]);

/** These are the largest measurements of one service. */
interface Peaks {
  line: number;
  cpu?: number;
  memory?: number;
}

export const crmMetrics: Format<"crm-metrics"> = {
  name: "crm-metrics",
  recognizes: (source) => headerOf(source) !== undefined,
  holds: () => ["workloads"],
  readWorkloads,
};

function headerOf({ text }: Source): Header | undefined {
  const header = findHeader(text, (title) => TITLES.includes(title.toLowerCase()));
  return header?.known === TITLES.length ? header : undefined;
}

function readWorkloads(source: Source, { headroom }: ReadSettings): Workload[] {
  const header = headerOf(source);
  if (!header) throw new FleetfitError("missing-key", `the header is missing; it has ${TITLES.join(", ")} and role`);
  const titles = header.titles.map((title) => title.toLowerCase());
  const cellOf = ({ cells }: Row, title: string): string => cells[titles.indexOf(title)] ?? "";
  const rows = readRows(source.text, header);
  const numbers = new NumberReader(header.delimiter, () => rows.map((row) => cellOf(row, "value")));
  const services = new Map<string, Peaks>();
  for (const row of rows) {
    const measure = MEASURES.get(`${cellOf(row, "category")},${cellOf(row, "metric")}`.toLowerCase());
    if (!measure) continue;
    const service = cellOf(row, "service") || cellOf(row, "role") || serviceInScope(cellOf(row, "scope"));
    if (!service) {
      source.unchecked("skipped-row", "the row names no service or role, and is left out", row);
      continue;
    }
    const peaks = services.get(service) ?? { line: row.line };
    services.set(service, peaks);
    const value = source.attempt(row, () =>
      readValue(cellOf(row, "value"), numbers, { isWhole: measure === "memory" }),
    );
    peaks[measure] = Math.max(peaks[measure] ?? 0, value ?? 0);
  }
  if (services.size === 0) {
    throw new FleetfitError("missing-key", "no service has rows for workload_cpu_cores and workload_memory_bytes");
  }
  return [...services].flatMap(([id, peaks]) => source.attempt(peaks, () => toWorkload(id, peaks, headroom)) ?? []);
}

function serviceInScope(json: string): string | undefined {
  let scope: unknown;
  try {
    scope = JSON.parse(json);
  } catch {
    // A scope may also be a plain word, such as `process`.
    return undefined;
  }
  if (!isDictionary(scope)) return undefined;
  const named = scope.service || scope.role;
  if (typeof named === "string") return named;
  const pods = [scope.pod, scope.exported_pod].filter((pod) => typeof pod === "string");
  return /-(decoder|encoder)-/.exec(pods.join(" "))?.[1];
}

function readValue(cell: string, numbers: NumberReader, hint: NumberHint): number {
  const average = /(?:^|;) ?avg=([^;]+)/.exec(cell)?.[1];
  const figure = average === undefined ? numbers.read(cell, hint) : { digits: average, rest: "" };
  const value = figure?.rest === "" ? Number(figure.digits) : Number.NaN;
  if (value >= 0 && Number.isFinite(value)) return value;
  const problem = `${show(cell)} is not a measurement; use a number, 0 or more, or avg=…;min=…;max=…`;
  throw new FleetfitError("invalid-value", problem, { segments: ["value"] });
}

/** Multiplies, and rounds away the error that floating point leaves in the last bit. */
const times = (a: number, b: number): number => Number((a * b).toPrecision(15));

function toWorkload(id: string, peaks: Peaks, { cpu = 1.2, memory = 1.25 }: Headroom = {}): Workload {
  if (peaks.cpu === undefined || peaks.memory === undefined) {
    const missing = peaks.cpu === undefined ? "CPU (workload_cpu_cores)" : "memory (workload_memory_bytes)";
    throw new FleetfitError("missing-key", `the service ${show(id)} has no figure for ${missing}; profile both`);
  }
  const thousandths = Math.round(times(peaks.cpu * 1000, cpu));
  const measured = Math.ceil(Math.floor(peaks.memory) / MEBIBYTE);
  const mebibytes = Math.ceil(Math.floor(times(measured, memory)) / 8) * 8;
  return parse(workloadSchema, {
    id,
    resources: { cpu: toQuantity(thousandths, "cpu"), memory: `${mebibytes}Mi` },
    annotations: { headroom: `${peaks.cpu} cores measured x ${cpu}, ${measured}Mi measured x ${memory}` },
  });
}
