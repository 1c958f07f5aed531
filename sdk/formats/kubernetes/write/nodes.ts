import { groupBy } from "../../../model/group-by.js";
import { toUnits } from "../../../model/quantity.js";
import type { GpuGroup, NodeSpec, Taint } from "../../../model/types.js";
import { profileOfResource } from "../cards/mig.js";
import { GPU, GPU_MEBIBYTES, GPU_MODEL, HOSTNAME, OFFERED_AS } from "../labels.js";
import { UNSCHEDULABLE } from "../taints.js";
import { compact } from "../template.js";
import {
  clusterNodeKey,
  isLabelKey,
  isLabelValue,
  labelValue,
  objectName,
  writeLabels,
  writeResources,
} from "./names.js";
import type { Lose, Output } from "./output.js";

const CARD_FIELDS_NOT_HELD = ["id", "labels", "maxTasks", "shared", "mig", "numa"] as const;
const NOT_HELD = [
  "capabilities",
  "gpuLinks",
  "numa",
  "volumeLimits",
  "pool",
  "tier",
  "hotSpare",
  "instanceType",
  "costPerHour",
] as const;

/** A Node must list its pods, and ours set no limit. */
const ANY_NUMBER_OF_PODS = "1000000";

function cardLabels(gpus: readonly GpuGroup[], lose: Lose): Record<string, string> {
  for (const key of CARD_FIELDS_NOT_HELD) if (gpus.some((group) => group[key])) lose(`a card's ${key}`);
  const described = gpus.map(({ model, resources: { memory = 0, ...others } = {} }) => {
    const mebibytes = toUnits(memory, 1, "down") / 2 ** 20;
    if (Object.keys(others).length > 0 || !Number.isInteger(mebibytes))
      lose("a card's resources, except whole MiB of memory");
    return compact({
      [GPU_MODEL]: model && labelValue(model),
      [GPU_MEBIBYTES]: mebibytes >= 1 ? String(Math.floor(mebibytes)) : undefined,
    }) as Record<string, string>;
  });
  if (gpus.some(({ model = "" }) => !isLabelValue(model))) lose("card models as they are spelt, so they are renamed");
  if (new Set(described.map((labels) => JSON.stringify(labels))).size <= 1) return described[0] ?? {};
  lose("different cards on one node, so only their number is written");
  return {};
}

function writeTaints(taints: readonly Taint[], lose: Lose): Taint[] {
  const alike = groupBy(taints, ({ key, effect = "NoSchedule" }) => `${effect} ${key}`);
  if (alike.size < taints.length) lose("two taints of one key and effect");
  return [...alike.values()].flatMap(([{ key, value = "", effect = "NoSchedule" }]) => {
    if (isLabelKey(key) && isLabelValue(String(value)))
      return { key, ...(value !== "" && { value: String(value) }), effect };
    lose("taints whose spelling it forbids");
    return [];
  });
}

export function writeNodes(node: NodeSpec, output: Output): object[] {
  const lose: Lose = (what) => output.lose(what, node.id, "node");
  for (const key of NOT_HELD) if (compact({ [key]: node[key] })[key]) lose(key);
  const { id, count, state, resources = {}, labels: { node: _, host, ...ours } = {} } = node;
  if (host !== undefined) lose("the label host");

  // A device plugin does not offer a card that is out of order.
  if (node.gpus?.some((group) => group.state === "cordoned")) lose("cordoned cards, which are left out");
  const isOther = ({ labels, mig }: GpuGroup): boolean =>
    labels?.[OFFERED_AS] !== undefined || (mig !== undefined && Object.keys(resources).some(profileOfResource));
  if (node.gpus?.some(isOther)) lose(`cards that are not ${GPU}, of which only the node's counts remain`);
  const gpus = (node.gpus ?? []).filter((group) => group.count !== 0 && group.state !== "cordoned" && !isOther(group));
  const cards = gpus.reduce((sum, { count = 1 }) => sum + count, 0);
  const labels = { ...writeLabels(ours, clusterNodeKey, lose), ...cardLabels(gpus, lose) };
  const allocatable = writeResources(resources, "down", lose);
  // A node that counts its pods came from a cluster, so it has the hostname label that it should have.
  const needsHostname = allocatable.pods === undefined;
  allocatable.pods ??= ANY_NUMBER_OF_PODS;
  if (cards > 0) allocatable[GPU] = String(cards);
  const taints = writeTaints(node.taints ?? [], lose);
  const unschedulable =
    state === "cordoned" || taints.some(({ key, effect }) => key === UNSCHEDULABLE && effect === "NoSchedule");
  const conditions = state === "unreachable" ? [{ type: "Ready", status: "Unknown" }] : undefined;

  const ids = count === undefined ? [id] : Array.from({ length: count }, (_, index) => `${id}-${index}`);
  return ids.map((one) => {
    const name = objectName(one);
    if (name !== one) lose("ids as they are spelt, so they are renamed");
    return {
      apiVersion: "v1",
      kind: "Node",
      metadata: { name, labels: { ...(needsHostname && { [HOSTNAME]: labelValue(name) }), ...labels } },
      ...compact({ spec: compact({ unschedulable: unschedulable || undefined, taints }) }),
      status: compact({ allocatable, conditions }),
    };
  });
}
