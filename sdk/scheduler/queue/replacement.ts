// The dry run that comes before a service's replicas are stopped for an update.
import type { FleetState } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { Placement } from "../../model/results.js";
import type { SchedulingCycle } from "./cycle.js";
import type { Nomination } from "./nominations.js";
import type { QueuedJob } from "./queued-job.js";
import type { Wait } from "./types.js";
import { recallVolumeDomains } from "./volume-domains.js";

export interface Replacement {
  readonly declared: Definition;
  /** These running replicas stop. Any other takes the declared definition where it is. */
  readonly stopped: readonly number[];
  /** These replicas have been set aside, and stop too. */
  readonly outgoing: readonly { readonly definition: Definition; readonly replica: number }[];
  /** The new replicas use only room that is free, or that a new node brings. */
  readonly neverPreempts?: boolean;
  /** These replicas must then all fit. A per-node service ignores them. */
  readonly started: readonly number[];
  /** A per-node service must be on these nodes again. */
  readonly nodes: readonly string[];
  /** It goes on no other node. */
  readonly staysOnNodes?: boolean;
  /** `Nomination` explains this. */
  readonly after?: readonly string[];
}

/**
 * Carries out the replacement in the transaction, which the caller must roll back. Returns where the new replicas went,
 * or why some of them did not fit.
 */
export function dryRunReplacement<T>(
  state: FleetState,
  cycle: SchedulingCycle<T>,
  job: QueuedJob<T>,
  replacement: Replacement,
): Nomination | Wait {
  const { declared, stopped, outgoing, after } = replacement;
  const { placements, newNodes, missing, uncovered } = tryReplacement(state, cycle, job, replacement);
  const placer = cycle.placers(state).usual(declared);
  if (uncovered.length > 0)
    return { reason: "no-capacity", reasons: placer.refusalsOn(declared, uncovered), node: uncovered[0] };
  if (!declared.perNode && missing.length > 0) {
    const { code = "no-capacity", reasons = [] } = placer.whyNot(declared, missing) ?? {};
    return { reason: code, reasons };
  }
  const result = {
    definition: declared,
    replicas: [...new Set(placements.map(({ replica }) => replica))],
    placements: placements.filter(({ node }) => !newNodes.has(node)),
    ...(after && { after }),
  };
  const leaving = [...stopped.map(() => job.definition), ...outgoing.map(({ definition }) => definition)];
  const allowance = cycle.options.quotas?.allowanceAfter(leaving, declared);
  return allowance !== undefined && allowance < result.replicas.length ? { reason: "quota" } : result;
}

interface Outcome {
  readonly placements: readonly Placement[];
  readonly newNodes: ReadonlySet<string>;
  /** These of the started replicas found no node. */
  readonly missing: readonly number[];
  /** These of the replacement's nodes took no replica. */
  readonly uncovered: readonly string[];
}

/** Places what fits, whatever the quota. The nominations must be bound, and the caller must roll the transaction back. */
export function tryReplacement<T>(
  state: FleetState,
  cycle: SchedulingCycle<T>,
  job: QueuedJob<T>,
  replacement: Replacement,
): Outcome {
  const { declared, stopped, outgoing, started, nodes, staysOnNodes, neverPreempts } = replacement;
  recallVolumeDomains(state, job, declared, started);
  const placers = cycle.placers(state);
  for (const replica of stopped) state.release(declared.id, replica, new Set());
  for (const { definition, replica } of outgoing) state.release(definition.id, replica, new Set());
  if (declared !== job.definition) state.redefine(declared);

  const placements: Placement[] = [];
  const newNodes = new Set<string>();
  let missing = declared.perNode ? [0] : started;
  for (const placer of neverPreempts ? [placers.usual(declared)] : placers.inOrder(declared, undefined)) {
    if (missing.length === 0) break;
    const placed = placer.place(declared, missing, {
      locality: "cluster",
      limit: Number.POSITIVE_INFINITY,
      only: staysOnNodes ? nodes : undefined,
    });
    if (!placed) continue;
    for (const placement of placed.placements) placements.push(placement);
    for (const { node } of placed.provisions) newNodes.add(node);
    const isPlaced = new Set(placements.map(({ replica }) => replica));
    missing = declared.perNode ? [] : missing.filter((replica) => !isPlaced.has(replica));
  }

  const covered = new Set(placements.map(({ node }) => node));
  return { placements, newNodes, missing, uncovered: nodes.filter((node) => !covered.has(node)) };
}
