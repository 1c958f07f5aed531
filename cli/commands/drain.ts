import { type Command, Option } from "commander";
import {
  addFlags,
  allFlag,
  commaList,
  engineFlag,
  examples,
  fleetFlags,
  jsonFlag,
  kubectlFlag,
  placedByFlag,
  policyFlag,
  saveFlag,
  strictFlag,
  wholeNumber,
} from "../flags.js";

export function addDrain(program: Command): void {
  const command = program
    .command("drain")
    .summary("plan the moves that empty some nodes")
    .description(
      "Plan the moves that empty some nodes, in an order that overfills none. In the fleet that --save writes, they are cordoned.",
    )
    .addHelpText(
      "after",
      examples(
        "fleetfit drain --fleet state.yaml --nodes gpu-0,gpu-1",
        "fleetfit drain -f state.yaml --where zone=a,arch!=arm64 --save state.yaml",
        "fleetfit drain --cluster --rolling --max-unavailable 3 --kubectl",
      ),
    )
    .action(async (flags) => {
      const { drain } = await import("../actions/drain.js");
      process.exitCode = await drain(flags);
    });
  addFlags(command, {
    Input: fleetFlags(),
    "Which nodes": [
      new Option("--nodes <ids>", "by id, as a,b").argParser(commaList),
      new Option("--where <labels>", "by label, as zone=a,b or rack!=r1; all must match").argParser(commaList),
    ],
    "In waves": [
      new Option("--rolling", "drain each node once, and reopen it; by default every node"),
      new Option("--max-unavailable <n>", "the most nodes in a wave (default: 1)").argParser(wholeNumber(1)),
      new Option("--surge <n>", "the most nodes to buy for the duration (default: 0)").argParser(wholeNumber(0)),
    ],
    Solver: [placedByFlag(), policyFlag(), engineFlag()],
    Output: [jsonFlag(), kubectlFlag(), strictFlag(), allFlag(), saveFlag()],
  });
}
