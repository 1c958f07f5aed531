// Writes one replica of a workload as a pod's labels and spec.

import { type Process, processOf } from "../../../model/process-fields.js";
import { toUnits, WHOLE_CARD } from "../../../model/quantity.js";
import type { Needs, Toleration, Workload } from "../../../model/types.js";
import { VARIANT_OF } from "../../../model/well-known-labels.js";
import { isOtherCardResource } from "../cards/plugin-cards.js";
import { GPU, NAMESPACE, NAMESPACE_LABEL, TERMINATING, unprefixed } from "../labels.js";
import { compact } from "../template.js";
import {
  HUGE_PAGES,
  isLabelKey,
  isLabelValue,
  referenceOf,
  shortName,
  WORKLOAD_LABEL,
  workloadLabel,
  writeLabels,
  writeResources,
} from "./names.js";
import type { Lose, Output } from "./output.js";
import { writeAffinity, writeSpread } from "./relations.js";
import { writeNodeAffinity } from "./selectors.js";

const NOT_HELD = [
  "numa",
  "pools",
  "locality",
  "volumes",
  "resilience",
  "gang",
  "policy",
  "intent",
  "start",
  "duration",
  "account",
] as const;

const OVERCOMMITTABLE = new Set(["cpu", "memory", "ephemeral-storage"]);

function writeNeeds({ resources, optionalResources = {}, capabilities = [], gpu }: Needs, lose: Lose): object {
  // Every pod takes one of its node's pods without asking.
  const { pods: _, ...asked } = { ...optionalResources, ...resources };
  if (Object.keys(optionalResources).some((name) => name !== "pods")) lose("optionalResources, which become requests");
  if (capabilities.length > 0) lose("capabilities");
  const requests = writeResources(asked, "up", lose);
  // Cards that another resource counts were read from that resource.
  const isCounted = (gpu?.profile ?? gpu?.require) !== undefined && Object.keys(asked).some(isOtherCardResource);
  if (gpu && gpu.count !== 0 && !isCounted) {
    for (const key of ["require", "together"] as const) if (gpu[key]) lose(`gpu.${key}`);
    const isWhole = !gpu.resources && !gpu.profile && toUnits(gpu.share ?? 1, WHOLE_CARD, "down") === WHOLE_CARD;
    if (!isWhole) lose("a part of a card, which becomes the whole card");
    requests[GPU] = String(gpu.count ?? 1);
  }
  // The server refuses huge pages in a container that states neither cpu nor memory, even as zero.
  const hasHugePages = Object.keys(requests).some((name) => name.startsWith(HUGE_PAGES));
  if (hasHugePages && requests.memory === undefined) requests.cpu ??= "0";
  const limits = Object.fromEntries(Object.entries(requests).filter(([name]) => !OVERCOMMITTABLE.has(name)));
  return compact({ requests, limits });
}

function writeProcess({ command, image = "placeholder", env = {} }: Process): object {
  // Kubernetes expands $(NAME) in a value, and reads $$ as one $.
  return {
    image,
    command,
    env: Object.entries(env).map(([name, value]) => ({ name, value: value.split("$").join("$$") })),
  };
}

function writeContainers(workload: Workload, lose: Lose): object[] {
  const { tasks = [{ ...workload, name: "main" }], together = "node", ports = [] } = workload;
  if (workload.tasks?.some(({ require, avoid }) => require || avoid)) lose("the node rules of single tasks");
  if (workload.retries) lose("retries");
  if (tasks.length > 1 && together !== "node") lose("tasks on several nodes, which become one pod");
  const hostPorts = ports.map(({ port, protocol, address }) =>
    compact({ containerPort: port, hostPort: port, protocol, hostIP: address }),
  );
  return tasks.map((task, index) =>
    compact({
      name: shortName(task.name),
      ...writeProcess(processOf(workload, task)),
      resources: writeNeeds(task, lose),
      ports: index === 0 ? hostPorts : undefined,
    }),
  );
}

function writeTolerations(tolerations: readonly Toleration[], lose: Lose): object[] {
  return tolerations.flatMap(({ key, value = "", tolerationSeconds, ...rest }) => {
    if ((key && !isLabelKey(key)) || !isLabelValue(String(value))) {
      lose("tolerations whose spelling it forbids");
      return [];
    }
    const seconds = rest.effect === "NoExecute" ? tolerationSeconds : undefined;
    return compact({ key: key || undefined, ...rest, value: String(value) || undefined, tolerationSeconds: seconds });
  });
}

/** The cards' models are a label of the node, so every task's cards must be of one that all accept. */
function cardModels(workload: Workload, lose: Lose): readonly string[] {
  const [models = [], ...others] = (workload.tasks ?? [workload]).flatMap(({ gpu }) =>
    gpu?.models?.length ? [gpu.models] : [],
  );
  if (others.some((other) => String(other) !== String(models))) lose("other card models for each task");
  return models;
}

function writePodLabels({ id, labels = {} }: Workload, output: Output, lose: Lose): Record<string, string> {
  const { workload: _, [NAMESPACE]: __, [TERMINATING]: ___, [VARIANT_OF]: ____, ...rest } = labels;
  const under = (isNamespace: boolean): typeof labels =>
    Object.fromEntries(Object.entries(rest).filter(([key]) => key.startsWith(NAMESPACE_LABEL) === isNamespace));
  const ofNamespace = writeLabels(under(true), (key) => key.slice(NAMESPACE_LABEL.length), lose);
  if (Object.keys(ofNamespace).length > 0) output.namespace(referenceOf(id).namespace, ofNamespace);
  return { ...writeLabels(under(false), unprefixed, lose), [WORKLOAD_LABEL]: workloadLabel(id) };
}

export interface WrittenTemplate {
  labels: Record<string, string>;
  spec: object;
}

export function writeTemplate(workload: Workload, output: Output, lose: Lose): WrittenTemplate {
  const stated = compact(workload);
  for (const key of NOT_HELD) if (stated[key] !== undefined && stated[key] !== false) lose(key);
  const { id, priority, tolerations = [], apart = [] } = workload;
  const spec = compact({
    containers: writeContainers(workload, lose),
    priorityClassName: priority ? output.priorityClass(priority, lose) : undefined,
    tolerations: writeTolerations(tolerations, lose),
    affinity: compact({
      nodeAffinity: writeNodeAffinity(workload, cardModels(workload, lose), lose),
      podAffinity: writeAffinity("with", workload.with ?? [], lose),
      podAntiAffinity: writeAffinity("apart", apart, lose),
    }),
    topologySpreadConstraints: writeSpread(workload, referenceOf(id).namespace, lose),
  });
  return { labels: writePodLabels(workload, output, lose), spec };
}
