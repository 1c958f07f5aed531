// An outage removes the lost nodes. Kubernetes keeps them until something deletes them, and until then a hard spread
// counts their domain as the emptiest, so that the other domains may take no replacements.
import type { Inventory } from "../inventory/inventory.js";
import { forEachSlot } from "../inventory/mask.js";
import type { SpreadTerm } from "../model/constraints.js";
import type { Definition } from "../model/definition.js";
import { compareText } from "../model/dictionary.js";
import { show, type Warning } from "../model/errors.js";
import { NAMESPACE } from "../model/well-known-labels.js";
import { selectors } from "../rules/selectors.js";
import type { FailureDomain } from "./failure-domains.js";

/** An outage loses any `lose` of these domains at once. */
export interface Outages {
  readonly domains: readonly Pick<FailureDomain, "nodes">[];
  readonly lose: number;
}

/** Says whether one outage can take all the nodes that the term spreads over in some domain, and leave another domain. */
function mayLoseWholeDomain(
  inventory: Inventory,
  { constraints, parts }: Definition,
  { topology, labels, honorsSelectors }: SpreadTerm,
  failsWith: ReadonlyMap<string, number>,
  lose: number,
): boolean {
  const { index, nodes } = inventory;
  const eligible = index.real.slice();
  for (const label of labels) index.byLabel(label).keepCovered(eligible);
  if (honorsSelectors) selectors.narrow({ inventory, constraints, part: parts[0], excluded: [] }, eligible);
  const partition = index.byLabel(topology);
  const failuresByDomain = new Map<number, Set<number | undefined>>();
  forEachSlot(eligible, (slot) => {
    const domain = partition.domainAt(slot);
    failuresByDomain.set(domain, (failuresByDomain.get(domain) ?? new Set()).add(failsWith.get(nodes.ids[slot])));
  });
  if (failuresByDomain.size < 2) return false;
  return [...failuresByDomain.values()].some((failures) => failures.size <= lose && !failures.has(undefined));
}

/** Names the Kubernetes workloads, running or `declared`, whose recovery may depend on the lost nodes being deleted. */
export function lingeringNodeWarnings(
  inventory: Inventory,
  { domains, lose }: Outages,
  declared: readonly Definition[] = [],
): Warning[] {
  const failsWith = new Map(domains.flatMap(({ nodes }, position) => nodes.map((id) => [id, position] as const)));
  const verdicts = new Map<string, boolean>();
  const isAtRisk = (definition: Definition, term: SpreadTerm): boolean => {
    // A lost node is tainted, so a term that honours taints leaves it out.
    if (!term.hard || term.honorsTaints) return false;
    const key = term.nodesKey + definition.constraints.commonKey;
    if (!verdicts.has(key)) verdicts.set(key, mayLoseWholeDomain(inventory, definition, term, failsWith, lose));
    return verdicts.get(key) as boolean;
  };
  const running = inventory.running.definitions();
  const atRisk = [...running, ...declared].filter(
    (each) => each.label(NAMESPACE) !== undefined && each.relations?.spread.some((term) => isAtRisk(each, term)),
  );
  const objects = [...new Set(atRisk.map(({ id }) => id))].sort(compareText);
  if (objects.length === 0) return [];
  const others = objects.length > 1 ? ` and ${objects.length - 1} more` : "";
  const message = `the lost nodes are taken to be deleted; while their Node objects remain, the spread of ${show(objects[0])}${others} still counts the lost domain, and replacements can stay Pending; set nodeTaintsPolicy: Honor, or whenUnsatisfiable: ScheduleAnyway`;
  return [{ code: "lingering-nodes", message, unchecked: true, objects }];
}
