// The form of our own documents. What concerns several fields at once is in `consistency.ts`.

import * as v from "valibot";
import { budgetSchemaWith } from "./budget.js";
import { gpuLinksSchema, migProfilesSchema, migSchema, migStartSchema } from "./card-schemas.js";
import { isDictionary } from "./dictionary.js";
import { toInstant, toMilliseconds } from "./duration.js";
import { show } from "./errors.js";
import { LIMITS } from "./limits.js";
import { DISRUPTION_REASONS, PROVIDERS } from "./pool-types.js";
import { processEntries } from "./process-fields.js";
import { quantityProblem, toUnits, WHOLE_CARD } from "./quantity.js";
import { autoscaleSchema, revisionSchema, rolloutSchema } from "./rollout.js";
import {
  choice,
  decimal,
  dictionary,
  either,
  fields,
  flag,
  integer,
  list,
  name,
  numberOrText,
  text,
  withShortcut,
} from "./schema-parts.js";
import { conditionProblem } from "./selector.js";
import {
  type FleetDocument,
  type NodeSpec,
  POLICY_NAMES,
  type Pool,
  type Quota,
  type RunningWorkload,
  type Workload,
} from "./types.js";
import { VOLUME_ACCESS } from "./volumes.js";

const optional = v.optional;

const isScalar = (value: unknown): value is number | string => typeof value === "number" || typeof value === "string";
const isDuration = (value: unknown): boolean => isScalar(value) && toMilliseconds(value) >= 0;

export const durationSchema = numberOrText((value) =>
  isDuration(value) ? undefined : `${show(value)} is not a duration; use milliseconds, or a form such as 90s or 5m`,
);

const start = numberOrText((value) =>
  isDuration(value) || (typeof value === "string" && !Number.isNaN(toInstant(value)))
    ? undefined
    : `${show(value)} is not a start; use a duration (5m), or a time with its offset (2030-01-31T18:00:00Z)`,
);

export const shareSchema = numberOrText((value) =>
  isScalar(value) && toUnits(value, WHOLE_CARD, "up") <= WHOLE_CARD
    ? undefined
    : `${show(value)} is not a share of one card; use a number from 0 to 1, and count for several cards`,
);

// The dictionaries that hold these judge them, since the key decides what is right.
const quantity = numberOrText(() => undefined);
export const resourcesSchema = dictionary(quantity, quantityProblem);

const LABEL = "text, a number, true or false";
const labelValue = either([v.string(LABEL), v.pipe(v.number(LABEL), v.finite(LABEL)), v.boolean()], (value) =>
  typeof value === "number" ? 1 : typeof value === "boolean" ? 2 : 0,
);
const labels = dictionary(withShortcut(labelValue, (value) => typeof value === "string"));

const condition = fields({
  in: optional(list(labelValue)),
  not: optional(list(labelValue)),
  exists: optional(flag),
  gt: optional(quantity),
  lt: optional(quantity),
});

const selectorTerm = dictionary(
  either([labelValue, list(labelValue), condition], (value) =>
    Array.isArray(value) ? 1 : isDictionary(value) ? 2 : 0,
  ),
  conditionProblem,
);

export const selectorSchema = either([selectorTerm, list(selectorTerm)], (value) => Number(Array.isArray(value)));
export const policySchema = choice(POLICY_NAMES);

const effect = choice(["NoSchedule", "PreferNoSchedule", "NoExecute"]);
export const nodeCountSchema = integer(0, LIMITS.nodes);
export const cardCountSchema = integer(0, LIMITS.cardsPerNode);

const gpuGroup = fields({
  model: optional(text),
  count: optional(cardCountSchema),
  resources: optional(resourcesSchema),
  id: optional(name),
  labels: optional(labels),
  state: optional(choice(["ready", "cordoned"])),
  maxTasks: optional(integer(1, WHOLE_CARD)),
  shared: optional(flag),
  numa: optional(integer(0, LIMITS.numaDomains - 1)),
  mig: optional(migSchema),
  migProfiles: optional(migProfilesSchema),
});

const hardware = {
  resources: optional(resourcesSchema),
  numa: optional(list(resourcesSchema, LIMITS.numaDomains)),
  capacity: optional(resourcesSchema),
  gpus: optional(list(gpuGroup)),
  gpuLinks: optional(gpuLinksSchema),
  labels: optional(labels),
  capabilities: optional(list(name)),
  taints: optional(list(fields({ key: name, value: optional(labelValue), effect: optional(effect) }))),
  volumeLimits: optional(dictionary(integer(0))),
  costPerHour: optional(decimal(0)),
};

