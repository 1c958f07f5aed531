import { type Command, InvalidArgumentError, Option } from "commander";
import { WRITABLE_FORMATS } from "../../sdk/formats/write.js";
import {
  addFlags,
  columnFlag,
  examples,
  formatFlag,
  namespaceFlag,
  priceFlags,
  saveFlag,
  strictFlag,
} from "../flags.js";

function factor(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) >= 1) return Number(text);
  throw new InvalidArgumentError("Use a factor of 1 or more: 1.3 adds 30%.");
}

export function addConvert(program: Command): void {
  const command = program
    .command("convert")
    .summary("write a file in another format")
    .description("Print a file in another format. A warning names all that the format cannot hold.")
    .argument("<file>", "- is standard input")
    .addHelpText(
      "after",
      examples(
        "fleetfit convert servers.csv --save fleet.yaml",
        "fleetfit convert jobs.yaml --to kubernetes",
        "fleetfit convert metrics.csv --to crm --cpu-headroom 1.5",
      ),
    )
    .action(async (path, flags) => {
      const { convertFile } = await import("../actions/convert.js");
      process.exitCode = await convertFile(path, flags);
    });
  addFlags(command, {
    Input: [
      formatFlag(),
      columnFlag(),
      namespaceFlag(),
      ...priceFlags(),
      new Option("--as <kind>", "what to read the file as").choices(["fleet", "workloads"]),
    ],
    "Profiling results": [
      new Option("--cpu-headroom <factor>", "multiplies measured CPU (default: 1.2)").argParser(factor),
      new Option("--memory-headroom <factor>", "multiplies measured memory (default: 1.25)").argParser(factor),
    ],
    Output: [
      strictFlag(),
      new Option("--to <format>", "the format to write").choices(WRITABLE_FORMATS).default("fleetfit"),
      new Option("--json", "write fleetfit or kubernetes as JSON, not YAML"),
      saveFlag("write to a file, not to standard output"),
    ],
  });
}
