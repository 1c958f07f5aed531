import { placeVerdict } from "../../../cli/output/plan-words.js";
import { byCause } from "../../../cli/output/reason-words.js";
import { replicasOf, rolloutsOf } from "../../../cli/output/rollouts.js";
import { type WorkloadRow as CommandRow, workloadRows } from "../../../cli/output/workload-rows.js";
import { FleetHandle } from "../../../sdk/handle/index.js";
import type { EngineName, Eviction, Placement, PlanSummary, Provision } from "../../../sdk/index.js";
import type { Solved } from "./load.js";
import { locationsOf } from "./locations.js";
import type { Picture } from "./picture.js";

export interface WorkloadRow extends Omit<CommandRow, "nodes"> {
  /** These are the numbers of the replicas that run. */
  placed: number[];
}

/** These replicas are unplaced for one main reason. */
export interface UnplacedGroup {
  cause: string;
  replicas: number;
  workloads: string[];
}

export interface Overview {
  verdict: string;
  /** There is no command if there is nothing to place. */
  command?: string;
  hasPrices: boolean;
  picture: Picture;
  summary: PlanSummary;
  provisions: Provision[];
  /** The steps of a rollout are not among these. */
  evictions: readonly Eviction[];
  /** The largest group comes first. */
  unplaced: UnplacedGroup[];
  /** These replicas are placed, but less safely than they ask to be. */
  degraded: readonly Placement[];
  placedBy: Solved["placedBy"];
  engine: EngineName;
  planMs: number;
  /** Workloads with unplaced replicas come first. */
  workloads: WorkloadRow[];
}

export function overviewOf(solved: Solved, picture: Picture): Overview {
  const { running, fleet, plan, planMs, workloads, command, hasPrices, placedBy } = solved;
  const ids = [...new Set([...workloads, ...running].map(({ id }) => id))];
  const rows = new FleetHandle(fleet).read((state) => workloadRows(plan, ids, (id) => state.replicaCount(id)));
  const isAsked = workloads.length > 0;
  return {
    verdict: isAsked ? placeVerdict(plan) : "No file has workloads to place, so this is the fleet as it stands.",
    command: isAsked ? command : undefined,
    hasPrices,
    picture,
    summary: plan.summary,
    provisions: plan.provisions,
    evictions: rolloutsOf(plan).otherEvictions,
    unplaced: byCause(plan.unplaced).map(([cause, replicas]) => ({
      cause,
      replicas: replicas.length,
      workloads: [...new Set(replicas.map(({ workload }) => workload))],
    })),
    degraded: replicasOf(plan.placements.filter(({ degraded }) => degraded)),
    placedBy,
    engine: fleet.engine,
    planMs,
    workloads: rows.map(({ nodes: _, ...row }) => {
      const replicas = locationsOf(fleet, row.workload).map(({ replica }) => replica);
      return { ...row, placed: [...new Set(replicas)] };
    }),
  };
}
