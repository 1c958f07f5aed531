// Runs many seeds, and prints the figures. The status is 1 if an answer was refuted, or a seed could not be run.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import { findProgram } from "../support/programs.js";
import { KINDS } from "./control-plane/api.js";
import { ControlPlane } from "./control-plane/control-plane.js";
import { PROGRAMS } from "./control-plane/programs.js";
import { runSeed, VERDICTS } from "./run-seed.js";
import { NAMED_SCENARIOS, SCENARIOS, scenarioOf } from "./scenarios/index.js";

const SEED_TIMEOUT_MS = 300_000;

const atLeast = (least) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number of ${least} or more.`);
};

const scenarios = [...SCENARIOS, ...NAMED_SCENARIOS];
const names = scenarios.map(({ name }) => name);
const options = new Command("npm run conformance --")
  .option("--seeds <n>", "how many seeds to run", atLeast(1), 50)
  .option("--from <n>", "the first seed", atLeast(0), 0)
  .addOption(new Option("--scenario <name>", "use this scenario for every seed, and not each in turn").choices(names))
  .option("--planes <n>", "how many control planes share the seeds", atLeast(1), 2)
  .option("--command <file>", "the build of fleetfit to ask", "dist/cli.js")
  .option("--keep <folder>", "write each seed's cluster, release and answer there")
  .parse()
  .opts();

function keep(plane, seed, { question, plan }) {
  const folder = join(options.keep, String(seed));
  const list = (items) => ({ apiVersion: "v1", kind: "List", items });
  const files = {
    cluster: list(Object.keys(KINDS).flatMap((kind) => plane.mirror.all(kind))),
    release: list(question.manifests ?? []),
    answer: { args: [...question.args, "--namespace", plane.namespace], ...plan },
  };
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, `${name}.json`), JSON.stringify(content));
}

async function timeOut() {
  await sleep(SEED_TIMEOUT_MS, undefined, { ref: false });
  throw new Error("the seed did not finish in time");
}

async function work(seeds, results) {
  let plane = await new ControlPlane().start();
  for (const seed of seeds) {
    const scenario = scenarios.find(({ name }) => name === options.scenario) ?? scenarioOf(seed);
    const onAnswer = options.keep && ((answer) => keep(plane, seed, answer));
    const running = runSeed(plane, scenario, seed, { command: options.command, onAnswer });
    const result = await Promise.race([running, timeOut()]).catch(async (error) => {
      // The control plane may be the cause, so the next seed gets a new one.
      plane.stop();
      plane = await new ControlPlane().start();
      return { scenario: scenario.name, verdict: "error", detail: error.stack, unchecked: [] };
    });
    results.push(result);
    const isAgreed = ["confirmed", "rightly-red", "no-change"].includes(result.verdict);
    console.log(`seed ${seed} (${scenario.name}): ${result.verdict}`, ...result.unchecked);
    if (!isAgreed) console.log(result.detail.replace(/^/gm, "    "));
  }
  plane.stop();
}

function printFigures(results, seconds) {
  const verdicts = [...Object.keys(VERDICTS), "error"];
  const tally = (some) =>
    Object.fromEntries(verdicts.map((verdict) => [verdict, some.filter((one) => one.verdict === verdict).length]));
  const rows = names.map((name) => [name, tally(results.filter(({ scenario }) => scenario === name))]);
  console.table({ ...Object.fromEntries(rows), all: tally(results) });
  for (const [verdict, meaning] of Object.entries(VERDICTS)) console.log(`${verdict}: ${meaning}`);
  const warned = results.filter(({ unchecked }) => unchecked.length > 0).length;
  console.log(`\n${results.length} seeds from ${options.from} in ${seconds} s; ${warned} had an unchecked warning.`);
}

if (!PROGRAMS.every((program) => findProgram(program))) process.exit(2);
process.setMaxListeners(0);
// The handlers of `exit` stop the programs.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

const seeds = Array.from({ length: options.seeds }, (_, index) => options.from + index).values();
const results = [];
await Promise.all(Array.from({ length: Math.min(options.planes, options.seeds) }, () => work(seeds, results)));
printFigures(results, Math.round(process.uptime()));
process.exit(results.some(({ verdict }) => verdict === "refuted" || verdict === "error") ? 1 : 0);
