import type { RollingDrain } from "../../sdk/model/rolling-drain.js";
import type { OutputFlags } from "../flags.js";
import { concernsReplica, mainReason } from "../output/reason-words.js";
import { style } from "../output/streams.js";
import { shown, table } from "../output/table.js";
import { cost, count, firstFew, plural } from "../output/words.js";
import { heading } from "./section.js";
import { movesSection } from "./steps.js";
import { unplacedSection } from "./unplaced.js";

const ROWS = 20;

export function isComplete({ blocked, finish }: RollingDrain): boolean {
  return blocked.length === 0 && finish.unplaced.length === 0;
}

function verdict(result: RollingDrain): string {
  const { waves, blocked, finish } = result;
  const drained = waves.reduce((sum, { nodes }) => sum + nodes.length, 0);
  const moves = waves.reduce((sum, { plan }) => sum + plan.moves.length, finish.moves.length);
  const nodes =
    blocked.length > 0 ? `${count(drained)} of ${plural(drained + blocked.length, "node")}` : plural(drained, "node");
  const stay = blocked.length > 0 ? `; ${count(blocked.length)} blocked` : "";
  const kept = finish.unplaced.length > 0 ? "; not every surge node can be given back" : "";
  const text = `Draining ${nodes} takes ${plural(waves.length, "wave")} and ${plural(moves, "move")}${stay}${kept}.`;
  return style.bold((isComplete(result) ? style.green : style.red)(text));
}

function* blockedSection({ blocked }: RollingDrain, flags: OutputFlags): Generator<string> {
  if (blocked.length === 0) return;
  yield* heading("Blocked");
  yield* table(
    blocked.flatMap(({ node, unplaced }) => unplaced.map((replica) => ({ ...replica, node }))),
    [
      { title: "NODE", cell: ({ node }) => node },
      { title: "BY", cell: ({ name, workload, replica }) => name ?? `${workload} ${replica}` },
      { title: "WHY", cell: ({ reasons }) => mainReason(reasons), paint: style.red },
    ],
    { most: shown(ROWS, flags) },
  );
  const lacksRoom = blocked.some(({ unplaced }) => unplaced.every(({ reasons }) => !reasons.some(concernsReplica)));
  if (lacksRoom) yield style.dim("  Where room is short, a larger --surge may help, if the fleet can buy nodes.");
}

function* surgeSection({ waves }: RollingDrain, flags: OutputFlags): Generator<string> {
  const bought = waves.flatMap(({ plan }, index) => plan.provisions.map((node) => ({ ...node, wave: index + 1 })));
  if (bought.length === 0) return;
  const costPerHour = bought.reduce((sum, node) => sum + node.costPerHour, 0);
  const price = costPerHour > 0 ? `, ${cost(costPerHour)} an hour` : "";
  yield* heading("Surge", `${plural(bought.length, "node")}${price} until the finish`);
  yield* table(
    bought,
    [
      { title: "FROM WAVE", cell: ({ wave }) => count(wave), align: "right" },
      { title: "NODE", cell: ({ node }) => node },
      { title: "TYPE", cell: ({ instanceType }) => instanceType },
      { title: "ZONE", cell: ({ zone = "" }) => zone },
    ],
    { most: shown(ROWS, flags) },
  );
}

function* wavesSection({ waves }: RollingDrain, flags: OutputFlags): Generator<string> {
  if (waves.length === 0) return;
  yield* heading("Waves", flags.all ? undefined : "--all lists their moves");
  yield* table(
    waves.map((wave, index) => ({ ...wave, number: index + 1 })),
    [
      { title: "WAVE", cell: ({ number }) => count(number), align: "right" },
      { title: "MOVES", cell: ({ plan }) => count(plan.moves.length), align: "right" },
      { title: "NODES", cell: ({ nodes }) => firstFew(nodes, shown(4, flags)) },
    ],
    { most: shown(ROWS, flags) },
  );
}

export function* rollingDrainReport(result: RollingDrain, flags: OutputFlags): Generator<string> {
  const { waves, finish } = result;
  yield verdict(result);
  yield* blockedSection(result, flags);
  yield* unplacedSection("Cannot leave the surge nodes", finish.unplaced, flags);
  yield* surgeSection(result, flags);
  yield* wavesSection(result, flags);
  if (!flags.all) return;
  for (const [index, { plan }] of waves.entries()) yield* movesSection(plan.moves, flags, `Wave ${index + 1}`);
  yield* movesSection(finish.moves, flags, "Finish");
}
