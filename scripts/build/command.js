// Builds the command: a small launcher, one script that it runs, and V8's code cache for that script.
import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { bundle } from "./bundle.js";

const FOLDER = "dist/command";

/** These are large, seldom needed and share nothing with the rest, so each gets a file that is read only on use. */
const SET_ASIDE = [
  { file: "thread.cjs", filter: /\/build\/thread\.js$/, value: 'require("./build/thread.js").default' },
  { file: "report.cjs", filter: /\/build\/report\.js$/, value: 'require("./build/report.js").default' },
  { file: "cel.cjs", filter: /^@marcbachmann\/cel-js$/, value: 'require("@marcbachmann/cel-js")' },
  { file: "re2.cjs", filter: /^re2js$/, value: 'require("re2js")' },
];

const setAside = {
  name: "set-aside",
  setup({ onResolve }) {
    for (const { file, filter } of SET_ASIDE) onResolve({ filter }, () => ({ path: `./${file}`, external: true }));
  },
};

/** `settings` are those of esbuild that the command shares with the library. */
export async function buildCommand(settings) {
  const commonJs = { ...settings, format: "cjs", supported: { "dynamic-import": false } };
  for (const { file, value } of SET_ASIDE) {
    const stdin = { contents: `module.exports = ${value};`, resolveDir: "." };
    await bundle({ ...commonJs, stdin, outfile: `${FOLDER}/${file}` });
  }
  await bundle({
    ...commonJs,
    entryPoints: ["cli/main.ts"],
    outfile: `${FOLDER}/main.cjs`,
    plugins: [setAside],
    // The script's value is a function, which cli/launch/script.ts calls.
    banner: { js: '(function (module, require) { "use strict";' },
    footer: { js: "})" },
  });
  await bundle({ ...settings, entryPoints: ["cli/launch/bin.ts"], outfile: "dist/cli.js" });
  await bundle({ ...settings, entryPoints: ["cli/launch/keeper.ts"], outfile: `${FOLDER}/keeper.js` });
  chmodSync("dist/cli.js", 0o755);

  await bundle({ ...settings, entryPoints: ["scripts/build/fill-cache.js"], outfile: "build/fill-cache.js" });
  // A cache that is made under other V8 flags than the default ones would be refused.
  const env = { ...process.env, NODE_OPTIONS: "" };
  execFileSync(process.execPath, ["build/fill-cache.js", FOLDER], { env, stdio: "pipe" });
}
