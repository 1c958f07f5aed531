// A task that has moved may have to move again later in the same plan. The place in between is a stopover.
import { deepEqual } from "../../model/deep-equal.js";
import type { Move, Provision } from "../../model/results.js";
import type { Mark, PlanBuilder } from "../plan-builder.js";
import { affectedBy } from "./affected-moves.js";
import { AffinityDependents } from "./dependents.js";
import { type MoveSequence, tryMoves } from "./replay-moves.js";

/** This has an entry for each of the original moves: the same, another in its place, or undefined if it is dropped. */
type Version = readonly (Move | undefined)[];

/** A move takes a task to a stopover, and the next takes it on. Both are given by their positions. */
interface Stopover {
  readonly arrival: number;
  readonly departure: number;
}

/** Returns the stopovers in the order in which they are left. */
function findStopovers(moves: readonly Move[]): Stopover[] {
  // A task stops over only on a node that gets some task and loses some, and few nodes do.
  const sources = new Set(moves.map(({ from }) => from));
  const targets = new Set(moves.map(({ to }) => to));
  const arrivals = new Map<string, number>();
  const keyOf = ({ workload, replica, task }: Move): string => `${replica} ${task.length} ${task}${workload}`;
  const stopovers: Stopover[] = [];
  moves.forEach((move, position) => {
    const arrival = targets.has(move.from) ? arrivals.get(keyOf(move)) : undefined;
    if (arrival !== undefined) stopovers.push({ arrival, departure: position });
    if (sources.has(move.to)) arrivals.set(keyOf(move), position);
  });
  return stopovers;
}

/** Drops the moves to the stopovers that `maySkip` accepts. Such a task stays where it is until its next move. */
function withoutStopovers(
  moves: readonly Move[],
  stopovers: readonly Stopover[],
  maySkip: (move: Move, position: number) => boolean,
): Version {
  const version: (Move | undefined)[] = [...moves];
  for (const { arrival, departure } of stopovers) {
    const [toStopover, move] = [version[arrival], moves[departure]];
    if (!toStopover || !maySkip(toStopover, arrival)) continue;
    version[arrival] = undefined;
    const endsWhereItBegan = toStopover.from === move.to && move.gpus.length === 0 && move.numa === undefined;
    version[departure] = endsWhereItBegan ? undefined : { ...move, from: toStopover.from };
  }
  return version;
}

/** Counts the moves at the start of a version that are as in the original. A replica's moves are judged together. */
function unchangedLength(moves: readonly Move[], original: readonly Move[]): number {
  let length = 0;
  while (length < moves.length && moves[length] === original[length]) length++;
  const next = moves.at(length);
  while (length > 0 && moves[length - 1].workload === next?.workload && moves[length - 1].replica === next.replica)
    length--;
  return length;
}

function withNeeded(provisions: readonly Provision[], moves: readonly Move[]): MoveSequence {
  const targets = new Set(provisions.length > 0 ? moves.map(({ to }) => to) : []);
  return { provisions: provisions.filter(({ node }) => targets.has(node)), moves };
}

/**
 * Rewrites the plan's moves so that tasks go straight to where they end up. A task that waits may be in the way of
 * another move, so this tries ever more cautious versions, and keeps the first that is valid. If there is no stopover,
 * it touches nothing. If all versions are refused, the caller must roll back.
 */
export function tryWithoutStopovers(builder: PlanBuilder, start: Mark): "no-stopover" | "shortened" | "refused" {
  const original = [...builder.moves];
  const stopovers = findStopovers(original);
  if (stopovers.length === 0) return "no-stopover";

  const provisions = [...builder.provisions];
  const { running } = builder.inventory;
  const dependents = new AffinityDependents(builder.evaluation.solver);
  const lastArrivals = new Map(original.map(({ to }, position) => [to, position]));
  const nobodyArrivesLater = ({ from }: Move, position: number): boolean => (lastArrivals.get(from) ?? -1) < position;
  const affectsNobody = (move: Move, position: number): boolean => {
    const definition = running.get(move.workload)?.definition;
    if (!definition || definition.relations || !nobodyArrivesLater(move, position)) return false;
    return !dependents.isPartner(definition) && running.byApart.against(definition).length === 0;
  };
  let refused: Move[] | undefined;
  for (const maySkip of [() => true, nobodyArrivesLater, affectsNobody]) {
    const version = withoutStopovers(original, stopovers, maySkip);
    const moves = version.filter((move) => move !== undefined);
    if (moves.length === original.length || deepEqual(moves, refused)) continue;
    builder.rollback(start);
    const unchanged = unchangedLength(moves, original);
    const changed = original.filter((move, position) => move !== version[position]);
    // A node that is added later, or not at all, changes the domains of every spread.
    const isAffected = provisions.length > 0 ? () => true : affectedBy(builder.inventory, changed);
    const isTrusted = (position: number): boolean => position < unchanged || !isAffected(moves[position]);
    if (tryMoves(builder, withNeeded(provisions, moves), dependents, isTrusted)) return "shortened";
    refused = moves;
  }
  return "refused";
}

/** Does the same, but makes the original moves again if all versions are refused. Returns false if it touched nothing. */
export function skipStopovers(builder: PlanBuilder, start: Mark): boolean {
  const [provisions, moves] = [[...builder.provisions], [...builder.moves]];
  const outcome = tryWithoutStopovers(builder, start);
  if (outcome === "refused") {
    builder.rollback(start);
    tryMoves(builder, withNeeded(provisions, moves), new AffinityDependents(builder.evaluation.solver), () => true);
  }
  return outcome !== "no-stopover";
}
