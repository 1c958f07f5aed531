// The dry run that comes before a service's replicas are stopped for an update.
import type { FleetState } from "../../handle/index.js";
import type { Definition } from "../../model/definition.js";
import type { Placement } from "../../model/results.js";
import type { SchedulingCycle } from "./cycle.js";
import type { Nomination } from "./nominations.js";
import type { Placers } from "./placers.js";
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
  const { declared, stopped, outgoing, started } = replacement;
  cycle.nominations.bind(state);
  recallVolumeDomains(state, job, declared, started);
  const result = tryReplacement(state, cycle.placers(state), replacement, job.outgoingIds);
  if ("reason" in result) return result;
  const leaving = [...stopped.map(() => job.definition), ...outgoing.map(({ definition }) => definition)];
  const allowance = cycle.options.quotas?.allowanceAfter(leaving, declared);
  return allowance !== undefined && allowance < result.replicas.length ? { reason: "quota" } : result;
}

function tryReplacement<T>(
  state: FleetState,
  placers: Placers<T>,
  replacement: Replacement,
  asides: readonly string[] | undefined,
): Nomination | Wait {
  const { declared, stopped, outgoing, started, nodes, neverPreempts } = replacement;
  for (const replica of stopped) state.release(declared.id, replica, new Set());
  for (const { definition, replica } of outgoing) state.release(definition.id, replica, new Set());
  state.redefine(declared);

  const placements: Placement[] = [];
  const newNodes = new Set<string>();
  let missing = declared.perNode ? [0] : started;
  for (const placer of neverPreempts ? [placers.usual(declared)] : placers.inOrder(declared, undefined)) {
    if (missing.length === 0) break;
    const placed = placer.place(declared, missing, {
      locality: "cluster",
      limit: Number.POSITIVE_INFINITY,
      outgoing: asides,
    });
    if (!placed) continue;
    for (const placement of placed.placements) placements.push(placement);
    for (const { node } of placed.provisions) newNodes.add(node);
    const isPlaced = new Set(placements.map(({ replica }) => replica));
    missing = declared.perNode ? [] : missing.filter((replica) => !isPlaced.has(replica));
  }

  const covered = new Set(placements.map(({ node }) => node));
  const fits = declared.perNode ? nodes.every((node) => covered.has(node)) : missing.length === 0;
  if (!fits) {
    const { code = "no-capacity", reasons = [] } = placers.usual(declared).whyNot(declared, missing, asides) ?? {};
    return { reason: code, reasons };
  }
  return {
    definition: declared,
    replicas: [...new Set(placements.map(({ replica }) => replica))],
    placements: placements.filter(({ node }) => !newNodes.has(node)),
  };
}
