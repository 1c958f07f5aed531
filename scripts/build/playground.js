import { bundle } from "./bundle.js";
import { writeLicences } from "./licences.js";

/** Static files that any web server can host. The kernel must have been built. */
export async function buildPlayground(outdir) {
  const sources = { index: "index.html", main: "main.tsx", worker: "solver/worker.ts", style: "styles/index.css" };
  await bundle({
    entryPoints: Object.entries(sources).map(([out, path]) => ({ in: `examples/playground/${path}`, out })),
    outdir,
    format: "esm",
    minify: true,
    loader: { ".html": "copy", ".yaml": "text", ".csv": "text", ".txt": "text" },
  });
  writeLicences(`${outdir}/THIRD-PARTY-LICENSES.txt`);
}
