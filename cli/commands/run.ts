import { type Command, Option } from "commander";
import {
  addFlags,
  allFlag,
  columnFlag,
  durationArgument,
  examples,
  fileToWrite,
  fleetFlag,
  formatFlag,
  policyFlag,
  preemptFlag,
  priceFlags,
  profilesFlag,
  workloadsFlag,
} from "../flags.js";

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .summary("run each workload's command here, as soon as it fits")
    .description(
      "Run each workload's command on this machine, with no shell, as soon as it fits. Without --fleet, the fleet is " +
        "this machine and its NVIDIA cards. Resources are accounted for, not enforced.",
    )
    .addHelpText(
      "after",
      examples(
        "fleetfit run --workloads jobs.yaml",
        "fleetfit run -w sweep.yaml -f two-cards.yaml --output runs --json",
      ),
    )
    .action(async (flags) => {
      const { run } = await import("../actions/run.js");
      process.exitCode = await run(flags);
    });
  addFlags(command, {
    Input: [
      workloadsFlag().makeOptionMandatory(),
      fleetFlag(),
      ...priceFlags(),
      profilesFlag(),
      formatFlag(),
      columnFlag(),
    ],
    Scheduler: [
      policyFlag(),
      preemptFlag(),
      new Option("--grace <duration>", "from SIGTERM to SIGKILL (default: 5s)").argParser(durationArgument),
    ],
    Output: [
      new Option("--output <folder>", "for each task's log and files")
        .default("fleetfit-output")
        .argParser(fileToWrite),
      new Option("--json", "print each event as a line of JSON"),
      allFlag(),
    ],
  });
}
