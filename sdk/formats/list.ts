import { crm } from "./crm/index.js";
import { crmMetrics } from "./crm/metrics.js";
import { fleetfit } from "./fleetfit/index.js";
import type { Format } from "./format.js";
import { kubernetes } from "./kubernetes/index.js";
import { needs } from "./needs/index.js";
import { nvidiaSmi } from "./nvidia-smi/index.js";
import { csv } from "./table/index.js";

/**
 * The first that recognizes a source reads it. Those that judge by the text come before those that parse it as JSON
 * or YAML, and our own, which takes whatever is left, comes last.
 */
export const FORMATS = [
  nvidiaSmi,
  needs,
  crmMetrics,
  csv,
  crm,
  kubernetes,
  fleetfit, // last
] as const satisfies readonly Format[];

export type FormatName = (typeof FORMATS)[number]["name"];

export const FORMAT_NAMES: readonly FormatName[] = FORMATS.map(({ name }) => name);

export function formatNamed(name: FormatName): Format<FormatName> {
  return FORMATS[FORMAT_NAMES.indexOf(name)];
}
