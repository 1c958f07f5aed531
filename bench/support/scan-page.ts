// anywhere.bench.ts runs this script in Chromium.
import { createFleet } from "../../sdk/index.js";
import { busyFleet } from "./fleets.js";
import { fullScan } from "./full-scan.js";
import { medians } from "./measure.js";

/** A browser's clock is too coarse for one scan. */
const SCANS = 20;

export function timeScans(nodes: number): Record<"wasm" | "js", number> {
  const document = busyFleet(nodes, true);
  const [wasm, js] = (["wasm", "js"] as const).map((engine) => {
    const scan = fullScan(createFleet(document, { engine }));
    return (): void => {
      for (let count = 0; count < SCANS; count++) scan();
    };
  });
  const ms = medians({ wasm, js });
  return { wasm: ms.wasm / SCANS, js: ms.js / SCANS };
}
