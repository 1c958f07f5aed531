// Asks of the planned fleet what `fleetfit consolidate` and `fleetfit drain --rolling` would.
import { defaultPlacedBy, policyForWaves } from "../../../cli/input/kubernetes.js";
import { isComplete, wavesVerdict } from "../../../cli/output/plan-words.js";
import { describeObstacle, savingVerdict } from "../../../cli/output/saving-words.js";
import { withOwnKinds } from "../../../sdk/formats/prices/own-kinds.js";
import {
  type Consolidation,
  createFleet,
  type DrainOptions,
  type Move,
  type Provision,
  type Warning,
} from "../../../sdk/index.js";
import type { RollingDrainOptions } from "../../../sdk/model/rolling-drain.js";
import type { Solved } from "./load.js";
import { type Stranded, strandedOf } from "./what-if.js";

export interface Saving extends Pick<Consolidation, "provisions" | "moves"> {
  verdict: string;
  costPerHour: Consolidation["summary"]["fleetCostPerHour"];
  removals: { node: string; instanceType?: string; costPerHour?: number }[];
  obstacles: string[];
  warnings: Warning[];
  placedBy: DrainOptions["placedBy"];
}

export function findSaving({ fleet }: Solved): Saving {
  const document = withOwnKinds(fleet.toJSON());
  const placedBy = defaultPlacedBy(document);
  const warnings: Warning[] = [];
  const priced = createFleet(document, { onWarning: (warning) => warnings.push(warning) });
  // The page already shows what loading the fleet warns of.
  warnings.length = 0;
  const plan = priced.consolidate({ placedBy });
  const removed = new Set(plan.removals);
  return {
    verdict: savingVerdict(plan),
    costPerHour: plan.summary.fleetCostPerHour,
    removals: document.nodes
      .filter(({ id }) => removed.has(id))
      .map(({ id, instanceType, costPerHour }) => ({ node: id, instanceType, costPerHour })),
    provisions: plan.provisions,
    moves: plan.moves,
    obstacles: plan.obstacles.map(describeObstacle),
    warnings,
    placedBy,
  };
}

export interface WaveSummary {
  nodes: string[];
  moves: Move[];
  provisions: Provision[];
}

export interface Waves {
  verdict: string;
  isComplete: boolean;
  waves: WaveSummary[];
  /** These moves empty the surge nodes. */
  finish: Move[];
  blocked: { node: string; by: Stranded[] }[];
}

export function planWaves({ fleet, options: { policy } }: Solved, limits: RollingDrainOptions): Waves {
  const document = limits.surge ? withOwnKinds(fleet.toJSON()) : fleet.toJSON();
  const options = { ...limits, placedBy: defaultPlacedBy(document) };
  const result = createFleet(document, { policy: policy ?? policyForWaves(document) }).rollingDrain({}, options);
  return {
    verdict: wavesVerdict(result),
    isComplete: isComplete(result),
    waves: result.waves.map(({ nodes, plan: { moves, provisions } }) => ({ nodes, moves, provisions })),
    finish: result.finish.moves,
    blocked: result.blocked.map(({ node, unplaced }) => ({ node, by: strandedOf(unplaced) })),
  };
}
