import {
  explainAtTurn,
  FleetHandle,
  type FleetView,
  type PlanWithTurns,
  placeAndReview,
} from "../../sdk/handle/index.js";
import type { Fleet } from "../../sdk/index.js";
import type { PlanOptions } from "../../sdk/model/options.js";
import type { Explanation, Plan } from "../../sdk/model/results.js";
import type { Workload } from "../../sdk/model/types.js";
import type { FleetFlags, OutputFlags, PlanFlags, SaveFlags, ThreadFlags, WorkloadFlags } from "../flags.js";
import { Inputs } from "../input/inputs.js";
import { withSearchProgress } from "../output/progress.js";
import { shown } from "../output/table.js";
import { type WorkloadRow, workloadRows } from "../output/workload-rows.js";
import { placeReport } from "../views/plan.js";
import { ROWS } from "../views/steps.js";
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

type Flags = FleetFlags & WorkloadFlags & PlanFlags & ThreadFlags & OutputFlags & SaveFlags;

/** Returns the workloads for which the report shows fixes. An optimized plan has no turns at which to try one. */
function toExplain({ unplaced }: Plan, flags: Flags): string[] {
  if (flags.optimize) return [];
  return [...new Set(unplaced.map(({ workload }) => workload))].slice(0, shown(MAX_EXPLAINED, flags));
}

export async function place(flags: Flags): Promise<number> {
  const inputs = new Inputs(flags, { disruptsRunning: flags.preempt === true });
  const workloads = await inputs.workloads(flags);
  const options = await inputs.planOptions(flags);
  const fleet = await inputs.fleet(flags);
  const handle = new FleetHandle(fleet);
  const utilizationBefore = handle.read((state) => state.utilization());
  const rowsOf = (plan: Plan, after: FleetView): WorkloadRow[] => {
    const ids = workloads.map(({ id }) => id);
    return workloadRows(plan, ids, (id) => after.replicaCount(id), shown(ROWS, flags));
  };

  let rows: WorkloadRow[] = [];
  let explanations: Explanation[] = [];
  let plan: Plan;
  if (flags.threads !== undefined && flags.threads > 1) {
    plan = await placeOnThreads(fleet, workloads, options, flags.threads).catch((error) => inputs.throwLocated(error));
    rows = handle.read((after) => rowsOf(plan, after));
    const ids = flags.json ? [] : toExplain(plan, flags);
    if (ids.length > 0) {
      // A fleet that threads plan for must have no forks, so its earlier state is loaded again.
      const before = await inputs.fleet(flags);
      explanations = [...explainAtTurn(before, workloads, ids, { ...options, limit: 0 }).values()];
    }
  } else {
    const review = (made: PlanWithTurns, after: FleetView): void => {
      rows = rowsOf(made.plan, after);
      explanations = [...made.explain(new Set(toExplain(made.plan, flags)), 0).values()];
    };
    const placeHere = (onProgress?: PlanOptions["onProgress"]): Plan => {
      const settings = { ...options, onProgress };
      return inputs.locating(() =>
        flags.json ? fleet.place(workloads, settings) : placeAndReview(fleet, workloads, settings, review),
      );
    };
    plan = options.optimize ? await withSearchProgress(placeHere) : placeHere();
  }
  const report = placeReport(plan, { rows, declared: workloads.length, utilizationBefore, explanations }, flags);
  return printPlan(plan, report, { fleet, inputs }, flags);
}
