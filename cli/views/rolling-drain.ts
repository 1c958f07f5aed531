import type { RollingDrain } from "../../sdk/model/rolling-drain.js";
import type { OutputFlags } from "../flags.js";
import { describeSchedulerRisk, isComplete, wavesVerdict } from "../output/plan-words.js";
import { concernsReplica, mainReason } from "../output/reason-words.js";
import { style, WIDTH } from "../output/streams.js";
import { shown, table } from "../output/table.js";
import { safe, wrap } from "../output/text.js";
import { cost, count, firstFew, plural } from "../output/words.js";
import { heading } from "./section.js";
import { type MoveFlags, movesSection } from "./steps.js";
import { unplacedSection } from "./unplaced.js";

const ROWS = 20;

function verdict(result: RollingDrain): string {
  return style.bold((isComplete(result) ? style.green : style.red)(wavesVerdict(result)));
}

function* blockedSection(result: RollingDrain, flags: OutputFlags): Generator<string> {
  const { blocked } = result;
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
  const risk = describeSchedulerRisk(result, shown(4, flags));
  if (risk) {
    yield* wrap(safe(risk), WIDTH, "  ");
    yield style.dim("  --placed-by plan gives the waves that hold if each pod goes where the plan says.");
  }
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

export function* rollingDrainReport(result: RollingDrain, flags: MoveFlags): Generator<string> {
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
