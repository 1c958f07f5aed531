// Names what a consolidation relies on but cannot know, and what it leaves unmet.
import type { Inventory } from "../../inventory/inventory.js";
import { nodeDisruptionsAllowed } from "../../inventory/node-budgets.js";
import { governingPool } from "../../inventory/pool-usage.js";
import { show, type Warning } from "../../model/errors.js";
import { groupBy } from "../../model/group-by.js";
import type { ConsolidateOptions } from "../../model/options.js";
import type { Consolidation } from "../../model/results.js";
import { downNodeWarnings } from "../down-nodes.js";
import { failureDomains, runningRackWarnings } from "../failure-domains.js";
import { lingeringNodeWarnings } from "../lingering-nodes.js";

/** A workload that does not state its architecture may still have an image for only one. */
function changesOfArchitecture({ nodes, offerings }: Inventory, { moves, provisions }: Consolidation): Warning[] {
  const typeSlots = new Map(
    offerings.map(({ shape: { tier }, instanceType }, slot) => [`${tier.pool} ${tier.name} ${instanceType}`, slot]),
  );
  const newSlots = new Map(
    provisions.map(({ node, pool, tier, instanceType }) => [node, typeSlots.get(`${pool} ${tier} ${instanceType}`)]),
  );
  const archOf = (id: string): string =>
    nodes.label((newSlots.get(id) ?? nodes.slotOf(id)) as number, "arch") ?? "amd64";
  const crossing = moves.filter(({ from, to }) => archOf(from) !== archOf(to));
  const objects = [...new Set(crossing.map(({ workload }) => workload))];
  if (objects.length === 0) return [];
  const others = objects.length > 1 ? ` and ${objects.length - 1} more workloads` : "";
  const message = `the plan moves ${show(objects[0])}${others} to ${archOf(crossing[0].to)} nodes, and whether their programs run there was not checked; if they do not, have the workloads or the pool require an architecture`;
  return [{ code: "other-architecture", message, unchecked: true, objects }];
}

/** These are EC2's T families, Azure's B series, and Google Cloud's shared-core types. */
const BURSTABLE = /^(t\d[a-z]?\.|standard_b\d|(e2|f1|g1)-(micro|small|medium)$)/i;

/** A burstable type is cheap because it sustains only a part of its cores, so it wins any search by price. */
function burstableTypes({ provisions }: Consolidation): Warning[] {
  const objects = [...new Set(provisions.map(({ instanceType }) => instanceType))].filter((name) =>
    BURSTABLE.test(name),
  );
  if (objects.length === 0) return [];
  const message = `the plan buys burstable types, such as ${show(objects[0])}, and counts their cores in full; under steady load they are throttled or cost more, so have the pool leave them out unless the workloads mostly idle`;
  return [{ code: "burstable-type", message, unchecked: true, objects }];
}

function scheduledBudgets(inventory: Inventory, { removals, moves }: Consolidation): Warning[] {
  const { nodes, catalog } = inventory;
  const busy = new Set(moves.map(({ from }) => from));
  const byPool = groupBy(removals, (id) => governingPool(catalog, nodes.record(nodes.slotOf(id) as number)));
  return [...byPool].flatMap(([pool, ids]) => {
    const reasons = new Set(ids.map((id) => (busy.has(id) ? "underutilized" : "empty")));
    const stricterAt = [
      ...new Set([...reasons].flatMap((reason) => nodeDisruptionsAllowed(inventory, pool, reason).stricterAt)),
    ];
    const message = `the pool ${show(pool.name)} lets fewer nodes go on the schedule ${stricterAt.map((each) => show(each)).join(", ")}, and a plan has no clock`;
    return stricterAt.length > 0 ? { code: "scheduled-budget", message, unchecked: true, objects: [pool.name] } : [];
  });
}

/** An empty plan leaves the fleet as it is, and that may have less headroom than was asked for. */
function missingHeadroom({ summary, removals }: Consolidation, { headroom }: ConsolidateOptions): Warning[] {
  const short = ["cpu", "memory", "gpu"].filter((name) => summary.utilization[name] > 1 - (headroom ?? 0));
  if (removals.length > 0 || short.length === 0) return [];
  const message = `the fleet has less free ${short.join(" and ")} than the headroom asks for, and no cheaper fleet was found that has enough`;
  return [{ code: "too-little-headroom", message }];
}

function lingeringAfterOutage(inventory: Inventory, { survive }: ConsolidateOptions): Warning[] {
  return survive ? lingeringNodeWarnings(inventory, { domains: failureDomains(inventory, survive), lose: 1 }) : [];
}

export function warningsAbout(inventory: Inventory, plan: Consolidation, options: ConsolidateOptions): Warning[] {
  return [
    ...changesOfArchitecture(inventory, plan),
    ...burstableTypes(plan),
    ...scheduledBudgets(inventory, plan),
    ...downNodeWarnings(inventory, plan),
    ...missingHeadroom(plan, options),
    ...lingeringAfterOutage(inventory, options),
    ...runningRackWarnings(inventory),
  ];
}
