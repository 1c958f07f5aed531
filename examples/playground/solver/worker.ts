// This script is the solver's thread. It holds the last plan that could be made, and answers questions about it.
import { expose } from "comlink";
import type { NodeView, PolicyName } from "../../../sdk/index.js";
import { comparePolicies, type PolicyRanking } from "./compare.js";
import { type EditorFile, type FileProblem, kindsOf, load, type Solved } from "./load.js";
import { type Overview, overviewOf } from "./overview.js";
import { type NodeUsage, pictureOf, positionsIn, usageOf } from "./picture.js";
import { type EngineTiming, race } from "./race.js";
import { type Outage, type WhatIf, whatIf } from "./what-if.js";
import { explainReplica, type Why } from "./why.js";

/** The page asks nothing else until `solve` has given it an overview. */
let solved: Solved;
let usages: NodeUsage[];
let positions: Map<string, number>;
let comparison: AbortController | undefined;

const solver = {
  kindsOf,

  solve(files: EditorFile[], policy: PolicyName): { problems: FileProblem[]; overview?: Overview } {
    const { problems, solved: next } = load(files, policy);
    if (!next) return { problems };
    solved = next;
    const added = new Set(next.plan.provisions.map(({ node }) => node));
    usages = next.fleet.nodes().map((view) => usageOf(view, added.has(view.id)));
    const picture = pictureOf(usages);
    positions = positionsIn(picture);
    return { problems, overview: overviewOf(next, picture) };
  },

  planFile: (): Blob => new Blob([`${JSON.stringify(solved.plan, null, 2)}\n`], { type: "application/json" }),
  node: (id: string): NodeView | undefined => solved.fleet.nodes({ node: id }).at(0),
  why: (workload: string, replica?: number): Why => explainReplica(solved, positions, workload, replica),
  whatIf: (outages: Outage[]): WhatIf => whatIf(solved.fleet, usages, outages),
  race: (): Promise<EngineTiming[]> => race(solved),

  compare(onProgress: (fraction: number) => void): Promise<PolicyRanking> {
    comparison = new AbortController();
    return comparePolicies(solved, comparison.signal, onProgress);
  },
  stopComparing: (): void => comparison?.abort(),
};

export type Solver = typeof solver;

expose(solver);
