import { own } from "../../sdk/model/dictionary.js";
import type { OutputFlags } from "../flags.js";
import { style } from "../output/streams.js";
import { shown, table } from "../output/table.js";
import { percent } from "../output/words.js";
import { heading } from "./section.js";

const CELLS = 30;
const FIRST = ["cpu", "memory", "gpu"];

type Use = [resource: string, fraction: number];

function bar(fraction: number): string {
  const filled = Math.min(CELLS, Math.round(fraction * CELLS));
  return "█".repeat(filled) + "░".repeat(CELLS - filled);
}

function paintBar(text: string, [, fraction]: Use): string {
  const colour = fraction > 1 ? style.red : fraction > 0.9 ? style.yellow : style.green;
  return text.replace(/█+/, colour).replace(/░+/, style.dim);
}

/** Shows a bar for each resource: cpu, memory and gpu first, then the fullest of the others. */
export function* utilizationSection(
  utilization: Record<string, number>,
  flags: OutputFlags,
  before = utilization,
): Generator<string> {
  const rank = ([resource]: Use): number => (FIRST.includes(resource) ? FIRST.indexOf(resource) : FIRST.length);
  const uses = Object.entries(utilization).sort((a, b) => rank(a) - rank(b) || b[1] - a[1]);
  if (uses.length === 0) return;
  const earlier = ([resource]: Use): number => own(before, resource) ?? 0;
  const changes = uses.some((use) => earlier(use) !== use[1]);
  yield* heading("Utilization", changes ? "before → after" : undefined);
  yield* table(
    uses,
    [
      { cell: ([resource]) => resource },
      { cell: ([, fraction]) => bar(fraction), paint: paintBar },
      { cell: (use) => (changes ? `${percent(earlier(use))} →` : ""), align: "right" },
      { cell: ([, fraction]) => percent(fraction), align: "right" },
    ],
    { most: shown(8, flags) },
  );
}
