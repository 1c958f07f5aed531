import { FleetfitError, show } from "../../sdk/model/errors.js";
import type { RollingDrainOptions } from "../../sdk/model/rolling-drain.js";
import type { FleetFlags, KubectlFlags, OutputFlags, PolicyFlags, SaveFlags } from "../flags.js";
import { Inputs } from "../input/inputs.js";
import { defaultPlacedBy, policyForWaves } from "../input/kubernetes.js";
import { unknownNodes } from "../input/node-names.js";
import { checkWhere, mayMatch, selectorOf } from "../input/where.js";
import { drainReport } from "../views/plan.js";
import { rollingDrainReport } from "../views/rolling-drain.js";
import { printPlan } from "./print-plan.js";

interface Flags extends FleetFlags, PolicyFlags, OutputFlags, SaveFlags, KubectlFlags, RollingDrainOptions {
  nodes?: string[];
  where?: string[];
  rolling?: boolean;
}

export async function drain(flags: Flags): Promise<number> {
  const { nodes = [], where = [], rolling, maxUnavailable, surge } = flags;
  if (!rolling && (maxUnavailable ?? surge) !== undefined) {
    throw new FleetfitError("contradiction", "--max-unavailable and --surge are about waves; add --rolling");
  }
  if (!rolling && nodes.length + where.length === 0) {
    throw new FleetfitError("missing-key", "say which nodes to drain, with --nodes a,b or --where zone=a");
  }
  const conditions = [...where, ...nodes.map((id) => `node=${id}`)];
  const selector = selectorOf(conditions);
  const inputs = new Inputs(flags, { buysMore: Boolean(surge), mayEmpty: mayMatch(conditions) });
  let { placedBy } = flags;
  const fleet = await inputs.fleet(flags, (document) => {
    placedBy ??= defaultPlacedBy(document);
    return { policy: flags.policy ?? (rolling ? policyForWaves(document) : undefined) };
  });
  const [unknown] = unknownNodes(fleet, nodes);
  if (unknown) throw new FleetfitError("unknown-node", `--nodes: ${unknown}`);
  const drained = fleet.nodes(selector).length;
  if (where.length > 0) checkWhere(fleet, where);
  if (drained === 0 && where.length > 0) {
    throw new FleetfitError(
      "unknown-node",
      `--where: none of --nodes matches ${show(where.join(","))}; check the labels`,
    );
  }
  if (rolling) {
    const result = fleet.rollingDrain(selector, { maxUnavailable, surge, placedBy });
    if (flags.save !== undefined)
      for (const plan of [...result.waves.map((wave) => wave.plan), result.finish]) fleet.apply(plan);
    return printPlan(result, rollingDrainReport(result, { ...flags, placedBy }), { fleet, inputs }, flags);
  }
  const plan = fleet.drain(selector, { placedBy });
  if (flags.save !== undefined) fleet.apply(plan);
  return printPlan(plan, drainReport(plan, drained, { ...flags, placedBy }), { fleet, inputs }, flags);
}
