import { gzipSync } from "node:zlib";
import { build } from "esbuild";

/** Returns what an entry adds to an application, in kB: bundled with all that it imports, minified and gzipped. */
export async function gzippedKilobytes(entry: string): Promise<number> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
    logLevel: "error",
  });
  return gzipSync(outputFiles[0].text, { level: 9 }).length / 1000;
}
