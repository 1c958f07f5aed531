import { MEBIBYTE, toQuantity, toUnits } from "../../model/quantity.js";
import { SHORT_HOST } from "../../model/selector.js";
import type { Condition, Resources, SelectorTerm, Workload } from "../../model/types.js";
import { compact } from "../compact.js";
import { formatFloat32 } from "./float32.js";
import type { NeedsRecord } from "./token.js";

/** Translates a token's values into the workload that is placed as they ask. */
export function toWorkload(needs: NeedsRecord, id: string): Workload {
  // Every machine can run the backends `wasm` and `native`.
  const runsAnywhere = needs.b.includes("wasm") || needs.b.includes("native");
  const hasOneBackend = !runsAnywhere && needs.b.length === 1 && needs.b[0] !== "";
  const leader = needs.ls ? null : needs.co;
  const replicas = needs.ls ? needs.gs || "all" : leader === null ? needs.r : "all";
  return compact<Workload>({
    id,
    replicas,
    resources: resourcesOf(needs),
    capabilities: hasOneBackend ? [...needs.b] : undefined,
    require: {
      ...(!runsAnywhere && !hasOneBackend && { capability: [...needs.b] }),
      ...(needs.ar !== null && { arch: needs.ar }),
      ...(needs.mm > 0 && { "resources.memory": { gt: needs.mm * MEBIBYTE - 1 } }),
    },
    avoid: [...needs.av.map(selectorOf), ...(needs.ls && needs.gm.length > 0 ? [noneOf(needs.gm)] : [])],
    prefer: needs.pf.map((term) => ({ where: selectorOf(term), weight: 1 })),
    with: leader === null ? undefined : [{ workloads: { workload: leader } }],
    apart: replicas === "all" ? undefined : [{ workloads: { workload: id } }],
    priority: needs.pr || undefined,
    policy: needs.sp === "pack" ? "binpack" : "spread",
    migrate: needs.mg === "never" ? "never" : undefined,
  });
}

function resourcesOf({ cpu, mem }: NeedsRecord): Resources {
  const cores = formatFloat32(cpu);
  const thousandths = toUnits(cores, 1000, "up");
  return {
    // Too large a figure stays as it was written, for the message that refuses it.
    ...(cpu > 0 && { cpu: Number.isFinite(thousandths) ? toQuantity(thousandths, "cpu") : cores }),
    ...(mem > 0 && { memory: toQuantity(mem * MEBIBYTE, "memory") }),
  };
}

/** Returns the label that a term tests, and the value that it looks for. */
function labelOf(term: string): [key: string, value: string] {
  const colon = term.indexOf(":");
  if (colon < 0) return ["capability", term];
  const [kind, value] = [term.slice(0, colon), term.slice(colon + 1)];
  // A name with a dot is a whole host name. A name without one is compared with the host's first part.
  return [kind === "host" && !value.includes(".") ? SHORT_HOST : kind, value];
}

function selectorOf(term: string): SelectorTerm {
  const [key, value] = labelOf(term);
  return { [key]: value };
}

/**
 * Selects the machines outside a group. The workload avoids them, which leaves `require` free to test the same labels.
 */
function noneOf(terms: readonly string[]): SelectorTerm {
  const selector: Record<string, Condition & { not: string[] }> = {};
  for (const [key, value] of terms.map(labelOf)) {
    selector[key] ??= { not: [] };
    selector[key].not.push(value);
  }
  return selector;
}
