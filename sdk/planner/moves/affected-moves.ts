// When a few of a plan's valid moves are dropped or made later, most of the others cannot tell, and so stay valid.
import type { Inventory } from "../../inventory/inventory.js";
import { LabelIndex, selects } from "../../inventory/label-index.js";
import type { ActiveWorkload } from "../../inventory/running.js";
import type { Definition } from "../../model/definition.js";
import type { Move } from "../../model/results.js";
import type { Matcher } from "../../model/selector.js";

function selectorsOf({ relations }: Definition): Matcher[] {
  const selectors: Matcher[] = [];
  for (const terms of relations ? [relations.with, relations.apart, relations.spread] : [])
    for (const { workloads } of terms) if (workloads && workloads !== selectors.at(-1)) selectors.push(workloads);
  return selectors;
}

/** Returns a test of whether a relation ties a workload to one of these, whichever of the two states it. */
function relatedTo({ running }: Inventory, workloads: ReadonlySet<ActiveWorkload>): (other: ActiveWorkload) => boolean {
  const definitions = [...workloads].map(({ definition }) => definition);
  const selected = new Set(workloads);
  for (const selector of new Map(definitions.flatMap(selectorsOf).map((each) => [each.key, each])).values()) {
    for (const other of running.byLabels.candidates(selector))
      if (selects(selector, other.definition)) selected.add(other);
  }
  const index = new LabelIndex(() => workloads);
  const haveVolumes = definitions.some(({ relations }) => relations?.volumes);
  return (other) =>
    selected.has(other) ||
    (haveVolumes && other.definition.relations?.volumes !== undefined) ||
    selectorsOf(other.definition).some((selector) => index.hasMatch(selector));
}

/** Returns a test of whether a move may have become invalid, now that the tasks of `changed` stay for longer. */
export function affectedBy(inventory: Inventory, changed: readonly Move[]): (move: Move) => boolean {
  const { nodes, running } = inventory;
  const waitedOn = new Set(changed.map(({ from }) => from));
  // A replica that waits on an unreachable node is down, which takes from the budgets of others.
  if ([...waitedOn].some((id) => nodes.shape(nodes.slotOf(id) as number).state === "unreachable")) return () => true;
  // An active workload is replaced when its only replica moves, so all are judged before the first move.
  const isRelated = relatedTo(
    inventory,
    new Set(changed.map(({ workload }) => running.get(workload) as ActiveWorkload)),
  );
  const related = new Set<string>();
  for (const [id, active] of running.workloads) if (isRelated(active)) related.add(id);
  return ({ workload, to }) => waitedOn.has(to) || related.has(workload);
}
