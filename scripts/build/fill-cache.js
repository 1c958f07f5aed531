// Writes the command's code cache. V8 compiles a function when it is first called, so some usual commands run first.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { CommandScript, cacheIn } from "../../cli/launch/script.js";

const USUAL_COMMANDS = [
  "place -f examples/quickstart/fleet.yaml -w examples/quickstart/workloads.yaml --json",
  "place -f examples/formats/inventory.csv -w examples/formats/jobs.csv -w examples/gpu-training/jobs.yaml",
  "place -f examples/formats/cluster.yaml -w examples/formats/deployment.yaml",
];

const folder = resolve(process.argv[2]);
const command = new CommandScript(folder);
for (const line of USUAL_COMMANDS) {
  process.argv.splice(2, Number.POSITIVE_INFINITY, ...line.split(" "));
  await command.run();
  // Status 1 only says that not everything fits.
  if (process.exitCode > 1) throw new Error(`fleetfit ${line} failed`);
}
process.exitCode = 0;
writeFileSync(cacheIn(folder), command.toCache());
