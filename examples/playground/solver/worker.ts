// This script is a solver's thread. It holds the last plan that could be made, and answers questions about it.
import { expose } from "comlink";
import { FleetHandle } from "../../../sdk/handle/index.js";
import type { NodeView } from "../../../sdk/index.js";
import type { GpuLink } from "../../../sdk/model/card-types.js";
import type { RollingDrainOptions } from "../../../sdk/model/rolling-drain.js";
import type { Outage, Question } from "../project/project.js";
import { comparePolicies, type PolicyRanking } from "./compare.js";
import { type Loaded, load, type Solved } from "./load.js";
import { type Overview, overviewOf } from "./overview.js";
import { type NodeUsage, pictureOf, positionsIn, usageOf } from "./picture.js";
import { type EngineTiming, race } from "./race.js";
import { findSaving, planWaves, type Saving, type Waves } from "./upkeep.js";
import { type WhatIf, whatIf } from "./what-if.js";
import { explainReplica, type Why } from "./why.js";

export interface NodeDetail extends NodeView {
  gpuLinks: readonly GpuLink[];
}

export interface Solution extends Omit<Loaded, "solved"> {
  overview?: Overview;
}

/** The page asks nothing else until `solve` has given it an overview. */
let solved: Solved;
let usages: NodeUsage[];
let positions: Map<string, number>;

const solver = {
  async solve(question: Question): Promise<Solution> {
    const { solved: next, ...loaded } = await load(question);
    if (!next) return loaded;
    solved = next;
    const added = new Set(next.plan.provisions.map(({ node }) => node));
    usages = next.fleet.nodes().map((view) => usageOf(view, added.has(view.id)));
    const picture = pictureOf(usages);
    positions = positionsIn(picture);
    return { ...loaded, overview: overviewOf(next, picture) };
  },

  /** Readies a thread of its own for one long job. The question must be one that has been solved before. */
  async prepare(question: Question): Promise<void> {
    solved = (await load(question)).solved as Solved;
  },

  node(id: string): NodeDetail | undefined {
    const view = solved.fleet.nodes({ node: id }).at(0);
    const shape = new FleetHandle(solved.fleet).read((state) => state.nodeShape(id));
    return view && { ...view, gpuLinks: shape?.spec.gpuLinks ?? [] };
  },

  planFile: (): Blob => new Blob([`${JSON.stringify({ ...solved.plan, warnings: solved.warnings }, null, 2)}\n`]),
  why: (workload: string, replica?: number): Why => explainReplica(solved, positions, workload, replica),
  whatIf: (outages: Outage[]): WhatIf => whatIf(solved, usages, outages),
  race: (): EngineTiming[] => race(solved),
  compare: (onProgress: (fraction: number) => void): Promise<PolicyRanking> => comparePolicies(solved, onProgress),
  saving: (): Saving => findSaving(solved),
  waves: (limits: RollingDrainOptions): Waves => planWaves(solved, limits),
};

export type Solver = typeof solver;

expose(solver);
