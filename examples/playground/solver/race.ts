// Times the same calls on both engines, in turn, on this thread.
import { busyFleet, freshRequests } from "../../../bench/support/fleets.js";
import { count } from "../../../cli/output/words.js";
import { createFleet, type EngineName, type Plan } from "../../../sdk/index.js";
import type { Solved } from "./load.js";

const ENGINES = ["wasm", "js"] as const;
const NODES = 100_000;
const REQUESTS = 100;
const ROUNDS = 3;

export interface EngineTiming {
  title: string;
  /** This is each engine's best round. */
  ms: Record<EngineName, number>;
  identical: boolean;
}

/** Does the set-up, which is not timed, and returns the function to time. */
type TimedCase = () => () => Plan[];

function timeEngines(title: string, enter: (engine: EngineName) => TimedCase): EngineTiming {
  const cases: Partial<Record<EngineName, TimedCase>> = {};
  const ms = { wasm: Infinity, js: Infinity };
  const answers = { wasm: "", js: "" };
  let identical = true;
  for (let round = 0; round < ROUNDS; round++) {
    for (const engine of ENGINES) {
      cases[engine] ??= enter(engine);
      const run = cases[engine]();
      const start = performance.now();
      const plans = run();
      ms[engine] = Math.min(ms[engine], performance.now() - start);
      answers[engine] = JSON.stringify(plans);
    }
    identical &&= answers.wasm === answers.js;
  }
  return { title, ms, identical };
}

export function race({ before, workloads, options }: Solved): EngineTiming[] {
  const document = before.toJSON();
  const busy = busyFleet(NODES, true);
  const manyRequests = (engine: EngineName): TimedCase => {
    const [fleet, next] = [createFleet(busy, { engine }), freshRequests()];
    return () => {
      const requests = Array.from({ length: REQUESTS }, next);
      return () => requests.map((request) => fleet.plan(request));
    };
  };
  const ownFiles = (engine: EngineName): TimedCase => {
    return () => {
      const fleet = createFleet(document, { engine });
      return () => [fleet.plan(workloads, options)];
    };
  };
  return [
    timeEngines(`${REQUESTS} different requests, on ${count(NODES)} busy nodes`, manyRequests),
    timeEngines("The plan for your files", ownFiles),
  ];
}
