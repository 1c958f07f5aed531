// Runs the conformance suite in test/conformance/ on many seeds. `npm run conformance -- --help` lists its flags.
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const outfile = "build/conformance.js";
const entryPoints = ["test/conformance/main.ts"];
await build({ entryPoints, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });
await import(pathToFileURL(outfile).href);
