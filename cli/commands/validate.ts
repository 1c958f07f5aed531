import { type Command, Option } from "commander";
import {
  addFlags,
  allFlag,
  columnFlag,
  examples,
  fleetFlag,
  formatFlag,
  namespaceFlag,
  priceFlags,
  strictFlag,
  workloadsFlag,
} from "../flags.js";

export function addValidate(program: Command): void {
  const command = program
    .command("validate")
    .summary("list every problem in some files")
    .description(
      "List every problem in some files, by line. Those named with --fleet and --workloads are checked together, as place would read them.",
    )
    .argument("[file...]", "each is checked on its own; - is standard input")
    .addHelpText(
      "after",
      examples(
        "fleetfit validate manifests/*.yaml",
        "fleetfit validate --fleet nodes.json pods.json --workloads jobs.csv",
      ),
    )
    .action(async (paths, flags) => {
      const { validate } = await import("../actions/validate.js");
      process.exitCode = await validate(paths, flags);
    });
  addFlags(command, {
    Input: [fleetFlag(), workloadsFlag(), ...priceFlags(), formatFlag(), columnFlag(), namespaceFlag()],
    Output: [strictFlag(), allFlag(), new Option("--json", "print each file's problems, for programs")],
  });
}
