// Random calls on a Trial, for model-based tests. Each kind of call says how it is generated and how it is made.
import fc from "fast-check";
import {
  batchOf,
  fields,
  gpuList,
  nodeFields,
  oneOf,
  placementFields,
  plainWorkload,
  planOptions,
  rarely,
  relations,
  upTo,
} from "./generators.js";
import { ENGINES } from "./trial.js";

/** A call is generated before the fleet exists, so it names a fork, node or task by a position that wraps around. */
const position = upTo(1000);
const pick = (items, index) => items[index % items.length];

const rarer = (model) => Object.fromEntries(Object.entries(model).map(([key, value]) => [key, rarely(3, value)]));
const batchCall = (workload) => ({ workloads: batchOf(workload), options: planOptions });
const runningWorkloads = (world) => world.bindings.map(({ workload }) => workload);
const nodeIds = (world) => [...world.nodes.keys()];

/**
 * - `weight` says how often the kind is drawn.
 * - `input` gives the arbitraries for its arguments, from the test's arbitrary for a workload.
 * - `targets`, if present, lists what the call can act on. One is picked; if there is none, the call is skipped.
 * - `run` makes the call.
 */
const CALL_KINDS = {
  place: { weight: 8, input: batchCall, run: (trial, { workloads, options }) => trial.place(workloads, options) },
  plan: { weight: 2, input: batchCall, run: (trial, { workloads, options }) => trial.plan(workloads, options) },
  explain: {
    weight: 2,
    input: () => ({ workload: plainWorkload, options: planOptions }),
    run: (trial, { workload, options }) => trial.explain({ ...workload, id: "next" }, { ...options, preempt: false }),
  },
  scale: {
    weight: 3,
    input: () => ({ replicas: upTo(7) }),
    targets: (world, { replicas }) => runningWorkloads(world).filter(({ gang }) => (gang?.min ?? 0) <= replicas),
    run: (trial, { target, replicas }) => trial.place([{ ...target, replicas }]),
  },
  amend: {
    weight: 2,
    input: () => ({ change: fields({ ...relations, require: placementFields.require }) }),
    targets: runningWorkloads,
    run: (trial, { target, change }) => trial.place([{ ...target, ...change }]),
  },
  release: {
    weight: 2,
    input: () => ({ replica: rarely(2, upTo(3)) }),
    targets: (world) => [...runningWorkloads(world), { id: "nothing" }],
    run: (trial, { target, replica }) => trial.change("release", target.id, replica),
  },
  addNodes: {
    weight: 2,
    input: () => ({ node: fields({ ...nodeFields, count: rarely(3, upTo(3, 1)) }) }),
    run: (trial, { node, serial }) => trial.change("addNodes", [{ ...node, id: `added${serial}` }]),
  },
  updateNode: {
    weight: 3,
    input: () => ({ change: fields({ ...rarer(nodeFields), state: nodeFields.state }) }),
    targets: nodeIds,
    run: (trial, { target, change }) => trial.change("updateNode", target, change),
  },
  changeCardsInUse: {
    weight: 3,
    input: () => ({ gpus: fc.oneof(gpuList, gpuList, oneOf([])) }),
    targets: (world) => world.bindings.filter(({ gpus }) => gpus.length > 0).map(({ node }) => node),
    run: (trial, { target, gpus }) => trial.change("updateNode", target, { gpus }),
  },
  removeNode: {
    weight: 2,
    input: () => ({}),
    targets: nodeIds,
    run: (trial, { target }) => trial.change("removeNode", target),
  },
  fork: { weight: 2, input: () => ({}), run: (trial, { trials }) => trials.push(trial.fork()) },
  reload: { weight: 3, input: () => ({ engine: oneOf(...ENGINES) }), run: (trial, { engine }) => trial.reload(engine) },
  // Reading the state builds columns that a fleet otherwise builds late, so it is a step of its own, not part of each.
  checkState: { weight: 1, input: () => ({}), run: (trial) => trial.checkState() },
};

/** Generates one call of any kind but those in `without`. */
export function call(workload, { without = [] } = {}) {
  const kinds = Object.entries(CALL_KINDS).filter(([type]) => !without.includes(type));
  return fc.oneof(
    ...kinds.map(([type, { weight, input }]) => ({
      weight,
      arbitrary: fields({ type: oneOf(type), fleet: position, target: position, ...input(workload) }),
    })),
  );
}

/** Counts the calls of each kind that were made, and those whose whole answer the oracle predicted. */
export class Coverage {
  made = Object.fromEntries(Object.keys(CALL_KINDS).map((type) => [type, 0]));
  predicted = { ...this.made };

  predictedShare(type) {
    return this.predicted[type] / this.made[type];
  }
}

/** Makes one generated call on one of `trials`. A fork joins that list. `serial` must differ from call to call. */
export function perform(trials, { type, fleet, ...input }, serial, coverage = new Coverage()) {
  const trial = pick(trials, fleet);
  const { targets, run } = CALL_KINDS[type];
  const target = targets && pick(targets(trial.world, input), input.target);
  if (targets && target === undefined) return;

  const predictionsBefore = trial.predictions;
  run(trial, { ...input, target, serial, trials });
  coverage.made[type]++;
  if (trial.predictions > predictionsBefore) coverage.predicted[type]++;
  trial.releaseUndecided();
}
