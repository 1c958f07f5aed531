// A Karpenter NodePool becomes a pool with a tier for each capacity type. Its existing nodes stay in the fixed tier,
// since Karpenter buys nothing while any node has room.
import * as v from "valibot";
import { DEFAULT_POOL } from "../../../model/catalog.js";
import { compareText, own, put } from "../../../model/dictionary.js";
import { groupBy } from "../../../model/group-by.js";
import { LIMIT_ON_CARDS, LIMIT_ON_NODES } from "../../../model/pool-limits.js";
import type { DisruptionReason, Kubelet, PoolDisruption } from "../../../model/pool-types.js";
import { compileSelector, matches } from "../../../model/selector.js";
import type { FleetDocument, LaunchMode, Pool, Resources, Tier } from "../../../model/types.js";
import { compact } from "../../compact.js";
import { TYPE_LABELS, ZONE_ID } from "../../prices/rented.js";
import { traitOfLabel } from "../../prices/type-names.js";
import { type ApiKind, NODES } from "../api-kind.js";
import type { Checked, Cluster } from "../cluster.js";
import { dig } from "../controllers/controller.js";
import { GPU, nodeKey, renameLabels, resourceName } from "../labels.js";
import type { Requirement } from "../pod-schema.js";
import { quantities } from "../schema-parts.js";
import { oneOf, toSelector } from "../selectors.js";
import { isAlwaysTolerated } from "../taints.js";
import { type Cause, unchecked } from "../warnings.js";
import type { Feature } from "./feature.js";
import { AUTO_MODE, NODE_CLASSES, readKubelet, readNodeClasses } from "./node-classes.js";
import { type NodePool, nodePoolSchema } from "./node-pool-schema.js";

export const NODE_POOLS: ApiKind = {
  group: "karpenter.sh",
  kind: "NodePool",
  resource: "nodepools",
  isClusterScoped: true,
};

const POOL_LABEL = "karpenter.sh/nodepool";
const CAPACITY_TYPE = "karpenter.sh/capacity-type";
const DEFAULT_BUDGET = "10%";

const cause = (code: string, text: string): Cause => unchecked(`node-pool-${code}`, text, "NodePool");
const MIN_VALUES = cause(
  "min-values",
  "minValues is not evaluated, so Karpenter may refuse a node that few types suit",
);
const RESERVED = cause("reserved", "capacity reservations are not known, so none is used");
const NO_CLASS = cause(
  "class",
  "the node class is not in the input, so its kubelet and its disk are taken to be the default",
);
const NOT_IN_FLEET = cause("workloads", "a NodePool among the workloads buys nothing; give its file with --fleet too");

/** Tells whether the price list decides the label's value. The pool gives its nodes any other label itself. */
function describesType(key: string): boolean {
  return ["zone", "region", "arch", ZONE_ID, ...TYPE_LABELS].includes(key) || traitOfLabel(key) !== undefined;
}

function requirementsOf({ spec: { template } }: NodePool): Requirement[] {
  const labels = Object.entries(renameLabels(template.metadata?.labels ?? {}, nodeKey));
  const stated = (template.spec?.requirements ?? []).map(({ key: given, operator, values }): Requirement => {
    const key = nodeKey(given);
    if (operator === "Gte") return { key, operator: "Gt", values: [String(Number(values?.[0]) - 1)] };
    if (operator === "Lte") return { key, operator: "Lt", values: [String(Number(values?.[0]) + 1)] };
    return { key, operator, values };
  });
  return [...labels.map(([key, value]) => oneOf(key, [value])), ...stated];
}

function allows(requirements: readonly Requirement[], value: string | undefined): boolean {
  return matches(compileSelector(toSelector([requirements])), () => value);
}

/** Where a label may have several values, Karpenter gives a node the one that its pods ask for. We take the first. */
function readOwnLabels(requirements: readonly Requirement[], warn: (cause: Cause) => void): Record<string, string> {
  const labels: Record<string, string> = {};
  for (const [key, tests] of groupBy(requirements, (each) => each.key)) {
    const named = tests.find(({ operator }) => operator === "In")?.values;
    const values = named?.filter((value) => allows(tests, value)) ?? [];
    if (values.length > 0) put(labels, key, values[0]);
    const isOpen = named ? values.length > 1 : !tests.some(({ operator }) => operator === "DoesNotExist");
    if (isOpen) warn(cause("label", `new nodes may get any of several values of ${key}, and only the first is tried`));
  }
  return labels;
}

function readLimits({ metadata, spec, status }: NodePool): Resources {
  const limits = Object.entries(spec.limits ?? {}).map(([name, most]) => [
    name === GPU ? LIMIT_ON_CARDS : resourceName(name),
    most,
  ]);
  const isReady = !status?.conditions?.some((condition) => condition.type === "Ready" && condition.status === "False");
  // A static pool keeps its size, whatever pods wait.
  const buys = isReady && spec.replicas === undefined && metadata.deletionTimestamp === undefined;
  return Object.fromEntries(buys ? limits : [...limits, [LIMIT_ON_NODES, 0]]);
}

