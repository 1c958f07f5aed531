import type { Command } from "commander";
import {
  addFlags,
  allFlag,
  examples,
  inputFlags,
  jsonFlag,
  planFlags,
  saveFlag,
  strictFlag,
  threadsFlag,
} from "../flags.js";

export function addPlace(program: Command): void {
  const command = program
    .command("place")
    .summary("decide where workloads run")
    .description("Decide where workloads run. One that is running already is brought to what it now declares.")
    .addHelpText(
      "after",
      examples(
        "fleetfit place --fleet fleet.yaml --workloads jobs.yaml",
        "fleetfit place -f servers.csv -f cloud.yaml -w jobs.csv --optimize --json",
        "fleetfit place -f state.yaml -w urgent.yaml --preempt --save state.yaml",
      ),
    )
    .action(async (flags) => {
      const { place } = await import("../actions/place.js");
      process.exitCode = await place(flags);
    });
  addFlags(command, {
    Input: inputFlags(),
    Solver: [...planFlags(), threadsFlag("scan a very large fleet on this many (default: 1)")],
    Output: [jsonFlag(), strictFlag(), allFlag(), saveFlag()],
  });
}
