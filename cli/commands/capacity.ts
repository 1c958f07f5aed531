import type { Command } from "commander";
import { addFlags, engineFlag, examples, inputFlags, jsonFlag, policyFlag, strictFlag } from "../flags.js";

export function addCapacity(program: Command): void {
  const command = program
    .command("capacity")
    .summary("count how many more copies of the workloads fit")
    .description("Count how many more copies of the whole set of workloads fit on the nodes that exist.")
    .addHelpText(
      "after",
      examples(
        "fleetfit capacity --fleet fleet.yaml --workloads channel.yaml",
        "fleetfit capacity -f servers.csv --needs 'b=native;r=1;cpu=2' --json",
      ),
    )
    .action(async (flags) => {
      const { capacity } = await import("../actions/capacity.js");
      process.exitCode = await capacity(flags);
    });
  addFlags(command, { Input: inputFlags(), Solver: [policyFlag(), engineFlag()], Output: [jsonFlag(), strictFlag()] });
}
