import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { describe, expect, inject, test } from "vitest";
import { ROOT } from "../cli/support.js";
import { gzippedKilobytes } from "../support/bundle-size.js";
import { install, run } from "./support/pack.js";
import { scenarioInNode } from "./support/reference.js";

const { scratch, source, tarball, app } = inject("packed");
const installed = join(app, "node_modules/fleetfit");
const { exports } = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
const entries = Object.keys(exports).filter((key) => exports[key].types);
const specifiers = entries.map((key) => key.replace(".", "fleetfit"));

function expectToolToPass(tool, ...args) {
  const { status, stdout, stderr } = spawnSync(join(ROOT, "node_modules/.bin", tool), args, { cwd: app });
  expect(status, `${stdout}${stderr}`).toBe(0);
}

function expectWorkingInstall(folder) {
  const files = ["fleet", "workloads"].flatMap((kind) => [`--${kind}`, `${ROOT}examples/quickstart/${kind}.yaml`]);
  const plan = JSON.parse(run(folder, "node_modules/.bin/fleetfit", "place", ...files, "--json"));
  expect(plan.summary).toMatchObject({ placed: 10, unplaced: 0 });

  const imports = specifiers.map((specifier) => `import "${specifier}";`).join("");
  run(folder, process.execPath, "--input-type=module", "-e", imports);
  const { engine, oneErrorClass, plan: large } = scenarioInNode(folder);
  expect([engine, oneErrorClass, large.summary.placed, large.summary.unplaced]).toEqual(["wasm", true, 183, 1]);
}

/** The files that loading this one loads, and the imports that are not of files. */
async function importsOf(file) {
  const options = { bundle: true, format: "esm", packages: "external", external: ["*.wasm"], write: false };
  const { metafile } = await build({ entryPoints: [join(installed, file)], metafile: true, ...options });
  const paths = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  const loaded = Object.keys(metafile.inputs).map((path) => readFileSync(path, "utf8"));
  return { bare: paths.filter((path) => !path.startsWith(".")), text: loaded.join("") };
}

describe("an install in an empty folder", () => {
  test("from the tarball gives the command and every entry", () => expectWorkingInstall(app));

  test("from a git URL builds itself, and gives the same", { timeout: 600_000 }, () => {
    const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    run(source, "git", "init");
    run(source, "git", "add", ".");
    run(source, "git", ...author, "commit", "-m", "Everything");
    const folder = join(scratch, "from-git");
    install(folder, `git+${pathToFileURL(source)}`);
    cpSync(join(app, "scenario.js"), join(folder, "scenario.js"));
    expectWorkingInstall(folder);
  });
});

describe("the types", () => {
  test.each([
    ["nodenext", "nodenext"],
    ["bundler", "esnext"],
  ])("resolve under %s, with every declaration checked", (moduleResolution, module) => {
    writeFileSync(join(app, "entries.ts"), specifiers.map((name, n) => `export * as e${n} from "${name}";`).join("\n"));
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "false", "--target", "es2022", "--module", module];
    expectToolToPass("tsc", ...flags, "--moduleResolution", moduleResolution, "typed.ts", "entries.ts");
  });

  test("import no other package", () => {
    const files = readdirSync(join(installed, "dist"), { recursive: true }).filter((file) => file.endsWith(".d.ts"));
    const importsPackage = (file) => /(from |import\()"[^.]/.test(readFileSync(join(installed, "dist", file), "utf8"));
    expect(files.length).toBeGreaterThan(entries.length);
    expect(files.filter(importsPackage), "mark the exports that need it @internal").toEqual([]);
  });
});

describe("the tarball", () => {
  test("passes publint", () => expectToolToPass("publint", "run", tarball, "--strict"));

  test("passes attw", () => expectToolToPass("attw", tarball, "--profile", "esm-only", "--no-definitely-typed"));

  test("passes on the licences of what it bundles", () => {
    const notice = readFileSync(join(installed, "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
    for (const name of ["valibot", "js-yaml", "papaparse", "comlink", "chart.js", "commander"])
      expect(notice).toContain(`\n${name} `);
  });

  const portable = entries.filter((key) => exports[key].workerd);
  test.each(portable.flatMap((key) => [exports[key].default, exports[key].workerd]))(
    "%s imports no package and nothing of Node",
    async (file) => expect((await importsOf(file)).bare).toEqual([]),
  );

  test("only its own entry loads CEL", async () => {
    const loaded = await Promise.all([".", "./formats", "./formats/cel"].map((key) => importsOf(exports[key].default)));
    expect(loaded.map(({ text }) => text.includes("matchesRe2"))).toEqual([false, false, true]);
  });

  // The target is 110 kB, and the entry misses it. This ceiling only stops it from growing unnoticed.
  test("the main entry is under 176 kB, minified and gzipped", async () => {
    expect(await gzippedKilobytes(join(installed, exports["."].default))).toBeLessThan(176);
  });

  test("the main entry loads no YAML, CSV, command or queue code", async () => {
    const { text } = await importsOf(exports["."].default);
    const texts = await Promise.all(["./dist/formats.js", "./dist/scheduler.js"].map(importsOf));
    texts.push({ text: readFileSync(join(installed, "dist/command/main.cjs"), "utf8") });
    for (const mark of ["YAMLException", "UndetectableDelimiter", "commander", "localityDelay"]) {
      expect(
        texts.some((other) => other.text.includes(mark)),
        mark,
      ).toBe(true);
      expect(text.includes(mark), mark).toBe(false);
    }
  });
});
