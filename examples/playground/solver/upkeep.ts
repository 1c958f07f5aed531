// Asks of the planned fleet what `fleetfit consolidate` and `fleetfit drain --rolling` would.
import { policyForWaves } from "../../../cli/input/kubernetes.js";
import { describeSchedulerRisk, isComplete, wavesVerdict } from "../../../cli/output/plan-words.js";
import { describeObstacle, savingVerdict } from "../../../cli/output/saving-words.js";
import { withOwnKinds } from "../../../sdk/formats/prices/own-kinds.js";
import {
  type Consolidation,
  createFleet,
  type Fleet,
  type FleetDocument,
  type FleetOptions,
  type Move,
  type Provision,
  type Warning,
} from "../../../sdk/index.js";
import type { RollingDrainOptions } from "../../../sdk/model/rolling-drain.js";
import type { Solved } from "./load.js";
import { inPageWords } from "./page-words.js";
import { type Stranded, strandedOf } from "./what-if.js";

const MAX_NAMED = 4;

export interface Saving extends Pick<Consolidation, "provisions" | "moves"> {
  verdict: string;
  costPerHour: Consolidation["summary"]["fleetCostPerHour"];
  removals: { node: string; instanceType?: string; costPerHour?: number }[];
  obstacles: string[];
  warnings: Warning[];
}

/** Returns a fleet, and a list to which its answers add their warnings. */
function listeningFleet(document: FleetDocument, options?: FleetOptions): [Fleet, Warning[]] {
  const warnings: Warning[] = [];
  const fleet = createFleet(document, { ...options, onWarning: (warning) => warnings.push(warning) });
  // The page already shows what loading the fleet warns of.
  warnings.length = 0;
  return [fleet, warnings];
}

export function findSaving({ fleet, placedBy }: Solved): Saving {
  const document = withOwnKinds(fleet.toJSON());
  const [priced, warnings] = listeningFleet(document);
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
    obstacles: plan.obstacles.map(describeObstacle).map(inPageWords),
    warnings,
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
  /** These cannot leave the surge nodes. */
  left: Stranded[];
  blocked: { node: string; by: Stranded[] }[];
  schedulerRisk?: string;
  warnings: Warning[];
}

export function planWaves({ fleet, options: { policy }, placedBy }: Solved, limits: RollingDrainOptions): Waves {
  const document = limits.surge ? withOwnKinds(fleet.toJSON()) : fleet.toJSON();
  const [upgraded, warnings] = listeningFleet(document, { policy: policy ?? policyForWaves(document) });
  const result = upgraded.rollingDrain({}, { ...limits, placedBy });
  return {
    verdict: wavesVerdict(result),
    isComplete: isComplete(result),
    waves: result.waves.map(({ nodes, plan: { moves, provisions } }) => ({ nodes, moves, provisions })),
    finish: result.finish.moves,
    left: strandedOf(result.finish.unplaced),
    schedulerRisk: describeSchedulerRisk(result, MAX_NAMED),
    warnings,
    blocked: result.blocked.map(({ node, unplaced }) => ({ node, by: strandedOf(unplaced) })),
  };
}
