import { type Command, Option } from "commander";
import {
  addFlags,
  allFlag,
  engineFlag,
  examples,
  inputFlags,
  jsonFlag,
  saveFlag,
  strictFlag,
  wholeNumber,
} from "../flags.js";

export function addRebalance(program: Command): void {
  const command = program
    .command("rebalance")
    .summary("plan the moves that free nodes and GPUs")
    .description(
      "Plan the moves that free whole nodes and whole GPUs, the dearest first, and that repair degraded replicas. With --workloads, plan only the moves that make room for those.",
    )
    .addHelpText(
      "after",
      examples(
        "fleetfit rebalance --fleet state.yaml",
        "fleetfit rebalance -f state.yaml --workloads training.yaml",
        "fleetfit rebalance -f state.yaml --max-moves 10 --save state.yaml",
      ),
    )
    .action(async (flags) => {
      const { rebalance } = await import("../actions/rebalance.js");
      process.exitCode = await rebalance(flags);
    });
  addFlags(command, {
    Input: inputFlags(),
    Solver: [new Option("--max-moves <n>", "move no more than this").argParser(wholeNumber(0)), engineFlag()],
    Output: [jsonFlag(), strictFlag(), allFlag(), saveFlag()],
  });
}
