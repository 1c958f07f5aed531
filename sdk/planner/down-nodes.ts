// A replica that tolerates the taint of a dead node is bound to it, as kube-scheduler would bind it, but never starts.
import type { Inventory } from "../inventory/inventory.js";
import { isEmpty } from "../inventory/mask.js";
import type { Definition } from "../model/definition.js";
import { compareText } from "../model/dictionary.js";
import { show, type Warning } from "../model/errors.js";
import type { Plan } from "../model/results.js";
import { taints } from "../rules/taints.js";
import { DOWN } from "../rules/traits.js";

/** `declared` holds the workloads that may not run yet. Per-node workloads, such as daemons, belong on every node. */
export function downNodeWarnings(
  inventory: Inventory,
  plan: Pick<Plan, "placements" | "moves">,
  declared: readonly Definition[] = [],
): Warning[] {
  const down = inventory.index.byTrait(DOWN);
  if (down.domainCount === 0) return [];
  const taintAt = (node: string): string | undefined => {
    const slot = inventory.nodes.slotOf(node);
    return slot === undefined ? undefined : down.valueAt(slot);
  };
  const arrivals = [
    ...plan.placements.filter(({ node }) => taintAt(node)),
    ...plan.moves.filter(({ to }) => taintAt(to)).map(({ workload, to }) => ({ workload, node: to })),
  ];
  if (arrivals.length === 0) return [];
  const byId = new Map(declared.map((definition) => [definition.id, definition]));
  const doomed = arrivals.filter(({ workload }) => {
    const definition = byId.get(workload) ?? inventory.running.get(workload)?.definition;
    return !definition?.perNode;
  });
  if (doomed.length === 0) return [];
  const [{ workload, node }] = doomed;
  const objects = [...new Set(doomed.map((each) => each.workload))];
  const others = doomed.length > 1 ? `, and likewise for ${doomed.length - 1} more` : "";
  const message = `a replica of ${show(workload)} goes on the node ${show(node)}, whose taint ${taintAt(node)} says that it is down${others}; it would be bound there but would not start, so stop tolerating that taint`;
  return [{ code: "node-down", message, unchecked: true, objects }];
}

/** A simulation keeps no plan, so this names each workload that tolerates a dead node. It reads them only if there is one. */
export function toleratedDownNodeWarnings(inventory: Inventory, workloads: Iterable<Definition>): Warning[] {
  const down = inventory.index.byTrait(DOWN);
  if (down.domainCount === 0) return [];
  const toleratesAny = ({ perNode, constraints, parts }: Definition): boolean => {
    const tolerated = down.covered.slice();
    taints.narrow({ inventory, constraints, part: parts[0], excluded: [] }, tolerated);
    return !perNode && !isEmpty(tolerated);
  };
  const tolerant = new Set<string>();
  for (const definition of workloads) if (toleratesAny(definition)) tolerant.add(definition.id);
  const objects = [...tolerant].sort(compareText);
  if (objects.length === 0) return [];
  const others = objects.length > 1 ? ` and ${objects.length - 1} more` : "";
  const message = `a node is down, and ${show(objects[0])}${others} can be placed there by tolerating its taint; such a replica counts as placed but would not start, so stop tolerating that taint`;
  return [{ code: "node-down", message, unchecked: true, objects }];
}
