// Explains why one replica is where it is, or why it was not placed.
import { describeNearest, describeReason, describeShort, explainedCause } from "../../../cli/output/reason-words.js";
import { explainAtTurn } from "../../../sdk/handle/index.js";
import type {
  Attempt,
  Degraded,
  Explanation,
  FilteredNode,
  Fix,
  Fleet,
  Location,
  ScoredNode,
} from "../../../sdk/index.js";
import type { Solved } from "./load.js";
import { locationsOf, type ReplicaLocation } from "./locations.js";

/** These codes give a node's verdict on the replica. `refused + i` stands for entry i of `Why.refusals`. */
export const VERDICT = { notTried: 0, chosen: 1, fits: 2, refused: 3 } as const;
const MAX_REFUSALS = 250;
const MAX_SCORES = 3;

export interface Refusal {
  reason: string;
  nodes: number;
  /** This names the node that falls short by least, and the amount. */
  nearest?: string;
}

export interface Why {
  place?: Location & { degraded?: Degraded };
  /** Says whether the replica ran there before the plan. */
  wasRunning: boolean;
  /** Each node of the picture has one verdict. */
  verdicts: Uint8Array;
  fitting: number;
  best: ScoredNode[];
  /** The reason that most nodes give comes first. */
  refusals: Refusal[];
  /** This is the main reason why a replica has no place. */
  cause?: string;
  /** This lists where every task of the workload runs. */
  locations: ReplicaLocation[];
  tiers: Pick<Attempt, "pool" | "tier" | "outcome">[];
  fixes: Fix[];
}

/** Returns the fleet as it was just before the plan's placement at this position. */
function rewind({ fleet, plan }: Solved, position: number): Fleet {
  const earlier = fleet.fork();
  for (const { workload, replica } of plan.placements.slice(position)) earlier.release(workload, replica);
  const inUse = new Set(plan.placements.slice(0, position).map(({ node }) => node));
  for (const { node } of plan.provisions) if (!inUse.has(node)) earlier.removeNode(node);
  return earlier;
}

function byReason(attempts: readonly Attempt[]): [string, FilteredNode[]][] {
  const groups = new Map<string, FilteredNode[]>();
  for (const node of attempts.flatMap(({ filtered }) => filtered)) {
    const reason = describeReason(node);
    const group = groups.get(reason) ?? [];
    groups.set(reason, group);
    group.push(node);
  }
  return [...groups].sort(([, a], [, b]) => b.length - a.length).slice(0, MAX_REFUSALS);
}

function refusalOf([reason, nodes]: [string, FilteredNode[]]): Refusal {
  const nearest = nodes.reduce((a, b) => ((b.short ?? Infinity) < (a.short ?? Infinity) ? b : a));
  // Where all fall short alike, none is the nearest.
  const isNearer = nodes.length === 1 || nodes.some((node) => node.short !== nearest.short);
  const short = isNearer && describeShort(nearest);
  return { reason, nodes: nodes.length, ...(short && { nearest: `${nearest.node}, ${short}` }) };
}

/** Explains a running replica on the fleet as it was just before it was placed, or else as if it alone had stopped. */
function explainPlaced(solved: Solved, id: string, replica: number, step: number): Explanation {
  const { workloads, running, options } = solved;
  const declared = [...workloads, ...running];
  const fleet = step >= 0 ? rewind(solved, step) : solved.fleet.fork();
  fleet.release(id, replica);
  // Policies that look ahead must expect what they did while planning.
  const mix = [...new Map(declared.toReversed().map((each) => [each.id, each])).values()];
  return fleet.explain(declared.find((each) => each.id === id) ?? { id }, { ...options, mix, advice: true });
}

/** Explains a workload whole and at its turn, as the command does. One that is not declared has been evicted. */
function explainUnplaced(solved: Solved, id: string): Explanation {
  const { before, workloads, options } = solved;
  return explainAtTurn(before, workloads, [id], options).get(id) ?? explainPlaced(solved, id, 0, -1);
}

/** Without a replica, it explains those that were not placed. */
export function explainReplica(solved: Solved, positions: Map<string, number>, id: string, replica?: number): Why {
  const { plan } = solved;
  const step = plan.placements.findIndex((placement) => placement.workload === id && placement.replica === replica);
  const locations = locationsOf(solved.fleet, id);
  const location = locations.find((entry) => entry.replica === replica);
  const explanation = replica === undefined ? explainUnplaced(solved, id) : explainPlaced(solved, id, replica, step);
  const { attempts, reasons, fixes } = explanation;

  const verdicts = new Uint8Array(positions.size);
  const mark = (nodes: readonly { node: string }[], verdict: number): void => {
    for (const { node } of nodes) verdicts[positions.get(node) as number] = verdict;
  };
  const refusals = byReason(attempts);
  const scored = attempts.flatMap((attempt) => attempt.scored);
  for (const [index, [, nodes]] of refusals.entries()) mark(nodes, VERDICT.refused + index);
  mark(scored, VERDICT.fits);
  if (location) mark([location], VERDICT.chosen);
  const deciding = attempts.find(({ outcome }) => outcome.kind === "placed");
  return {
    place: location && { ...location, degraded: plan.placements[step]?.degraded },
    wasRunning: location !== undefined && step < 0,
    verdicts,
    fitting: scored.length,
    best: deciding?.scored.slice(0, MAX_SCORES) ?? [],
    refusals: refusals.map(refusalOf),
    cause: reasons && [explainedCause(explanation), ...describeNearest(reasons)].join("; "),
    locations,
    tiers: attempts.map(({ pool, tier, outcome }) => ({ pool, tier, outcome })),
    fixes,
  };
}
