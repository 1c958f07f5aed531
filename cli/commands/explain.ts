import { type Command, Option } from "commander";
import {
  addFlags,
  allFlag,
  commaList,
  examples,
  inputFlags,
  jsonFlag,
  planFlags,
  strictFlag,
  wholeNumber,
} from "../flags.js";

export function addExplain(program: Command): void {
  const command = program
    .command("explain")
    .summary("say why a workload fits, or does not")
    .description(
      "Say where each workload goes at its turn in `place`, and why. If not all its replicas fit, say what would make them.",
    )
    .addHelpText(
      "after",
      examples(
        "fleetfit explain --fleet fleet.yaml --workloads jobs.yaml",
        "fleetfit explain -f cluster.json -w jobs.csv --only trainer --all",
        "fleetfit explain -f fleet.yaml --needs 'b=cuda;cpu=4' --json",
      ),
    )
    .action(async (flags) => {
      const { explain } = await import("../actions/explain.js");
      process.exitCode = await explain(flags);
    });
  const only = new Option("--only <ids>", "explain just these workloads, as a,b").argParser(commaList);
  const limit = new Option("--limit <n>", "nodes in each list (default: 3; in JSON, 100)").argParser(wholeNumber(0));
  addFlags(command, {
    Input: [...inputFlags(), only],
    Solver: [...planFlags(), new Option("--alone", "try just each one's next replica, on the fleet as it is")],
    Output: [jsonFlag(), strictFlag(), allFlag(), limit],
  });
}
