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
  numberOrPercentage,
  placedByFlag,
  saveFlag,
  searchFlags,
  strictFlag,
  wholeNumber,
} from "../flags.js";

export function addConsolidate(program: Command): void {
  const command = program
    .command("consolidate")
    .summary("plan the nodes to remove and buy for the least cost")
    .description("Plan the nodes to remove and to buy, and the moves, that bring the fleet to the least cost.")
    .addHelpText(
      "after",
      examples(
        "fleetfit consolidate --cluster --prices prices.csv",
        "fleetfit consolidate -f state.yaml --headroom 20% --survive zone",
        "fleetfit consolidate --cluster --prices prices.csv --max-moves 50 --kubectl",
      ),
    )
    .action(async (flags) => {
      const { consolidate } = await import("../actions/consolidate.js");
      process.exitCode = await consolidate(flags);
    });
  addFlags(command, {
    Input: fleetFlags(),
    Limits: [
      new Option("--where <labels>", "remove only these nodes, as zone=a,b or rack!=r1").argParser(commaList),
      new Option("--max-moves <n>", "move no more than this").argParser(wholeNumber(0)),
      new Option("--headroom <share>", "keep this much free, as 0.25 or 25%").argParser(numberOrPercentage),
      new Option("--survive <label>", "still fit after losing any one zone, say"),
      placedByFlag(),
    ],
    Solver: [...searchFlags(), engineFlag()],
    Output: [jsonFlag(), kubectlFlag(), strictFlag(), allFlag(), saveFlag()],
  });
}
