import { type Command, InvalidArgumentError, Option } from "commander";
import { toMilliseconds } from "../../sdk/model/duration.js";
import { LIMITS } from "../../sdk/model/limits.js";
import { suggest } from "../../sdk/model/suggest.js";
import { POLICY_NAMES } from "../../sdk/model/types.js";
import type { SimulationKind } from "../../sdk/simulate/options.js";
import {
  addFlags,
  allFlag,
  commaList,
  engineFlag,
  examples,
  fileToWrite,
  inputFlags,
  jsonFlag,
  preemptFlag,
  queueFlag,
  strictFlag,
  threadsFlag,
  wholeNumber,
} from "../flags.js";

function policyList(text: string, earlier?: string[]): string[] {
  const names = commaList(text, earlier);
  const unknown = names.find((name) => !POLICY_NAMES.some((known) => known === name));
  if (unknown === undefined) return [...new Set(names)];
  throw new InvalidArgumentError(`There is no policy ${unknown}; ${suggest(unknown, POLICY_NAMES)}`);
}

function seedList(text: string, earlier: readonly number[] = []): number[] {
  const seeds = new Set(earlier);
  for (const item of commaList(text)) {
    const [, from, to = from] = /^(-?\d{1,15})(?:-(-?\d{1,15}))?$/.exec(item) ?? [];
    const [first, last] = [Number(from), Number(to)];
    if (!(first <= last)) throw new InvalidArgumentError("Use whole numbers and rising ranges, as in 1,7,42-51.");
    if (seeds.size + last - first >= LIMITS.runs) throw new InvalidArgumentError(`Use at most ${LIMITS.runs} seeds.`);
    for (let seed = first; seed <= last; seed++) seeds.add(seed);
  }
  return [...seeds];
}

function load(text: string): number {
  const [, digits, percent] = /^(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const value = Number(percent ? `${digits}e-2` : digits);
  if (value > 0 && value <= LIMITS.load) return value;
  throw new InvalidArgumentError(`Use a multiple of the fleet, above 0 and up to ${LIMITS.load}: 1.3 or 130%.`);
}

function time(text: string): number {
  const milliseconds = text === "0" ? 0 : toMilliseconds(text);
  if (milliseconds >= 0) return milliseconds;
  throw new InvalidArgumentError("Use a time with its unit, as in 90s, 10m or 1h30m.");
}

interface Subcommand {
  summary: string;
  description: string;
  flags(): Option[];
  examples: string[];
}

const SUBCOMMANDS: Record<SimulationKind, Subcommand> = {
  fill: {
    summary: "see how full each policy gets the fleet",
    description:
      "Let the workloads arrive in random order, then copies of them, until they ask for more than the fleet has. None leaves, and one that fits nowhere is dropped.",
    flags: () => [
      new Option("--load <n>", "how much arrives, as a multiple of the fleet (default: 1.3)").argParser(load),
    ],
    examples: [
      "fleetfit simulate fill -f fleet.yaml -w jobs.csv --policy binpack,fgd --seeds 42-51",
      "fleetfit simulate fill -f today.yaml --variant more-cpu.yaml -w jobs.csv --report fill.html",
    ],
  },
  replay: {
    summary: "see waits, utilization and cost over time",
    description:
      "Let each workload arrive at its start, wait in the scheduler's queue, and leave after its duration. Elastic tiers add nodes, and give idle ones back.",
    flags: () => [
      new Option("--scale-in-after <time>", "how long an elastic node stays idle (default: 10m)").argParser(time),
      preemptFlag(),
    ],
    examples: [
      "fleetfit simulate replay -f fleet.yaml -w last-month.csv --policy binpack,spread",
      "fleetfit simulate replay -f cloud.yaml -w day.yaml --preempt --scale-in-after 2m --report day.html",
    ],
  },
  failures: {
    summary: "lose nodes, racks, zones or spot capacity",
    description:
      "Place the workloads, if any are given. Then lose each node, rack or zone in turn, and see what cannot be placed again.",
    flags: () => [
      new Option("--by <domain>", "node (default), rack, zone, any other label, or spot"),
      new Option("--lose <n>", "lose random sets of this many at once").argParser(wholeNumber(1)),
      new Option("--samples <n>", "how many random sets to try (default: 100)").argParser(wholeNumber(1)),
      preemptFlag(),
    ],
    examples: [
      "fleetfit simulate failures -f fleet.yaml -w services.yaml --by zone",
      "fleetfit simulate failures -f cluster.json --lose 3 --samples 1000 --preempt",
    ],
  },
};

function addSubcommand(parent: Command, kind: SimulationKind): void {
  const { summary, description, flags, examples: lines } = SUBCOMMANDS[kind];
  const command = parent
    .command(kind)
    .summary(summary)
    .description(`${description} Each workloads file gets runs of its own.`)
    .addHelpText("after", examples(...lines))
    .action(async (given) => {
      const { simulate } = await import("../actions/simulate.js");
      process.exitCode = await simulate(kind, given);
    });
  addFlags(command, {
    Input: inputFlags(),
    Compare: [
      new Option("--policy <names>", `as a,b, of ${POLICY_NAMES.join(", ")} (default: binpack)`).argParser(policyList),
      new Option("--variant <file...>", "other fleets, each in place of --fleet"),
      new Option("--seed, --seeds <list>", "a run for each, as in 1,7,42-51 (default: 42)").argParser(seedList),
    ],
    Simulation: [
      ...flags(),
      engineFlag(),
      threadsFlag("how many runs at once (default: one for each core)"),
      queueFlag("leave the runs to the workers of a server").conflicts("threads"),
    ],
    Output: [
      jsonFlag(),
      kind === "failures"
        ? new Option("--strict", "exit with 1 unless every case is checked and survived")
        : strictFlag(),
      allFlag(),
      new Option("--csv <file>", "write a row for each run").argParser(fileToWrite),
      new Option("--report <file>", "write charts, as one HTML file").argParser(fileToWrite),
    ],
  });
}

export function addSimulate(program: Command): void {
  const parent = program
    .command("simulate")
    .summary("compare policies and fleets: fill, replay, failures")
    .description("Ask what if, for several policies and fleets side by side. Nothing is saved to the fleet.");
  for (const kind of Object.keys(SUBCOMMANDS) as SimulationKind[]) addSubcommand(parent, kind);
}
