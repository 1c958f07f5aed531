// Measures what embedding costs: the main entry's size, a cold start in Node, and a scan in Chromium.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { type BuildOptions, build } from "esbuild";
import { CHROMIUM, launchChromium } from "../test/support/browser.js";
import { gzippedKilobytes } from "../test/support/bundle-size.js";
import { medians, round, verdict } from "./support/measure.js";

const FIRST_PLACEMENT = `import { createFleet } from "fleetfit";
const fleet = createFleet({ nodes: [{ id: "n", count: 4, resources: { cpu: 8, memory: "32Gi" } }] }, { engine: "wasm" });
if (fleet.place({ id: "w", resources: { cpu: 1, memory: "1Gi" } }).summary.placed !== 1) process.exit(1);`;

async function bundled(entry: string, options: BuildOptions): Promise<string> {
  const { outputFiles } = await build({
    ...options,
    entryPoints: [entry],
    bundle: true,
    write: false,
    logLevel: "error",
  });
  return outputFiles[0].text;
}

async function size(): Promise<void> {
  const kilobytes = await gzippedKilobytes("dist/index.js");
  verdict("the main entry, minified and gzipped, Wasm included", kilobytes, "at most", 110, " kB");
}

function coldStart(): void {
  writeFileSync("build/bench/first-placement.js", FIRST_PLACEMENT);
  writeFileSync("build/bench/empty.js", "");
  // The environment is empty: NODE_OPTIONS or NODE_EXTRA_CA_CERTS would slow both sides alike, and flatter the ratio.
  const node = (args: string[]) => (): unknown => execFileSync(process.execPath, args, { env: {} });
  const ms = medians(
    {
      bare: node(["-e", "0"]),
      empty: node(["build/bench/empty.js"]),
      placing: node(["build/bench/first-placement.js"]),
    },
    15,
  );
  console.log(
    `A new process: node -e 0, ${round(ms.bare)} ms; an empty module, ${round(ms.empty)} ms; placing, ${round(ms.placing)} ms`,
  );
  verdict("import and a first placement, against node -e 0", ms.placing / ms.bare, "at most", 2);
}

async function scanInChromium(): Promise<void> {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.addScriptTag({ content: await bundled("bench/support/scan-page.ts", { globalName: "bench" }) });
    const { wasm, js } = await page.evaluate<Record<string, number>>("bench.timeScans(100_000)");
    console.log(
      `One scan in Chromium ${browser.version()}: Wasm, ${round(1000 * wasm)} µs; JS, ${round(1000 * js)} µs`,
    );
    verdict("full scan, 100k nodes, in Chromium, Wasm against JS", js / wasm, "at least", 4);
  } finally {
    await browser.close();
  }
}

await size();
coldStart();
if (CHROMIUM) await scanInChromium();
