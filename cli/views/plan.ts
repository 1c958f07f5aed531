// Shows a plan to a person: the verdict, then what needs attention, then the long lists.
import type { Explanation, Plan } from "../../sdk/model/results.js";
import type { OutputFlags, PlanFlags, PriceFlags } from "../flags.js";
import { placeVerdict } from "../output/plan-words.js";
import { rolloutsOf } from "../output/rollouts.js";
import { style, WIDTH } from "../output/streams.js";
import { shown } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { firstFew, plural } from "../output/words.js";
import type { WorkloadRow } from "../output/workload-rows.js";
import { rolloutsSection } from "./rollouts.js";
import { heading } from "./section.js";
import {
  degradedSection,
  evictionsSection,
  type MoveFlags,
  movesSection,
  placementsSection,
  provisionsSection,
} from "./steps.js";
import { unplacedSection } from "./unplaced.js";
import { utilizationSection } from "./utilization.js";
import { fixesSection, workloadsSection } from "./workloads.js";

function verdict(text: string, { unplaced }: Plan): string {
  return style.bold((unplaced.length > 0 ? style.red : style.green)(text));
}

function* sections(plan: Plan, flags: MoveFlags, unplacedTitle: string): Generator<string> {
  yield* utilizationSection(plan.summary.utilization, flags);
  yield* unplacedSection(unplacedTitle, plan.unplaced, flags);
  yield* stepSections(plan, flags);
}

function* stepSections(plan: Plan, flags: MoveFlags): Generator<string> {
  yield* provisionsSection(plan, flags);
  const rollouts = rolloutsOf(plan);
  yield* rolloutsSection(rollouts, flags);
  yield* evictionsSection(rollouts.otherEvictions, flags);
  yield* degradedSection(plan.placements, flags);
  yield* movesSection(plan.moves, flags);
  yield* placementsSection(plan.placements, flags);
}

/** The report of `place` needs this, besides the plan. */
export interface PlaceFacts {
  /** These are the first of the `declared` workloads. */
  rows: readonly WorkloadRow[];
  declared: number;
  utilizationBefore: Record<string, number>;
  /** These are for the first of the incomplete workloads. */
  explanations: readonly Explanation[];
}

export function* placeReport(
  plan: Plan,
  { rows, declared, utilizationBefore, explanations }: PlaceFacts,
  flags: OutputFlags & PriceFlags & PlanFlags,
): Generator<string> {
  yield verdict(placeVerdict(plan), plan);
  yield* workloadsSection(rows, declared, flags);
  yield* utilizationSection(plan.summary.utilization, flags, utilizationBefore);
  yield* unplacedSection("Unplaced", plan.unplaced, flags);
  yield* fixesSection(explanations, new Set(plan.unplaced.map(({ workload }) => workload)).size - explanations.length);
  yield* stepSections(plan, flags);
  if (flags.prices && !flags.optimize && plan.provisions.length > 1) {
    yield "";
    yield style.dim("Each new node is the cheapest for one replica; --optimize packs them together.");
  }
  if (plan.unplaced.length === 0) return;
  yield "";
  yield style.dim("For what each node lacks, run `fleetfit explain` with the same input.");
}

export function* drainReport(plan: Plan, nodes: number, flags: MoveFlags): Generator<string> {
  const { moves, unplaced } = plan;
  const stay = unplaced.length > 0 ? `; ${plural(unplaced.length, "replica")} cannot move` : "";
  yield verdict(`Draining ${plural(nodes, "node")} takes ${plural(moves.length, "move")}${stay}.`, plan);
  yield* sections(plan, flags, "Cannot move");
}

function roomVerdict({ moves, unplaced }: Plan): string {
  const left = plural(unplaced.length, "replica");
  if (moves.length === 0)
    return unplaced.length > 0 ? `No moves were found that make room for ${left}.` : "The workloads fit with no move.";
  return `Making room takes ${plural(moves.length, "move")}; ${unplaced.length > 0 ? `${left} still would not fit` : "then all of them fit"}.`;
}

export function* roomReport(plan: Plan, flags: MoveFlags): Generator<string> {
  yield verdict(roomVerdict(plan), plan);
  yield* sections(plan, flags, "Would still be unplaced");
}

/** A rebalance leaves this capacity idle. */
export interface Freed {
  nodes: readonly string[];
  cards: number;
}

function rebalanceVerdict({ moves }: Plan, { nodes, cards }: Freed): string {
  if (moves.length === 0) return "No move is worth making.";
  const gains = [nodes.length > 0 && plural(nodes.length, "node"), cards > 0 && plural(cards, "GPU")].filter(Boolean);
  const gain = gains.length > 0 ? `, and frees ${gains.join(" and ")}` : "";
  return `Rebalancing takes ${plural(moves.length, "move")}${gain}.`;
}

export function* rebalanceReport(plan: Plan, freed: Freed, flags: MoveFlags): Generator<string> {
  yield verdict(rebalanceVerdict(plan, freed), plan);
  yield* sections(plan, flags, "Cannot move");
  if (freed.nodes.length === 0) return;
  yield* heading("Emptied");
  yield* wrap(safe(firstFew(freed.nodes, shown(10, flags))), WIDTH, "  ");
}
