import type { Fleet } from "../../sdk/index.js";
import type { Plan } from "../../sdk/model/results.js";
import type { FleetFlags, OutputFlags, SaveFlags, WorkloadFlags } from "../flags.js";
import { Inputs } from "../input/inputs.js";
import { defaultPlacedBy } from "../input/kubernetes.js";
import { type Freed, rebalanceReport, roomReport } from "../views/plan.js";
import type { MoveFlags } from "../views/steps.js";
import { printPlan } from "./print-plan.js";

/** The idle nodes and cards among those that the moves touch. Workloads of every node keep none busy. */
function idle(fleet: Fleet, { moves }: Plan): Freed {
  const nodes = fleet.nodes({ node: [...new Set(moves.flatMap(({ from, to }) => [from, to]))] });
  const workloads = new Set(nodes.flatMap(({ replicas }) => replicas.map(({ workload }) => workload)));
  const everywhere = new Set([...workloads].filter((id) => fleet.running(id)?.replicas === "all"));
  let cards = 0;
  for (const { gpus, replicas } of nodes) cards += gpus.length - new Set(replicas.flatMap((each) => each.gpus)).size;
  const empty = nodes.filter(({ replicas }) => replicas.every(({ workload }) => everywhere.has(workload)));
  return { nodes: empty.map(({ id }) => id), cards };
}

export async function rebalance(
  flags: FleetFlags & WorkloadFlags & OutputFlags & SaveFlags & { maxMoves?: number },
): Promise<number> {
  const inputs = new Inputs(flags);
  const workloads = (flags.workloads ?? flags.needs) && (await inputs.workloads(flags));
  const view: MoveFlags = { ...flags };
  const fleet = await inputs.fleet(flags, (document) => {
    view.placedBy = defaultPlacedBy(document);
    return {};
  });
  const plan = inputs.locating(() => fleet.rebalance({ maxMoves: flags.maxMoves, workloads }));
  const before = idle(fleet, plan);
  fleet.apply(plan);
  const after = idle(fleet, plan);
  const freed = { nodes: after.nodes, cards: after.cards - before.cards };
  const report = workloads ? roomReport(plan, view) : rebalanceReport(plan, freed, view);
  return printPlan(plan, report, { fleet, inputs }, flags);
}
