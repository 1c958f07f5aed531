import type { Cluster } from "../build-cluster.js";
import type { Random } from "../generators/random.js";
import type { Question } from "../questions/question.js";
import { limitRanges, quotas, runtimeClasses } from "./admission.js";
import { budgets, drains, rollingDrains } from "./drains.js";
import { relations, scaling, selectors } from "./placing.js";
import { preemption } from "./preemption.js";
import { autoscalers, daemons, rollouts } from "./rollouts.js";
import { consolidations, surges } from "./savings.js";
import { boundVolumes, unboundVolumes } from "./volumes.js";

/** A scenario draws a cluster, and a question about it. */
export type Scenario = (random: Random) => { cluster: Cluster; question: Question };

export const SCENARIOS: Scenario[] = [
  selectors,
  relations,
  scaling,
  preemption,
  drains,
  rollouts,
  daemons,
  autoscalers,
  budgets,
  limitRanges,
  quotas,
  runtimeClasses,
  boundVolumes,
  unboundVolumes,
  rollingDrains,
];

/** These run only when they are named. Their outcome can depend on how kube-scheduler breaks ties. */
export const NAMED_SCENARIOS: Scenario[] = [consolidations, surges];

/** Seeds take the scenarios in turn. */
export const scenarioOf = (seed: number): Scenario => SCENARIOS[seed % SCENARIOS.length];
