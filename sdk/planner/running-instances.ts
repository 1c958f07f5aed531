// The MIG instances of tasks that run already: in a document's `running` list, or on a node that has changed.

import { choicesOn } from "../engine/mig-allocator.js";
import type { Assignment } from "../inventory/assignment.js";
import type { Binding } from "../inventory/binding.js";
import { placeOf } from "../inventory/card-use.js";
import type { Inventory } from "../inventory/inventory.js";
import type { CardDemand } from "../model/demand.js";
import { compareText } from "../model/dictionary.js";
import { type ErrorCode, FleetfitError, type Segments, show, type Warning } from "../model/errors.js";
import { missingPlaceProblem } from "../model/mig.js";
import type { MigInstance } from "../model/results.js";
import type { Location } from "../model/types.js";

/** Tells whether the card could hold this instance beside those that it has. */
export function hasRoomFor(
  { columns }: Inventory,
  slot: number,
  number: number,
  { profile, start }: MigInstance,
): boolean {
  return choicesOn(columns, profile, slot, number).some(({ place }) => place.start === start);
}

function refuse(code: ErrorCode, problem: string, ...segments: Segments): never {
  throw new FleetfitError(code, problem, { segments });
}

/** Checks that an entry of `at` that names an instance is about one task with a profile, and names its card. */
export function checkStatedInstance(
  { mig, gpus = [] }: Location,
  wanted: readonly (CardDemand | undefined)[],
  at: Segments,
): void {
  if (!mig) return;
  const profiles = wanted.flatMap((demand) => demand?.profile ?? []);
  if (profiles.length === 0) refuse("contradiction", "the workload asks for no profile; add gpu.profile", ...at, "mig");
  if (profiles.length > 1) refuse("contradiction", "several tasks ask for a profile; give each an entry", ...at, "mig");
  if ((mig.profile ?? profiles[0]) !== profiles[0])
    refuse("contradiction", `the workload asks for ${show(profiles[0])}; make them agree`, ...at, "mig", "profile");
  if (gpus.length === 0) refuse("missing-key", '"gpus" is missing; say which card the instance is on', ...at, "gpus");
}

/** Refuses an instance that its card cannot have, or that overlaps one that is bound already. */
export function checkInstance(
  inventory: Inventory,
  slot: number,
  { cards: [number], mig }: Assignment,
  at: Segments,
): void {
  if (!mig || hasRoomFor(inventory, slot, number, mig)) return;
  const layout = inventory.nodes.shape(slot).cards[number].mig;
  if (!layout) refuse("contradiction", `card ${number} has no MIG; give it mig, or name another card`, ...at, "mig");
  const place = layout.placeOf(mig.profile, mig.start);
  if (!place) refuse("invalid-value", missingPlaceProblem(layout, mig.profile, mig.start), ...at, "mig");
  const others = inventory.nodes
    .bindings(slot)
    .filter((other) => other.cards.includes(number) && ((placeOf(layout, other)?.slices ?? 0) & place.slices) !== 0)
    .map(({ definition, devices }) => `${describeInstance(devices.mig)} of ${show(definition.id)}`);
  if (others.length === 0) return;
  refuse("contradiction", `on card ${number}, ${describeInstance(mig)} overlaps ${others.join(" and ")}`, ...at, "mig");
}

/** Fixed instances of one profile are alike, but on a dynamic card the real start decides what else fits. */
export function guessedStartWarnings(
  { nodes }: Inventory,
  guessed: readonly Pick<Binding, "definition" | "task" | "slot">[],
): Warning[] {
  const onDynamicCards = guessed.filter(({ definition, task, slot }) => {
    const profile = definition.tasks[task].demand.cards.at(0)?.profile;
    return profile !== undefined && nodes.shape(slot).cards.some(({ mig }) => mig?.isFixed === false);
  });
  const objects = [...new Set(onDynamicCards.map(({ definition }) => definition.id))].sort(compareText);
  if (objects.length === 0) return [];
  const names = show(objects[0]) + (objects.length > 1 ? ` and ${objects.length - 1} more` : "");
  const message = `the starts of the running MIG instances of ${names} are guessed; state each as mig.start in its entry of at`;
  return [{ code: "guessed-mig-start", message, unchecked: true, objects }];
}

export function describeInstance(mig: MigInstance | undefined): string {
  return mig ? `${mig.profile} at start ${mig.start}` : "no MIG instance";
}
