// The smallest changes that would make a workload fit. One pass over the nodes proposes them, and each is then tried.

import { forEachSlot, isSubset } from "../../../inventory/mask.js";
import type { Definition } from "../../../model/definition.js";
import type { PlanOptions } from "../../../model/options.js";
import type { Fix } from "../../../model/results.js";
import type { Obstacle, Remedy, WhatIf } from "../../../rules/remedy.js";
import type { Request } from "../../decision/request.js";
import type { SolverState } from "../../solver-state.js";
import { requestToShow } from "../next-replica.js";
import { deviceRemedies } from "./devices.js";
import type { Goal } from "./goals.js";
import { groupRemedies } from "./groups.js";
import { obstaclesOf } from "./obstacles.js";
import { costOf } from "./shortages.js";
import { underWhatIf } from "./what-if.js";
import { type Change, fixOf } from "./wording.js";

const MAX_FIXES = 5;
const MAX_TRIES = 24;
/** When no proposal is enough, the cheapest is taken as given and more are added to it, for this many rounds. */
const MAX_ROUNDS = 3;

interface Proposal {
  readonly remedies: readonly Remedy[];
  /** These nodes need exactly these remedies. */
  readonly slots: number[];
}

const PREEMPT: Remedy = {
  topic: "preempt",
  cost: 1.2,
  text: () => "preempt replicas of lower priority",
  apply: (whatIf) => ({ ...whatIf, options: { ...whatIf.options, preempt: true } }),
};

/** Asks each node what it would need. Of the nodes that need remedies on the same topics, only the cheapest count. */
function proposedByNodes(request: Request, obstacles: readonly Obstacle[]): Proposal[] {
  const cheapest = new Map<string, { cost: number; byText: Map<string, Proposal> }>();
  const { inUse } = request.inventory.index;
  const blocking = obstacles.filter(({ passing }) => !passing || !isSubset(inUse, passing));
  forEachSlot(inUse, (slot) => {
    const remedies: Remedy[] = [];
    let topics = "";
    for (const obstacle of blocking) {
      const needed = obstacle.remediesAt(slot);
      if (!needed) return;
      for (const remedy of needed) {
        remedies.push(remedy);
        topics += `${remedy.topic}\0`;
      }
    }
    const cost = costOf(remedies);
    let best = cheapest.get(topics);
    if (remedies.length === 0 || (best && best.cost < cost)) return;
    if (!best || cost < best.cost) {
      best = { cost, byText: new Map() };
      cheapest.set(topics, best);
    }
    const text = remedies.map((remedy) => remedy.text([])).join();
    const same = best.byText.get(text);
    if (same) same.slots.push(slot);
    else best.byText.set(text, { remedies, slots: [slot] });
  });
  return [...cheapest.values()].flatMap(({ byText }) => [...byText.values()]);
}

function applied(whatIf: WhatIf, { remedies, slots }: Proposal): WhatIf {
  return remedies.reduce((result, remedy) => remedy.apply(result, slots), whatIf);
}

/** Returns the proposals with the fewest remedies first, then the cheapest, then those that open most nodes. */
function proposalsFor(solver: SolverState, whatIf: WhatIf, replica: number, goal: Goal): Proposal[] {
  const alone = (remedy: Remedy): Proposal => ({ remedies: [remedy], slots: [] });
  const works = (remedy: Remedy): boolean => goal.attempt(solver, remedy.apply(whatIf, [])) !== undefined;
  const { ofNodes, ofGroups } = underWhatIf(solver, whatIf, (evaluation, definition) => {
    goal.advance(evaluation, definition);
    const request = requestToShow(evaluation, definition, { replica, reasons: [] });
    const obstacles = obstaclesOf(request);
    const ofNodes = [
      ...proposedByNodes(request, obstacles),
      ...obstacles.flatMap(({ waiver }) => waiver ?? []).map(alone),
      ...deviceRemedies(request).map(alone),
    ];
    // Each try starts from the fleet as it was, so the search for these must wait until that is restored.
    const ofGroups = (): Remedy[] => [
      ...groupRemedies(evaluation, definition, works, goal),
      ...(whatIf.options.preempt || (definition.perNode && !definition.spec.daemon) ? [] : [PREEMPT]),
    ];
    return { ofNodes, ofGroups };
  });
  return [...ofNodes, ...ofGroups().map(alone)]
    .map((proposal) => ({ ...proposal, cost: costOf(proposal.remedies) }))
    .sort((a, b) => a.remedies.length - b.remedies.length || a.cost - b.cost || b.slots.length - a.slots.length);
}

/** Returns fixes that reach the goal, which this replica stops. Each was tried, and all have the fewest remedies that work. */
export function fixesFor(
  solver: SolverState,
  { spec }: Definition,
  replica: number,
  options: PlanOptions,
  goal: Goal,
): Fix[] {
  let whatIf: WhatIf = { spec, options };
  const given: Change[] = [];
  const changesOf = ({ remedies, slots }: Proposal): Change[] =>
    remedies.map((remedy) => ({ topic: remedy.topic, text: remedy.text(slots), setting: remedy.setting }));
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const proposals = proposalsFor(solver, whatIf, replica, goal);
    const found: { fix: Fix; remedies: readonly Remedy[] }[] = [];
    let tries = 0;
    for (const proposal of proposals) {
      const { remedies } = proposal;
      if (found.length === MAX_FIXES || remedies.length > (found.at(0)?.remedies.length ?? Infinity)) break;
      const isCovered = (other: Remedy): boolean => remedies.some(({ topic }) => topic === other.topic);
      if (found.some((each) => each.remedies.every(isCovered))) continue;
      // Only the many proposals of nodes count as tries, so that they cannot crowd out the few others.
      if (proposal.slots.length > 0) {
        if (tries === MAX_TRIES) continue;
        tries++;
      }
      const success = goal.attempt(solver, applied(whatIf, proposal));
      if (success) found.push({ remedies, fix: fixOf([...given, ...changesOf(proposal)], success) });
    }
    const next = proposals.find(({ slots }) => slots.length > 0);
    if (found.length > 0 || !next) return found.map(({ fix }) => fix);
    given.push(...changesOf(next));
    whatIf = applied(whatIf, next);
  }
  return [];
}
