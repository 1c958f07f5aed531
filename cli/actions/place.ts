import { explainAtTurn, FleetHandle } from "../../sdk/handle/index.js";
import type { Fleet } from "../../sdk/index.js";
import type { PlanOptions } from "../../sdk/model/options.js";
import type { Plan } from "../../sdk/model/results.js";
import type { Workload } from "../../sdk/model/types.js";
import type { FleetFlags, OutputFlags, PlanFlags, SaveFlags, ThreadFlags, WorkloadFlags } from "../flags.js";
import { Inputs } from "../input/inputs.js";
import { withSearchProgress } from "../output/progress.js";
import { shown } from "../output/table.js";
import { workloadRows } from "../output/workload-rows.js";
import { placeReport } from "../views/plan.js";
import { printPlan } from "./print-plan.js";

const MAX_EXPLAINED = 3;

async function placeOnThreads(
  fleet: Fleet,
  workloads: Workload[],
  options: PlanOptions,
  threads: number,
): Promise<Plan> {
  const { ThreadedFleet } = await import("../../workers/shards/sharded-fleet.js");
  const { nodePlatform } = await import("../../workers/threads/node-platform.js");
  const sharded = new ThreadedFleet(nodePlatform, fleet, { threads });
  return sharded.place(workloads, options).finally(() => sharded.close());
}

export async function place(
  flags: FleetFlags & WorkloadFlags & PlanFlags & ThreadFlags & OutputFlags & SaveFlags,
): Promise<number> {
  const inputs = new Inputs(flags, { disruptsRunning: flags.preempt === true });
  const workloads = await inputs.workloads(flags);
  const options = await inputs.planOptions(flags);
  const fleet = await inputs.fleet(flags);
  const { threads = 1 } = flags;
  const before = flags.json ? fleet : fleet.fork();
  const placeWith = (onProgress?: PlanOptions["onProgress"]): Plan =>
    inputs.locating(() => fleet.place(workloads, { ...options, onProgress }));
  const placeHere = (): Plan | Promise<Plan> => (options.optimize ? withSearchProgress(placeWith) : placeWith());
  const plan =
    threads > 1
      ? await placeOnThreads(fleet, workloads, options, threads).catch((error) => inputs.throwLocated(error))
      : await placeHere();
  function* report(): Generator<string> {
    const ids = workloads.map(({ id }) => id);
    const rows = new FleetHandle(fleet).read((state) => workloadRows(plan, ids, (id) => state.replicaCount(id)));
    const utilizationBefore = new FleetHandle(before).read((state) => state.utilization());
    // An optimized plan has no turns at which a fix could be tried.
    const incomplete = options.optimize ? [] : [...new Set(plan.unplaced.map(({ workload }) => workload))];
    const explained = incomplete.slice(0, shown(MAX_EXPLAINED, flags));
    const found =
      explained.length > 0 ? explainAtTurn(before, workloads, explained, { ...options, limit: 0 }).values() : [];
    yield* placeReport(plan, { rows, utilizationBefore, explanations: [...found] }, flags);
  }
  return printPlan(plan, report(), { fleet, inputs }, flags);
}
