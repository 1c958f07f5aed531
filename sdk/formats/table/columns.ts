// Lists the columns that an inventory and a job list may have, and where their values go.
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

export interface ColumnSpec {
  /** The value goes to this path in the row's draft (see `drafts.ts`). */
  path: readonly [field: string, key?: string, resource?: string];
  /** Titles are in lower case, with `_` between words. The first is the one that is written. */
  titles: readonly string[];
  type: cell.CellType;
  /** The model's schema checks the value, where the cell type alone does not. */
  schema?: v.GenericSchema;
}

function column(path: ColumnSpec["path"], titles: string, type: cell.CellType, schema?: v.GenericSchema): ColumnSpec {
  return { path, titles: titles.split(" "), type, schema };
}

/** Memory with no unit must be at least this. The limit is higher for nodes, which are often listed in KiB. */
const MIN_BYTES = { fleet: 128 * MEBIBYTE, workloads: MEBIBYTE };

const cardsOrShare = either([cardCountSchema, shareSchema], (cards) => Number(Number(cards) > 0 && Number(cards) < 1));

function hardwareColumns(kind: Kind): ColumnSpec[] {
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

export const COLUMNS: Record<Kind, readonly ColumnSpec[]> = {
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

/** In the openb trace, these columns record what happened to a pod, not what it asks for. */
export const IGNORED_TITLES = ["qos", "pod_phase", "scheduled_time"];

/** Only a table of one kind has these titles, so they identify its kind. */
export const IDENTIFYING_TITLES: Record<Kind, readonly string[]> = {
  fleet: ["sn", "taints", "hot_spare"],
  workloads: ["replicas", "gpu_milli", "gpu_spec", "gpu_share", "creation_time", "deletion_time"],
};

/** Makes the column for a title such as `resources.fpga` or `labels.team`, or undefined if there is no such map. */
export function entryColumn(kind: Kind, field: string, key: string): ColumnSpec | undefined {
  const titles = [`${field}.${key}`];
  if (field === "labels") return { path: [field, key], titles, type: cell.text };
  if (field === "resources") return { path: [field, key], titles, type: cell.amount(key) };
  if (field === "require" && kind === "workloads") {
    return { path: [field, key], titles, type: cell.choices };
  }
  return undefined;
}
