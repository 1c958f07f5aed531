// Runs the linter on a made-up tree in which every layer imports every other, and checks which imports it refuses.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { beforeAll, expect, test } from "vitest";

const planner = (...names) => names.map((name) => `sdk/planner/${name}`);

/** These are the levels of docs/architecture.md, from the top down. */
const LEVELS = [
  ["examples/playground"],
  ["cli"],
  ["service"],
  ["workers"],
  ["sdk/simulate"],
  ["sdk/scheduler"],
  ["sdk/handle"],
  planner("fleet"),
  planner("consolidate"),
  planner("apply"),
  planner("moves"),
  planner("explain"),
  planner("plan.ts", "capacity"),
  planner("optimize"),
  planner("declare"),
  planner("groups"),
  planner("preemption"),
  planner("plan-builder.ts"),
  planner("decision", "evaluation-context.ts"),
  planner("solver-state.ts"),
  ["sdk/policies"],
  ["sdk/rules"],
  ["sdk/engine"],
  ["sdk/inventory"],
  ["sdk/model"],
];
const FORMATS = "sdk/formats";
const LAYERS = [...LEVELS.flat(), FORMATS];
const levelOf = (layer) => LEVELS.findIndex((level) => level.includes(layer));
const fileOf = (layer) => (layer.endsWith(".ts") ? layer : `${layer}/some.ts`);

function mayImport(from, to) {
  if (to === "sdk/model") return true;
  if (from === FORMATS) return false;
  if (to === FORMATS) return levelOf(from) <= levelOf("workers");
  const handle = levelOf("sdk/handle");
  if (levelOf(from) < handle && levelOf(to) >= handle) return false;
  return levelOf(from) <= levelOf(to);
}

const pairs = LAYERS.flatMap((from) => LAYERS.filter((to) => to !== from).map((to) => [from, to]));

/** Each case is a file, what it imports, and the rule that must refuse that. */
const CASES = [
  ["sdk/scheduler/some.ts", "sdk/handle/index.ts", "no rule"],
  ["sdk/simulate/fill/some.ts", "sdk/handle/index.ts", "no rule"],
  ["workers/shards/some.ts", "sdk/handle/index.ts", "no rule"],
  ["sdk/scheduler/queue/some.ts", "sdk/planner/decision/request.ts", "noRestrictedImports"],
  ["sdk/scheduler/some.ts", "sdk/scheduler/local/index.ts", "noRestrictedImports"],
  ["sdk/index.ts", "sdk/scheduler/index.ts", "noRestrictedImports"],
  ["workers/index.ts", "workers/threads/node-platform.ts", "noRestrictedImports"],
  ["workers/pool/some.ts", "workers/queue/worker.ts", "noRestrictedImports"],
  ["workers/node.ts", "workers/threads/node-platform.ts", "no rule"],
  ["service/agent/some.ts", "service/protocol/messages.ts", "no rule"],
  ["service/agent/some.ts", "service/store/database.ts", "noRestrictedImports"],
  ["service/client/some.ts", "service/controller/term.ts", "noRestrictedImports"],
  ["service/controller/some.ts", "service/http/app.ts", "noRestrictedImports"],
  ["service/store/some.ts", "service/controller/term.ts", "noRestrictedImports"],
  ["sdk/model/some.ts", "node:fs", "noNodejsModules"],
  ["sdk/scheduler/some.ts", "node:fs", "noNodejsModules"],
  ["workers/pool/some.ts", "node:fs", "noNodejsModules"],
  ["sdk/scheduler/local/some.ts", "node:fs", "no rule"],
  ["workers/queue/some.ts", "node:fs", "no rule"],
  ["sdk/model/chicken.ts", "sdk/model/egg.ts", "noImportCycles"],
  ["sdk/model/egg.ts", "sdk/model/chicken.ts", "noImportCycles"],
];

function specifierOf(file, target) {
  if (target.startsWith("node:")) return target;
  return posix
    .relative(posix.dirname(file), target)
    .replace(/^(?!\.)/, "./")
    .replace(/\.ts$/, ".js");
}

/** Returns the rules that refuse a file's import of a target. */
let rulesAgainst: (file: string, target: string) => string[];

beforeAll(() => {
  const imports = new Map();
  for (const [file, target] of [...pairs.map((pair) => pair.map(fileOf)), ...CASES]) {
    imports.set(file, [...(imports.get(file) ?? []), target]);
  }
  const root = mkdtempSync(join(tmpdir(), "fleetfit-layers-"));
  for (const name of ["biome.json", "biome.layers.jsonc", "package.json"]) copyFileSync(name, join(root, name));
  for (const [file, targets] of imports) {
    mkdirSync(join(root, dirname(file)), { recursive: true });
    const lines = targets.map((target, index) => `import { x${index} } from "${specifierOf(file, target)}";\n`);
    writeFileSync(join(root, file), lines.join(""));
  }
  const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");
  const flags = ["--vcs-enabled=false", "--reporter=json", "--max-diagnostics=none"];
  const { stdout } = spawnSync(process.execPath, [biome, "lint", ...flags], { cwd: root, maxBuffer: 2 ** 26 });
  rmSync(root, { recursive: true });
  const { diagnostics } = JSON.parse(stdout);
  rulesAgainst = (file, target) =>
    diagnostics
      .filter(({ severity, location }) => severity === "error" && location.path === file)
      .filter(({ location }) => imports.get(file)[location.start.line - 1] === target)
      .map(({ category }) => category.split("/").at(-1));
});

test("an import is refused exactly if it points up, or goes around the handle", () => {
  const refused = pairs.filter(([from, to]) => rulesAgainst(fileOf(from), fileOf(to)).includes("noRestrictedImports"));
  expect(refused).toEqual(pairs.filter(([from, to]) => !mayImport(from, to)));
});

test.each(CASES)("%s importing %s is refused by %s", (file, target, rule) => {
  expect(rulesAgainst(file, target)).toEqual(rule === "no rule" ? [] : [rule]);
});

test("every folder of the SDK and of the planner has its level", () => {
  const folders = ["sdk", "sdk/planner"].flatMap((parent) =>
    readdirSync(parent, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => `${parent}/${name}`),
  );
  expect(folders.filter((folder) => !LAYERS.includes(folder))).toEqual(["sdk/planner"]);
});

test("only the engine and the inventory read the arena by address", () => {
  const files = ["sdk", "workers", "service", "cli"].flatMap((root) =>
    readdirSync(root, { recursive: true }).map((name) => `${root}/${name.replaceAll("\\", "/")}`),
  );
  const readers = files.filter((file) => file.endsWith(".ts") && /\b(f64|f32|i32)\[/.test(readFileSync(file, "utf8")));
  expect(readers.length).toBeGreaterThan(0);
  expect(readers.filter((file) => !/^sdk\/(engine|inventory)\//.test(file))).toEqual([]);
});