export const nodeEntries = {
  ...hardware,
  pool: optional(name),
  tier: optional(name),
  state: optional(choice(["ready", "cordoned", "unreachable"])),
  hotSpare: optional(flag),
  doNotDisrupt: optional(flag),
  instanceType: optional(name),
};

/** A shape has these fields. `resources` varies most, and comes last so that a trie of shapes branches late. */
export const SHAPE_FIELDS = [
  ...Object.keys(nodeEntries).filter((key) => key !== "labels" && key !== "resources"),
  "resources",
] as (keyof typeof nodeEntries)[];

export const nodeChangeSchema = fields(nodeEntries);

export const nodeSchema: v.GenericSchema<NodeSpec> = fields({
  id: name,
  count: optional(nodeCountSchema),
  ...nodeEntries,
});

const isPercentage = (value: unknown): boolean => typeof value === "string" && /^(100|\d\d?(\.\d+)?)%$/.test(value);

export const thresholdsSchema = dictionary(quantity, (value, key) =>
  isPercentage(value) ? undefined : quantityProblem(value, key),
);

const kubelet = fields({
  provider: optional(choice(PROVIDERS)),
  maxPods: optional(integer(0)),
  podsPerCore: optional(integer(0)),
  kubeReserved: optional(resourcesSchema),
  systemReserved: optional(resourcesSchema),
  evictionHard: optional(thresholdsSchema),
  disk: optional(numberOrText((value) => quantityProblem(value, "disk"))),
});

export const budgetedNodesSchema = numberOrText((value) =>
  (typeof value === "string" ? /^(100|\d\d?)%$/.test(value) : Number.isSafeInteger(value) && Number(value) >= 0)
    ? undefined
    : `${show(value)} is not a number of nodes; use a whole number, or a percentage such as 10%`,
);

const nodeBudget = fields({
  nodes: budgetedNodesSchema,
  reasons: optional(list(choice(DISRUPTION_REASONS))),
  schedule: optional(name),
  duration: optional(durationSchema),
});

const tier = fields({
  name,
  kind: optional(name),
  region: optional(name),
  zones: optional(list(name)),
  scaleOut: optional(choice(["fixed", "elastic"])),
  policy: optional(policySchema),
  launchMode: optional(choice(["on-demand", "spot", "reserved"])),
  reliability: optional(choice(["durable", "interruptible"])),
  maxNodes: optional(integer(0)),
  leadTime: optional(durationSchema),
  overhead: optional(resourcesSchema),
  labels: hardware.labels,
  taints: hardware.taints,
  candidateInstanceTypes: optional(
    list(fields({ instanceType: name, ...hardware, costByZone: optional(dictionary(decimal(0))) })),
  ),
  typeSelector: optional(selectorSchema),
  kubelet: optional(kubelet),
});

export const gpuRequestSchema = fields({
  count: optional(cardCountSchema),
  share: optional(shareSchema),
  models: optional(list(text)),
  resources: optional(resourcesSchema),
  require: optional(selectorSchema),
  together: optional(name),
  profile: optional(name),
});

const needs = {
  resources: optional(resourcesSchema),
  optionalResources: optional(resourcesSchema),
  capabilities: optional(list(name)),
  gpu: optional(gpuRequestSchema),
};

const place = fields({ level: choice(["core", "socket", "host", "rack", "cluster"]), name: optional(text) });
const relations = list(
  fields({ workloads: selectorSchema, topology: optional(name), hard: optional(flag) }),
  LIMITS.rules,
);
const mount = {
  name: optional(name),
  require: optional(selectorSchema),
  topology: optional(name),
  access: optional(choice(VOLUME_ACCESS)),
  driver: optional(name),
};
const volume = fields({
  ...mount,
  byReplica: optional(list(fields({ replica: integer(0, LIMITS.replicas), ...mount }), LIMITS.replicas)),
});
const nodePolicy = choice(["Honor", "Ignore"]);

export const preferSchema = list(fields({ where: selectorSchema, weight: optional(decimal()) }), LIMITS.rules);
export const precisionSchema = choice(["fp64", "fp32", "fp16", "int16", "int8"]);

const gangSchema = fields({
  min: optional(integer(1)),
  topology: optional(either([name, list(name)], (value) => Number(Array.isArray(value)))),
  group: optional(fields({ name, min: optional(integer(1)) })),
});

const protection = choice(["do-not-disrupt", "no-controller", "unknown-controller", "local-storage"]);

