// Explains why one replica is where it is, or why it was not placed.
import { causesOf, concernsReplica, describeReason, describeShort } from "../../../cli/output/reason-words.js";
import type { Attempt, Degraded, FilteredNode, Fix, Fleet, Location, ScoredNode } from "../../../sdk/index.js";
import type { Solved } from "./load.js";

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
  /** These reasons concern the replica itself, and no node. */
  obstacles: string[];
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
  const short = describeShort(nearest);
  return { reason, nodes: nodes.length, ...(short && { nearest: `${nearest.node}, ${short}` }) };
}

/** Without a replica, it explains the next one, on the fleet as the plan leaves it. */
export function explainReplica(solved: Solved, positions: Map<string, number>, id: string, replica?: number): Why {
  const { plan, workloads, document } = solved;
  const declared = [...workloads, ...(document.running ?? []).map(({ at: _, ...workload }) => workload)];
  const step = plan.placements.findIndex((placement) => placement.workload === id && placement.replica === replica);
  const location = solved.fleet.running(id)?.at.find((entry, position) => (entry.replica ?? position) === replica);
  const fleet = step >= 0 ? rewind(solved, step) : solved.fleet.fork();
  if (location) fleet.release(id, replica);
  const workload = declared.find((each) => each.id === id) ?? { id };
  // Policies that look ahead must expect what they did while planning.
  const mix = [...new Map(declared.toReversed().map((each) => [each.id, each])).values()];
  const { attempts, reasons = [], fixes } = fleet.explain(workload, { mix });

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
    obstacles: causesOf(reasons).filter(concernsReplica).map(describeReason),
    tiers: attempts.map(({ pool, tier, outcome }) => ({ pool, tier, outcome })),
    fixes,
  };
}
