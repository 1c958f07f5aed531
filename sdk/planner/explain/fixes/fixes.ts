// The smallest changes that would make a workload fit. One pass over the nodes proposes them, and each is then tried.
import { forEachSlot } from "../../../inventory/mask.js";
import type { Definition } from "../../../model/definition.js";
import type { PlanOptions } from "../../../model/options.js";
import type { Fix } from "../../../model/results.js";
import type { Request } from "../../decision/request.js";
import type { SolverState } from "../../solver-state.js";
import { requestToShow } from "../trial.js";
import { groupChanges } from "./groups.js";
import { obstaclesOf } from "./obstacles.js";
import { costOf, shortagesOf } from "./shortages.js";
import { type Change, tryVariant, type Variant, within } from "./variant.js";

const MAX_FIXES = 5;
const MAX_TRIES = 24;
/** How often the cheapest proposal is taken as given and more are added to it, when none is enough. */
const MAX_ROUNDS = 3;

interface Proposal {
  readonly changes: readonly Change[];
  /** The nodes that need just these changes. */
  readonly slots: number[];
}

const PREEMPT: Change = {
  topic: "preempt",
  cost: 1.2,
  text: () => "preempt replicas of lower priority",
  apply: (variant) => ({ ...variant, options: { ...variant.options, preempt: true } }),
};

/** What each node would need. Of those that need changes on the same topics, only the cheapest are kept. */
function proposedByNodes(request: Request): Proposal[] {
  const obstacles = [...obstaclesOf(request), ...shortagesOf(request)];
  const cheapest = new Map<string, { cost: number; byText: Map<string, Proposal> }>();
  forEachSlot(request.inventory.index.inUse, (slot) => {
    const changes: Change[] = [];
    let topics = "";
    for (const obstacle of obstacles) {
      const needed = obstacle(slot);
      if (!needed) return;
      for (const change of needed) {
        changes.push(change);
        topics += `${change.topic}\0`;
      }
    }
    const cost = costOf(changes);
    let best = cheapest.get(topics);
    if (changes.length === 0 || (best && best.cost < cost)) return;
    if (!best || cost < best.cost) {
      best = { cost, byText: new Map() };
      cheapest.set(topics, best);
    }
    const text = changes.map((change) => change.text([])).join();
    if (!best.byText.get(text)?.slots.push(slot)) best.byText.set(text, { changes, slots: [slot] });
  });
  return [...cheapest.values()].flatMap(({ byText }) => [...byText.values()]);
}

function applied(variant: Variant, { changes, slots }: Proposal): Variant {
  return changes.reduce((result, change) => change.apply(result, slots), variant);
}

/** Fewest changes first, then the cheapest, then that for most nodes. */
function proposalsFor(solver: SolverState, variant: Variant): Proposal[] {
  const alone = (change: Change): Proposal => ({ changes: [change], slots: [] });
  const works = (change: Change): boolean => tryVariant(solver, change.apply(variant, [])) !== undefined;
  const proposals = within(solver, variant, (evaluation, definition) => [
    ...proposedByNodes(requestToShow(evaluation, definition, { replica: 0, reasons: [] })),
    ...groupChanges(evaluation, definition, works).map(alone),
    ...(variant.options.preempt || definition.perNode ? [] : [alone(PREEMPT)]),
  ]);
  return proposals
    .map((proposal) => ({ ...proposal, cost: costOf(proposal.changes) }))
    .sort((a, b) => a.changes.length - b.changes.length || a.cost - b.cost || b.slots.length - a.slots.length);
}

export function fixesFor(solver: SolverState, { spec }: Definition, options: PlanOptions): Fix[] {
  let variant: Variant = { spec, options };
  const given: string[] = [];
  const textsOf = ({ changes, slots }: Proposal): string[] => changes.map((change) => change.text(slots));
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const proposals = proposalsFor(solver, variant);
    const found: { fix: Fix; changes: readonly Change[] }[] = [];
    let tries = 0;
    for (const proposal of proposals) {
      const { changes } = proposal;
      if (found.length === MAX_FIXES || changes.length > (found.at(0)?.changes.length ?? Infinity)) break;
      const isCovered = (other: Change): boolean => changes.some(({ topic }) => topic === other.topic);
      if (found.some((each) => each.changes.every(isCovered))) continue;
      // Those that come from no node are few, and must not be crowded out by the many that nodes may propose.
      if (proposal.slots.length > 0 && tries++ >= MAX_TRIES) continue;
      const success = tryVariant(solver, applied(variant, proposal));
      if (!success) continue;
      const note = success.added === 0 ? "" : success.added === 1 ? " (on a new node)" : " (on new nodes)";
      found.push({
        changes,
        fix: { change: [...given, ...textsOf(proposal)].join(", and ") + note, nodes: success.nodes },
      });
    }
    const next = proposals.find(({ slots }) => slots.length > 0);
    if (found.length > 0 || !next) return found.map(({ fix }) => fix);
    given.push(...textsOf(next));
    variant = applied(variant, next);
  }
  return [];
}
