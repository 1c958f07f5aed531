// These schemas check the part of a pod's spec that placement reads.
import * as v from "valibot";
import { isDictionary } from "../../model/dictionary.js";
import { LIMITS } from "../../model/limits.js";
import { choice, list, name, text } from "../../model/schema-parts.js";
import {
  allFields,
  anything,
  flag,
  integer,
  labels,
  misplaced,
  quantities,
  repeating,
  scalar,
  someFields,
  spelledFields,
} from "./schema-parts.js";

const optional = v.optional;

export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";

const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"] as const;
type Operator = (typeof OPERATORS)[number];

export interface Requirement {
  key: string;
  operator: Operator;
  values?: string[];
}

function hasRightValues({ operator, values = [] }: Requirement): boolean {
  if (operator === "In" || operator === "NotIn") return values.length > 0;
  return values.length === (operator === "Gt" || operator === "Lt" ? 1 : 0);
}

function requirements(
  key: v.GenericSchema<string>,
  operators: readonly Operator[],
): v.GenericSchema<unknown, Requirement[]> {
  const requirement = allFields({ key, operator: choice(operators), values: optional(list(scalar)) });
  const right = "a valid requirement; In and NotIn take values, Gt and Lt one value, Exists and DoesNotExist none";
  return list(v.pipe(requirement, v.check(hasRightValues, right)), LIMITS.rules);
}

export const labelSelector = allFields({
  matchLabels: optional(labels),
  matchExpressions: optional(requirements(name, OPERATORS.slice(0, 4))),
});

export const nodeTerm = allFields({
  matchExpressions: optional(requirements(name, OPERATORS)),
  matchFields: optional(requirements(choice(["metadata.name"]), ["In", "NotIn"])),
});

const podTerm = allFields({
  topologyKey: name,
  labelSelector: optional(labelSelector),
  namespaces: optional(list(scalar)),
  namespaceSelector: optional(labelSelector),
  matchLabelKeys: optional(list(name, LIMITS.rules)),
  mismatchLabelKeys: optional(list(name, LIMITS.rules)),
});

const podAffinity = allFields({
  [REQUIRED]: optional(list(podTerm, LIMITS.rules)),
  [PREFERRED]: optional(list(allFields({ weight: integer(1, 100), podAffinityTerm: podTerm }), LIMITS.rules)),
});

const affinity = allFields({
  nodeAffinity: optional(
    allFields({
      [REQUIRED]: optional(allFields({ nodeSelectorTerms: list(nodeTerm, LIMITS.rules) })),
      [PREFERRED]: optional(list(allFields({ weight: integer(1, 100), preference: nodeTerm }), LIMITS.rules)),
    }),
  ),
  podAffinity: optional(podAffinity),
  podAntiAffinity: optional(podAffinity),
});

const nodePolicy = optional(choice(["Honor", "Ignore"]));
const spreadConstraint = allFields({
  topologyKey: name,
  maxSkew: integer(1),
  whenUnsatisfiable: optional(choice(["DoNotSchedule", "ScheduleAnyway"])),
  labelSelector: optional(labelSelector),
  matchLabelKeys: optional(list(name, LIMITS.rules)),
  minDomains: optional(integer(1)),
  nodeAffinityPolicy: nodePolicy,
  nodeTaintsPolicy: nodePolicy,
});

export const taintEffect = choice(["NoSchedule", "PreferNoSchedule", "NoExecute"]);
const toleration = v.pipe(
  allFields({
    key: optional(text),
    operator: optional(choice(["Equal", "Exists"])),
    value: optional(scalar),
    effect: optional(taintEffect),
    tolerationSeconds: optional(integer()),
  }),
  v.check(
    ({ key, operator, value }) => (operator === "Exists" ? value === undefined : key !== undefined),
    "a valid toleration; Exists takes no value, and Equal needs a key",
  ),
);

// Most pods of a dump have the same tolerations, and many the same ports.
export const tolerations = optional(repeating(list(toleration)));

export const resources = optional(
  allFields({ requests: optional(quantities), limits: optional(quantities), claims: optional(anything) }),
);

const SCHEDULING_KEYS = ["nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"] as const;
/** These keys of a pod's spec most often slip out of it. */
export const SPEC_KEYS = [...SCHEDULING_KEYS, "containers", "resources", "priorityClassName"];

const portNumber = optional(integer(0, 65_535));
const port = spelledFields({
  containerPort: portNumber,
  hostPort: portNumber,
  hostIP: optional(text),
  protocol: optional(choice(["TCP", "UDP", "SCTP"])),
});

const container = spelledFields({
  name: optional(scalar),
  resources,
  ports: optional(repeating(list(port))),
  restartPolicy: optional(text),
  ...misplaced(["requests", "limits"], "resources"),
  ...misplaced(SCHEDULING_KEYS, "the pod's spec"),
});

const plainEntries = {
  resources,
  overhead: optional(quantities),
  hostNetwork: optional(flag),
  nodeSelector: optional(labels),
  tolerations,
  topologySpreadConstraints: optional(list(spreadConstraint, LIMITS.rules)),
  priority: optional(integer()),
  priorityClassName: optional(scalar),
  preemptionPolicy: optional(text),
  runtimeClassName: optional(text),
  activeDeadlineSeconds: optional(integer()),
  schedulerName: optional(text),
  schedulingGates: optional(list(anything)),
  resourceClaims: optional(list(anything)),
  ...misplaced(["nodeAffinity", "podAffinity", "podAntiAffinity"], "affinity"),
};

export const podSpecSchema = spelledFields({
  ...plainEntries,
  containers: optional(list(container)),
  initContainers: optional(list(container)),
  affinity: optional(affinity),
  nodeName: optional(scalar),
  volumes: optional(list(anything)),
  os: optional(someFields({ name: optional(text) })),
});

export type PodSpec = v.InferOutput<typeof podSpecSchema>;
export type Container = v.InferOutput<typeof container>;
export type LabelSelector = v.InferOutput<typeof labelSelector>;
export type NodeTerm = v.InferOutput<typeof nodeTerm>;
export type PodTerm = v.InferOutput<typeof podTerm>;
export type PodAffinity = v.InferOutput<typeof podAffinity>;
export type SpreadConstraint = v.InferOutput<typeof spreadConstraint>;

/** Any node can mount these volumes. */
const PORTABLE = new Set(["name", "configMap", "secret", "emptyDir", "projected", "downwardAPI", "hostPath", "image"]);

export function hasStorage(volumes: unknown): boolean {
  const isStorage = (volume: unknown): boolean =>
    isDictionary(volume) && Object.keys(volume).some((key) => !PORTABLE.has(key) && volume[key] !== null);
  return Array.isArray(volumes) && volumes.some(isStorage);
}

const PLAIN_KEYS = new Set(Object.keys(plainEntries));

/**
 * Returns what placement reads of a raw spec, except where it is bound. A dump repeats a few specs very many times, and
 * comparing these costs far less than checking each. A daemon's node affinity only names its node.
 */
export function essenceOf(spec: Record<string, unknown>, isDaemon: boolean): unknown[] {
  const brief = (containers: unknown): unknown =>
    Array.isArray(containers)
      ? containers.map((one) => one && [one.resources, one.ports, one.restartPolicy])
      : containers;
  const rules = isDaemon && isDictionary(spec.affinity) ? { ...spec.affinity, nodeAffinity: null } : spec.affinity;
  const parts = [brief(spec.containers), brief(spec.initContainers), rules, isDaemon, hasStorage(spec.volumes)];
  for (const key in spec) if (PLAIN_KEYS.has(key)) parts.push(key, spec[key]);
  return parts;
}
