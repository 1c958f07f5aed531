import { FleetfitError, show } from "../../sdk/model/errors.js";
import type { FleetFlags, OutputFlags, PolicyFlags, SaveFlags } from "../flags.js";
import { Inputs } from "../input/inputs.js";
import { unknownNodes } from "../input/node-names.js";
import { selectorOf } from "../input/where.js";
import { drainReport } from "../views/plan.js";
import { printPlan } from "./print-plan.js";

interface Flags extends FleetFlags, PolicyFlags, OutputFlags, SaveFlags {
  nodes?: string[];
  where?: string[];
}

export async function drain(flags: Flags): Promise<number> {
  const { nodes = [], where = [] } = flags;
  if (nodes.length + where.length === 0) {
    throw new FleetfitError("missing-key", "say which nodes to drain, with --nodes a,b or --where zone=a");
  }
  const selector = selectorOf([...where, ...nodes.map((id) => `node=${id}`)]);
  const inputs = new Inputs(flags);
  const fleet = await inputs.fleet(flags, { policy: flags.policy });
  const [unknown] = unknownNodes(fleet, nodes);
  if (unknown) throw new FleetfitError("unknown-node", `--nodes: ${unknown}`);
  const drained = fleet.nodes(selector).length;
  if (drained === 0) {
    const among = nodes.length > 0 ? "none of --nodes" : "no node";
    throw new FleetfitError("unknown-node", `--where: ${among} matches ${show(where.join(","))}; check the labels`);
  }
  const plan = fleet.drain(selector);
  if (flags.save !== undefined) fleet.apply(plan);
  return printPlan(plan, drainReport(plan, drained, flags), { fleet, inputs }, flags);
}
