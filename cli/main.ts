import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { COMMANDS } from "./commands/index.js";
import { statusOfError } from "./exit.js";
import { examples } from "./flags.js";
import { safeLines, withoutPasswords } from "./output/text.js";

const program = new Command("fleetfit")
  .description("Where should this run, why, and what if?")
  .version(manifest.version)
  .exitOverride()
  .configureOutput({ outputError: (message, write) => write(safeLines(withoutPasswords(message))) })
  .addHelpText(
    "after",
    `${examples(
      "fleetfit place --fleet fleet.yaml --workloads jobs.yaml",
      "helm template shop | fleetfit place --cluster -w - --strict",
      "fleetfit explain --help",
    )}

Exit status: 0 done, 1 something could not be placed (or, with --strict, was not
checked), 2 bad input or usage.`,
  );

for (const addCommand of COMMANDS) addCommand(program);

export async function main(): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    // Never process.exit: it would cut off output that a slow pipe has yet to take.
    process.exitCode = statusOfError(error);
  }
}
