// Best-first search for the node on which preemption costs least.
//
// Invariant: every node on which an eviction could help has an entry in the queue whose cost is at most its true cost.
// So the search can stop as soon as the best exact cost is no worse than the front of the queue, and most nodes never
// get a dry run.
import TinyQueue from "tinyqueue";
import { countSlots, forEachSlot, has, intersect, type Mask } from "../../inventory/mask.js";
import { EVICTION_PROOF_RULES } from "../../rules/index.js";
import { existingInTiers } from "../../rules/traits.js";
import type { Request } from "../decision/request.js";
import { compareCosts, type PreemptionCost } from "./cost.js";
import { boundBy, type EvictableLoad } from "./evictable.js";
import { cheapestVictims, type Victims } from "./victims.js";

/** A candidate is a node on which evictions might let the preemptor fit. */
interface PreemptionCandidate extends PreemptionCost {
  readonly slot: number;
  /** This is the position of the node's tier in the preemptor's cascade. */
  readonly tierPosition: number;
}

export interface Nomination extends PreemptionCandidate {
  readonly victims: Victims;
}

function compareCandidates(a: PreemptionCandidate, b: PreemptionCandidate): number {
  return compareCosts(a, b) || a.tierPosition - b.tierPosition || a.slot - b.slot;
}

function candidateAt({ inventory, tiers }: Request, slot: number, cost: PreemptionCost): PreemptionCandidate {
  const { budgetViolations, highestPriority, victimCount } = cost;
  return {
    slot,
    budgetViolations,
    highestPriority,
    victimCount,
    tierPosition: tiers.indexOf(inventory.nodes.shape(slot).tier),
  };
}

/** Returns the existing nodes that pass the rules which no eviction can cure, such as selectors and taints. */
function eligibleNodes(preemptor: Request): Mask {
  const nodes = intersect(existingInTiers(preemptor.inventory, preemptor.tiers), preemptor.suitable);
  for (const rule of EVICTION_PROOF_RULES) rule.narrow(preemptor, nodes);
  preemptor.scope.restrict?.(nodes);
  return nodes;
}

/** Tells whether a look at each running workload is much less work than a look at each task of the eligible nodes. */
function startsLoose({ inventory: { running, nodes }, evaluation }: Request, eligible: Mask): boolean {
  return (
    !evaluation.relocates && 4 * running.workloads.size * nodes.count < running.bindingCount * countSlots(eligible)
  );
}

/** One queue serves a run of equivalent preemptors, since it catches up on the nodes that the plan has changed. */
export class CandidateQueue {
  private readonly queue: TinyQueue<PreemptionCandidate>;
  private readonly eligible: Mask;
  /** The plan builder appends to this list the slot of each node that it changes. */
  private readonly touched: readonly number[];
  private touchedRead: number;

  constructor(preemptor: Request, load: EvictableLoad, touched: readonly number[]) {
    this.eligible = eligibleNodes(preemptor);
    this.touched = touched;
    this.touchedRead = touched.length;
    const candidates: PreemptionCandidate[] = [];
    const query = preemptor.query();
    const loose = startsLoose(preemptor, this.eligible) ? load.levelsOfAnyNode(preemptor, query) : undefined;
    forEachSlot(this.eligible, (slot) => {
      const bound = loose ? boundBy(loose, query, slot) : load.costBound(preemptor, query, slot);
      if (bound) candidates.push(candidateAt(preemptor, slot, bound));
    });
    this.queue = new TinyQueue(candidates, compareCandidates);
  }

  /** A plan builder starts a new list when it rolls back, and a queue that reads the old one is then out of date. */
  follows(touched: readonly number[]): boolean {
    return touched === this.touched;
  }

  /** Returns the cheapest candidate with its victims, or undefined if no eviction helps. It evicts nothing. */
  nominate(preemptor: Request, load: EvictableLoad): Nomination | undefined {
    this.requeueTouched(preemptor, load);
    const query = preemptor.query();
    const tried = new Map<number, PreemptionCost | undefined>();
    let best: Nomination | undefined;
    while (this.mayBeat(best)) {
      const front = this.queue.pop() as PreemptionCandidate;
      const { slot } = front;
      if (tried.has(slot)) continue;
      // An entry may be only a loose bound, and the node's own tasks give a better one for less than a dry run.
      const bound = load.costBound(preemptor, query, slot);
      if (!bound) continue;
      if (compareCosts(bound, front) > 0) {
        this.queue.push(candidateAt(preemptor, slot, bound));
        continue;
      }
      const victims = cheapestVictims(preemptor, slot, load.crowds.at(preemptor, slot));
      // Under a relation, the exact cost changes with what runs on other nodes, so only the bound stays valid.
      tried.set(slot, preemptor.isRelated ? bound : victims);
      if (!victims) continue;
      const nomination = { ...candidateAt(preemptor, slot, victims), victims };
      if (!best || compareCandidates(nomination, best) < 0) best = nomination;
    }
    for (const [slot, cost] of tried) if (cost) this.queue.push(candidateAt(preemptor, slot, cost));
    return best;
  }

  private mayBeat(best: Nomination | undefined): boolean {
    const front = this.queue.peek();
    return front !== undefined && (!best || compareCandidates(front, best) < 0);
  }

  /** A changed node may have become cheaper, so it gets a new entry. Its old entry is harmless. */
  private requeueTouched(preemptor: Request, load: EvictableLoad): void {
    const query = preemptor.query();
    for (const slot of new Set(this.touched.slice(this.touchedRead))) {
      if (!has(this.eligible, slot)) continue;
      const bound = load.costBound(preemptor, query, slot);
      if (bound) this.queue.push(candidateAt(preemptor, slot, bound));
    }
    this.touchedRead = this.touched.length;
  }
}
