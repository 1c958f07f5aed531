// Which titles an inventory and a job list have, and where their values go.
import type * as v from "valibot";
import { MEBIBYTE } from "../../model/quantity.js";
import { either } from "../../model/schema-parts.js";
import {
  cardCountSchema,
  durationSchema,
  nodeCountSchema,
  nodeEntries,
  shareSchema,
  workloadEntries,
} from "../../model/schemas.js";
import type { Kind } from "../format.js";
import * as cell from "./cells.js";

export interface Column {
  /** Where the value goes in a row's draft, which is a node or a workload but for its `gpu` and `end`. */
  path: readonly [field: string, key?: string, resource?: string];
  /** In lower case, with `_` between words. The first is the one that is written. */
  titles: readonly string[];
  type: cell.CellType;
  /** The model's rule for the value, where the cell type does not already keep it. */
  schema?: v.GenericSchema;
}

function column(path: Column["path"], titles: string, type: cell.CellType, schema?: v.GenericSchema): Column {
  return { path, titles: titles.split(" "), type, schema };
}

/** The least memory that a bare number may stand for. Machines are listed in KiB too, so theirs is higher. */
const MIN_BYTES = { fleet: 128 * MEBIBYTE, workloads: MEBIBYTE };

const cardsOrShare = either([cardCountSchema, shareSchema], (cards) => Number(Number(cards) > 0 && Number(cards) < 1));

function hardwareColumns(kind: Kind): Column[] {
  return [
    column(["resources", "cpu"], "cpu cpus cores vcpu vcpus cpu_cores cpu_count", cell.amount("cpu")),
    column(["resources", "memory"], "memory mem ram", cell.amount("memory", MIN_BYTES[kind])),
    column(["resources", "disk"], "disk", cell.amount("disk", MEBIBYTE)),
    column(
      ["gpu", "count"],
      "gpus gpu num_gpu num_gpus gpu_count",
      cell.cards,
      kind === "fleet" ? cardCountSchema : cardsOrShare,
    ),
    column(["gpu", "resources", "memory"], "gpu_memory gpu_mem vram", cell.amount("memory", MEBIBYTE)),
    column(["capabilities"], "capabilities", cell.names),
    column(["labels"], "labels", cell.pairs),
  ];
}

const MODEL_TITLES = "model gpu_model gpu_type";

export const COLUMNS: Record<Kind, readonly Column[]> = {
  fleet: [
    column(["id"], "id sn name node node_id node_name hostname host_name host server machine", cell.text),
    column(["count"], "count quantity qty", cell.count, nodeCountSchema),
    ...hardwareColumns("fleet"),
    column(["gpu", "model"], MODEL_TITLES, cell.text),
    column(["taints"], "taints", cell.taints, nodeEntries.taints),
    column(["pool"], "pool", cell.text),
    column(["tier"], "tier", cell.text),
    column(["state"], "state", cell.keyword, nodeEntries.state),
    column(["hotSpare"], "hot_spare hotspare", cell.yesOrNo),
    column(["instanceType"], "instance_type instancetype", cell.text),
    column(["costPerHour"], "cost_per_hour costperhour", cell.price, nodeEntries.costPerHour),
  ],
  workloads: [
    column(["id"], "id name job job_id job_name workload pod", cell.text),
    column(["replicas"], "replicas count quantity qty", cell.count, workloadEntries.replicas),
    ...hardwareColumns("workloads"),
    column(["gpu", "models"], `${MODEL_TITLES} models gpu_spec`, cell.names),
    column(["gpu", "share"], "share gpu_share gpu_milli", cell.amount("share"), shareSchema),
    column(["pools"], "pools pool", cell.names),
    column(["priority"], "priority", cell.count, workloadEntries.priority),
    column(["gang"], "gang", cell.yesOrNo),
    column(["account"], "account", cell.text),
    column(["start"], "start", cell.time()),
    column(["duration"], "duration", cell.time(), durationSchema),
    column(["start"], "creation_time", cell.time("s")),
    column(["end"], "deletion_time", cell.time("s")),
  ],
};

/** The openb trace's record of what happened, which is not what a pod asks for. */
export const IGNORED_TITLES = ["qos", "pod_phase", "scheduled_time"];

/** Titles that show a table to be of one kind. */
export const TELLING_TITLES: Record<Kind, readonly string[]> = {
  fleet: ["sn", "taints", "hot_spare"],
  workloads: ["replicas", "gpu_milli", "gpu_spec", "gpu_share", "creation_time", "deletion_time"],
};

/** The column of one entry of a map, titled as in `resources.fpga` or `labels.team`; undefined if there is no such map. */
export function entryColumn(kind: Kind, field: string, key: string): Column | undefined {
  const titles = [`${field}.${key}`];
  if (field === "labels") return { path: [field, key], titles, type: cell.text };
  if (field === "resources") return { path: [field, key], titles, type: cell.amount(key) };
  if (field === "require" && kind === "workloads") {
    return { path: [field, key], titles, type: cell.choices };
  }
  return undefined;
}
