import type { Cluster } from "../build-cluster.js";
import type { Random } from "../generators/random.js";
import type { Question } from "../questions/question.js";
import { drains } from "./drains.js";
import { relations, scaling, selectors } from "./placing.js";

/** A scenario draws a cluster, and a question about it. */
export type Scenario = (random: Random) => { cluster: Cluster; question: Question };

export const SCENARIOS: Scenario[] = [selectors, relations, scaling, drains];

/** Seeds take the scenarios in turn. */
export const scenarioOf = (seed: number): Scenario => SCENARIOS[seed % SCENARIOS.length];
