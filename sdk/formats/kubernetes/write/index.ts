import type { Contents, Warn } from "../../format.js";
import { writeYaml } from "../../text/yaml.js";
import { writeNodes } from "./nodes.js";
import { Output } from "./output.js";
import { writeController, writePods } from "./workloads.js";

/** Writes Nodes and bound Pods for a fleet, and a controller for each workload. */
export function write({ fleet = {}, workloads = [] }: Contents, warn: Warn): string {
  const output = new Output();
  for (const { name } of fleet.pools ?? []) output.lose("pools and their tiers", name, "pool");
  for (const { name } of fleet.budgets ?? []) output.lose("disruption budgets", name, "budget");
  for (const { name } of fleet.quotas ?? []) output.lose("quotas", name, "quota");
  const objects = [
    ...(fleet.nodes ?? []).flatMap((node) => writeNodes(node, output)),
    ...(fleet.running ?? []).flatMap((workload) => writePods(workload, output)),
    ...(fleet.daemons ?? []).flatMap((daemon) => writeController({ ...daemon, replicas: "all" }, output)),
    ...workloads.flatMap((workload) => writeController(workload, output)),
  ];
  output.report(warn);
  if (objects.length === 0) return writeYaml([{ apiVersion: "v1", kind: "List", items: [] }]);
  const note = workloads.length > 0 ? "# Set each container's image before applying this.\n" : "";
  return note + writeYaml([...output.referredTo(), ...objects]);
}
