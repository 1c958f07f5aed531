// Builds everything that the package ships into dist/. `--debug` keeps the kernel's assertions, and the code's names and layout.
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import asc from "assemblyscript/asc";
import { bundle } from "./build/bundle.js";
import { buildCommand } from "./build/command.js";
import { writeKernelLayout } from "./build/kernel-layout.js";
import { writeLicences } from "./build/licences.js";
import { writeOpenApi } from "./build/openapi.js";
import { writeSchemas } from "./build/schemas.js";
import { writeTypes } from "./build/types.js";

const debug = process.argv.includes("--debug");

/** These run wherever JavaScript does, and so are also built for workerd. */
const PORTABLE_ENTRIES = {
  index: "sdk/index.ts",
  formats: "sdk/formats/index.ts",
  "formats-cel": "sdk/formats/cel/index.ts",
  simulate: "sdk/simulate/index.ts",
  scheduler: "sdk/scheduler/index.ts",
};
const OTHER_ENTRIES = {
  workers: "workers/index.ts",
  "workers-node": "workers/node.ts",
  client: "service/client/index.ts",
  "scheduler-local": "sdk/scheduler/local/index.ts",
};

/** Makes build/NAME.js, a module whose default export is the text. */
function embed(name, text) {
  writeFileSync(`build/${name}.js`, `export default ${JSON.stringify(text)};\n`);
  writeFileSync(`build/${name}.d.ts`, "declare const text: string;\nexport default text;\n");
}

async function buildKernel() {
  await writeKernelLayout("build/kernel-layout.ts");
  const streams = { stdout: process.stdout, stderr: process.stderr };
  const { error } = await asc.main(["--target", debug ? "debug" : "release"], streams);
  if (error) throw error;
  // Embedded as text, so that users host no file and configure no bundler. Base64 would be shorter, but hides
  // repeats from gzip.
  embed("kernel", readFileSync("build/kernel.wasm", "hex"));
  writeFileSync("build/kernel.d.wasm.ts", "declare const module: WebAssembly.Module;\nexport default module;\n");
}

/** A whole script as text: that of a report's page, or of a thread. */
async function embedScript(name, entry) {
  const { outputFiles } = await bundle({ entryPoints: [entry], minify: true, write: false });
  embed(name, outputFiles[0].text);
}

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const SHIPPED = {
  format: "esm",
  // Less text loads sooner. Lines stay short, since Node prints the one that threw.
  minify: !debug,
  lineLimit: 120,
  platform: "neutral",
  external: ["node:*", ...Object.keys({ ...dependencies, ...peerDependencies })],
};

function buildEntries(entryPoints, outdir, plugins = []) {
  // Entries share chunks, and so one FleetfitError class.
  return bundle({ ...SHIPPED, entryPoints, outdir, plugins, chunkNames: "chunks/[name]-[hash]", splitting: true });
}

/** workerd refuses to compile Wasm from bytes, so there one module is swapped for one that imports the file. */
async function buildForWorkerd() {
  const importWasm = {
    name: "import-wasm",
    setup({ onResolve }) {
      onResolve({ filter: /\/wasm-module\.js$/ }, () => ({ path: resolve("sdk/engine/wasm-module.workerd.ts") }));
      // The module that imports it is in a chunk, since several entries share it.
      onResolve({ filter: /\/kernel\.wasm$/ }, () => ({ path: "./kernel.wasm", external: true }));
    },
  };
  await buildEntries(PORTABLE_ENTRIES, "dist/workerd", [importWasm]);
  copyFileSync("build/kernel.wasm", "dist/workerd/chunks/kernel.wasm");
}

rmSync("dist", { recursive: true, force: true });
await buildKernel();
await embedScript("report", "cli/simulate/report/page/main.ts");
await embedScript("thread", "workers/threads/thread-main.ts");
await buildEntries({ ...PORTABLE_ENTRIES, ...OTHER_ENTRIES }, "dist");
await buildCommand(SHIPPED);
await buildForWorkerd();
await writeSchemas("dist/schemas");
await writeOpenApi("dist/schemas/openapi.json");
writeTypes();
writeLicences("dist/THIRD-PARTY-LICENSES.txt");
