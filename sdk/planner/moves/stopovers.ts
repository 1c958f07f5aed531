// A task that has moved may have to move again later in the same plan. The place in between is a stopover.
import { deepEqual } from "../../model/deep-equal.js";
import type { Move } from "../../model/results.js";
import type { Mark, PlanBuilder } from "../plan-builder.js";
import { AffinityDependents } from "./dependents.js";
import { tryMoves } from "./replay-moves.js";

/** Drops the moves to stopovers that `maySkip` accepts. Such a task stays where it is until its next move. */
function withoutStopovers(moves: readonly Move[], maySkip: (move: Move, position: number) => boolean): Move[] {
  const result: (Move | undefined)[] = [...moves];
  const latestPositions = new Map<string, number>();
  for (const [position, move] of moves.entries()) {
    const key = `${move.replica} ${move.task.length} ${move.task}${move.workload}`;
    const earlier = latestPositions.get(key) ?? -1;
    const toStopover = result[earlier];
    latestPositions.set(key, position);
    if (!toStopover || !maySkip(toStopover, earlier)) continue;
    result[earlier] = undefined;
    const endsWhereItBegan = toStopover.from === move.to && move.gpus.length === 0 && move.numa === undefined;
    result[position] = endsWhereItBegan ? undefined : { ...move, from: toStopover.from };
  }
  return result.filter((move) => move !== undefined);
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

/**
 * Rewrites the plan's moves so that tasks go straight to where they end up. A task that waits may be in the way of
 * another move, so this tries ever more cautious versions, down to the original, and keeps the first that is valid.
 * Returns false if there is no stopover, in which case nothing was touched.
 */
export function skipStopovers(builder: PlanBuilder, start: Mark): boolean {
  const original = [...builder.moves];
  const shortest = withoutStopovers(original, () => true);
  if (shortest.length === original.length) return false;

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
  const cautious = [nobodyArrivesLater, affectsNobody].map((maySkip) => withoutStopovers(original, maySkip));
  for (const moves of [shortest, ...cautious, original]) {
    if (deepEqual(moves, refused)) continue;
    builder.rollback(start);
    const targets = new Set(moves.map(({ to }) => to));
    const needed = provisions.filter(({ node }) => targets.has(node));
    const isValid = tryMoves(builder, { provisions: needed, moves }, dependents, unchangedLength(moves, original));
    if (isValid) break;
    refused = moves;
  }
  return true;
}
