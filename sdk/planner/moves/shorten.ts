import type { Move } from "../../model/results.js";
import type { Mark, PlanBuilder } from "../plan-builder.js";
import { Followers } from "./followers.js";
import { Steps } from "./steps.js";

/** Leaves out the stopovers of the tasks that `mayWait`: each stays where it is until its last move. */
function direct(moves: readonly Move[], mayWait: (move: Move, position: number) => boolean): Move[] {
  const result: (Move | undefined)[] = [...moves];
  const latest = new Map<string, number>();
  moves.forEach((move, position) => {
    const key = JSON.stringify([move.workload, move.replica, move.task]);
    const earlier = latest.get(key) ?? -1;
    const stopover = result[earlier];
    latest.set(key, position);
    if (!stopover || !mayWait(stopover, earlier)) return;
    result[earlier] = undefined;
    const isBack = stopover.from === move.to && move.gpus.length === 0;
    result[position] = isBack ? undefined : { ...move, from: stopover.from };
  });
  return result.filter((move) => move !== undefined);
}

/** A task that has moved may have to move on. Where the rules allow, it goes straight to where it ends up. */
export function shorten(builder: PlanBuilder, start: Mark): void {
  const [moves, provisions] = [[...builder.moves], [...builder.provisions]];
  const { running } = builder.inventory;
  const followers = new Followers(builder.evaluation.solver);
  const lastArrival = new Map(moves.map(({ to }, position) => [to, position]));
  const staysEmpty = ({ from }: Move, position: number): boolean => (lastArrival.get(from) ?? -1) < position;
  const isUnrelated = (move: Move, position: number): boolean => {
    const definition = running.get(move.workload)?.definition;
    if (!definition || definition.relations || !staysEmpty(move, position)) return false;
    return !followers.mayHave(definition) && running.byApart.against(definition).length === 0;
  };
  const shortest = direct(moves, () => true);
  if (shortest.length === moves.length) return;
  for (const attempt of [shortest, direct(moves, staysEmpty), direct(moves, isUnrelated), moves]) {
    builder.rollback(start);
    const targets = new Set(attempt.map(({ to }) => to));
    const needed = provisions.filter(({ node }) => targets.has(node));
    if (new Steps(builder, needed).tryMoves(attempt, followers)) return;
  }
}
