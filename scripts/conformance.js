// Runs the conformance suite in test/conformance/ on many seeds. `npm run conformance -- --help` lists its flags.
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const outfile = "build/conformance.js";
const entryPoints = ["test/conformance/main.ts"];
// A scenario goes by its function's name, which bundling must not change.
const options = { bundle: true, keepNames: true, format: "esm", platform: "node", packages: "external" };
await build({ entryPoints, outfile, ...options });
await import(pathToFileURL(outfile).href);