function readDisruption({ spec: { replicas, disruption = {} } }: NodePool): PoolDisruption {
  const { consolidationPolicy, consolidateAfter, budgets = [{}] } = disruption;
  const isNever = replicas !== undefined || consolidateAfter === "Never";
  return compact({
    consolidate: isNever ? "never" : consolidationPolicy === "WhenEmpty" ? "empty" : undefined,
    budgets: budgets.map(({ nodes = DEFAULT_BUDGET, reasons, ...when }) =>
      compact({ nodes, reasons: reasons?.map((reason) => reason.toLowerCase() as DisruptionReason), ...when }),
    ),
  });
}

function readPool(body: Checked<NodePool>, classes: ReadonlyMap<string, Kubelet>, cluster: Cluster): Pool {
  const { name } = body.reference;
  const warn = (about: Cause): void => {
    if (cluster.buysNodes) cluster.warnings.add(about, name);
    else cluster.warnings.addForSaving(about, name);
  };
  const { requirements: given = [], taints = [], nodeClassRef, kubelet } = body.spec.template.spec ?? {};
  if (given.some(({ minValues = 1 }) => minValues > 1)) warn(MIN_VALUES);
  const fromClass = nodeClassRef && classes.get(`${nodeClassRef.kind ?? "EC2NodeClass"}/${nodeClassRef.name}`);
  if (nodeClassRef && !fromClass) warn(NO_CLASS);

  const requirements = requirementsOf(body);
  const onCapacity = requirements.filter(({ key }) => key === CAPACITY_TYPE);
  const launchModes = (["spot", "on-demand"] as const).filter((mode) => allows(onCapacity, mode));
  if (onCapacity.some(({ operator, values }) => operator === "In" && values?.includes("reserved"))) warn(RESERVED);
  const onOwnLabels = requirements.filter(({ key }) => key !== CAPACITY_TYPE && !describesType(key));
  const labels = {
    ...readOwnLabels(onOwnLabels, warn),
    ...(nodeClassRef?.kind === AUTO_MODE.kind && { "eks.amazonaws.com/compute-type": "auto" }),
    [POOL_LABEL]: name,
  };
  const isPossible = launchModes.length > 0 && toSelector([onOwnLabels]).length !== 0;
  const tierOf = (launchMode: LaunchMode): Tier => ({
    name: launchMode,
    launchMode,
    labels: { ...labels, [CAPACITY_TYPE]: launchMode },
    ...compact({ taints: taints.filter((taint) => !isAlwaysTolerated(taint)) }),
    typeSelector: isPossible ? toSelector([requirements.filter(({ key }) => describesType(key))]) : [],
    kubelet: { ...fromClass, ...readKubelet(kubelet ?? {}) },
  });
  return compact({
    // Our own pool `default` holds the nodes that exist.
    name: name === DEFAULT_POOL ? `karpenter-${name}` : name,
    weight: body.spec.weight,
    limits: readLimits(body),
    members: { [POOL_LABEL]: name },
    disruption: readDisruption(body),
    tiers: launchModes.length > 0 ? launchModes.map(tierOf) : [tierOf("reserved")],
  });
}

/** Limits count a node's capacity, where everything else reads its allocatable. */
function addCapacities({ nodes = [] }: FleetDocument, pools: readonly Checked<NodePool>[], cluster: Cluster): void {
  const limited = new Map<unknown, Resources | undefined>(
    pools.map(({ reference, spec }) => [reference.name, spec.limits]),
  );
  for (const node of nodes) {
    const limits = limited.get(own(node.labels ?? {}, POOL_LABEL));
    const stated =
      limits && v.safeParse(quantities, dig(cluster.find(NODES, { name: node.id })?.body, "status", "capacity"));
    if (!limits || !stated?.success) continue;
    const counted = Object.entries(stated.output).filter(([key]) => key !== GPU && Object.hasOwn(limits, key));
    if (counted.length > 0)
      node.capacity = Object.fromEntries(counted.map(([key, amount]) => [resourceName(key), amount]));
  }
}

export const nodePools: Feature = {
  kinds: [NODE_POOLS, ...NODE_CLASSES],
  start(cluster) {
    const all = cluster.read(NODE_POOLS, nodePoolSchema);
    const here = all.filter(({ reference }) => cluster.holds(cluster.find(NODE_POOLS, reference)));
    if (cluster.reading === "workloads" && !cluster.isAlsoFleet) {
      for (const { reference } of here) cluster.warnings.add(NOT_IN_FLEET, reference.name);
    }
    return {
      fleet(document) {
        if (all.length === 0) return;
        addCapacities(document, all, cluster);
        const classes = readNodeClasses(cluster);
        // Of equal weights, Karpenter takes the name that comes later.
        here.sort((a, b) => compareText(b.reference.name, a.reference.name));
        if (here.length > 0) document.pools = here.map((body) => readPool(body, classes, cluster));
      },
    };
  },
};