export const workloadEntries = {
  id: name,
  replicas: optional(
    either([integer(0, LIMITS.replicas), v.literal("all", 'a whole number, or "all"')], (value) =>
      Number(typeof value !== "number"),
    ),
  ),
  daemon: optional(flag),
  autoscale: optional(autoscaleSchema),
  revision: optional(revisionSchema),
  rollout: optional(rolloutSchema),
  ...needs,
  tasks: optional(
    list(
      fields({ name, ...needs, require: optional(selectorSchema), avoid: optional(selectorSchema), ...processEntries }),
      LIMITS.tasksPerReplica,
    ),
  ),
  together: optional(name),
  numa: optional(
    either(
      [
        choice(["single"]),
        fields({
          mode: choice(["single"]),
          except: optional(list(name, LIMITS.resources)),
          pick: optional(choice(["best", "lowest"])),
        }),
      ],
      (value) => Number(isDictionary(value)),
    ),
  ),
  labels: optional(labels),
  annotations: optional(dictionary(text)),
  pools: optional(list(name)),
  require: optional(selectorSchema),
  avoid: optional(selectorSchema),
  prefer: optional(preferSchema),
  locality: optional(list(fields({ places: list(place), weight: optional(decimal(0)), hard: optional(flag) }))),
  tolerations: optional(
    list(
      fields({
        key: optional(text),
        operator: optional(choice(["Equal", "Exists"])),
        value: optional(labelValue),
        effect: optional(effect),
        tolerationSeconds: optional(integer()),
      }),
    ),
  ),
  ports: optional(
    list(
      fields({
        port: v.pipe(
          integer(1),
          v.check((port) => port <= 65_535, "a port; use 1 to 65535"),
        ),
        protocol: optional(choice(["TCP", "UDP", "SCTP"])),
        address: optional(text),
      }),
      LIMITS.rules,
    ),
  ),
  volumes: optional(list(volume, LIMITS.rules)),
  with: optional(relations),
  apart: optional(relations),
  spread: optional(
    list(
      fields({
        topology: name,
        maxSkew: optional(integer(1)),
        hard: optional(flag),
        workloads: optional(selectorSchema),
        minDomains: optional(integer(1)),
        nodeAffinityPolicy: optional(nodePolicy),
        nodeTaintsPolicy: optional(nodePolicy),
      }),
      LIMITS.rules,
    ),
  ),
  resilience: optional(list(name, LIMITS.rules)),
  gang: optional(either([flag, gangSchema], (value) => Number(isDictionary(value)))),
  priority: optional(integer()),
  preempt: optional(choice(["allowed", "unless-dependent", "never"])),
  charges: optional(resourcesSchema),
  rejected: optional(name),
  policy: optional(policySchema),
  migrate: optional(choice(["allowed", "never"])),
  protection: optional(protection),
  intent: optional(
    fields({
      type: name,
      precision: optional(precisionSchema),
      latency: optional(durationSchema),
      deadline: optional(durationSchema),
    }),
  ),
  start: optional(start),
  duration: optional(durationSchema),
  account: optional(name),
  ...processEntries,
  retries: optional(integer(0)),
} satisfies Record<keyof Workload, v.GenericSchema>;

export const workloadSchema: v.GenericSchema<Workload> = fields(workloadEntries);

const location = fields({
  node: name,
  gpus: optional(list(integer(0))),
  mig: optional(fields({ profile: optional(name), start: migStartSchema })),
  numa: optional(integer(0)),
  replica: optional(integer(0, LIMITS.replicas - 1)),
  task: optional(name),
  name: optional(name),
  health: optional(choice(["ready", "starting", "unready"])),
  protection: optional(protection),
});

export const poolSchema: v.GenericSchema<Pool> = fields({
  name,
  tiers: list(tier),
  weight: optional(integer()),
  limits: optional(resourcesSchema),
  members: optional(selectorSchema),
  disruption: optional(
    fields({
      consolidate: optional(choice(["underutilized", "empty", "never"])),
      budgets: optional(list(nodeBudget, LIMITS.rules)),
    }),
  ),
});
export const budgetSchema = budgetSchemaWith(selectorSchema);
export const quotaSchema: v.GenericSchema<Quota> = fields({
  name,
  workloads: optional(selectorSchema),
  max: resourcesSchema,
});
export const runningSchema: v.GenericSchema<RunningWorkload> = fields({ ...workloadEntries, at: list(location) });
export const versionSchema = optional(v.literal(1, "a format version that this release reads; it reads 1"));

/** A file that the command saved may also list, under `unchecked`, what was not checked in its input. */
export const fleetSchema: v.GenericSchema<FleetDocument & { unchecked?: readonly string[] }> = fields({
  version: versionSchema,
  nodes: optional(list(nodeSchema, LIMITS.nodes)),
  pools: optional(list(poolSchema)),
  running: optional(list(runningSchema)),
  quotas: optional(list(quotaSchema)),
  daemons: optional(list(workloadSchema)),
  budgets: optional(list(budgetSchema)),
  unchecked: optional(list(text)),
});

export const workloadFileSchema = fields({ version: versionSchema, workloads: list(workloadSchema) });
