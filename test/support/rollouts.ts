// The oracle's view of a rollout of one workload with one task. It runs no code of the SDK.
import assert from "node:assert/strict";
import { tasksOf } from "./fit.js";
import { refusal } from "./rules.js";
import { World } from "./world.js";

export function limitsOf({ replicas, rollout: { strategy, maxSurge = 0, maxUnavailable = 0 } }) {
  if (strategy === "recreate") return { surge: 0, unavailable: replicas };
  if (strategy === "blue-green") return { surge: replicas, unavailable: 0 };
  const exact = (limit) => (typeof limit === "string" ? (Number(limit.slice(0, -1)) * replicas) / 100 : limit);
  const [surge, unavailable] = [Math.ceil(exact(maxSurge)), Math.floor(exact(maxUnavailable))];
  return { surge, unavailable: unavailable || Number(surge === 0) };
}

/** Old replicas get numbers of their own, so that the rules do not take one for the new replica that replaces it. */
const OLD = 1000;
const isOld = ({ replica }) => replica >= OLD;

function worldAtStart(document, { id }) {
  const world = new World(document);
  const setAside = (binding) => (binding.workload.id === id ? { ...binding, replica: OLD + binding.replica } : binding);
  return Object.assign(world, { bindings: world.bindings.map(setAside) });
}

const requestOf = (workload, replica) => ({ workload, replica, task: tasksOf(workload)[0], gpus: [] });

/** Replays a plan in its `stepOrder`, and throws at a step that breaks a rule or a limit of the strategy. */
export function checkRollout(document, plan, workload) {
  const world = worldAtStart(document, workload);
  const { surge, unavailable } = limitsOf(workload);
  const [placements, evictions] = [[...plan.placements], [...plan.evictions]];
  const count = () => world.bindingsOf(workload.id).length;
  for (const run of plan.stepOrder) {
    for (const { replica, node } of placements.splice(0, run.placements ?? 0)) {
      const request = requestOf(workload, replica);
      assert.equal(refusal(world, world.nodes.get(node), request), undefined);
      world.bindings.push({ ...request, node });
      const mayGrow = workload.rollout.strategy === "ordered" && !world.bindingsOf(workload.id, OLD + replica).length;
      assert.ok(mayGrow || count() <= workload.replicas + surge, "the surge is exceeded");
    }
    for (const { replica, node } of evictions.splice(0, run.evictions ?? 0)) {
      const [binding] = world.bindingsOf(workload.id, OLD + replica);
      assert.equal(binding?.node, node);
      world.bindings = world.bindings.filter((each) => each !== binding);
      assert.ok(count() >= workload.replicas - unavailable, "too many replicas are unavailable");
    }
  }
  assert.deepEqual([count(), world.bindings.some(isOld)], [workload.replicas, false]);
}

/** Returns every way in which a rolling update of an unchanged count can end, whichever nodes and old replicas are picked. */
export function outcomesOf(document, workload) {
  const { surge, unavailable } = limitsOf(workload);
  const outcomes = new Set();
  const seen = new Set();
  const visit = (world) => {
    const own = world.bindingsOf(workload.id);
    const state = String(own.map((binding) => `${isOld(binding)} ${binding.node}`).sort());
    if (seen.has(state)) return;
    seen.add(state);
    const old = own.filter(isOld);
    const request = requestOf(workload, own.length - old.length);
    const mayStart = request.replica < workload.replicas && own.length < workload.replicas + surge;
    const nodes = mayStart ? [...world.nodes.values()].filter((node) => !refusal(world, node, request)) : [];
    const leaving = own.length > workload.replicas - unavailable ? old : [];
    for (const { id } of nodes)
      visit(Object.assign(world.copy(), { bindings: [...world.bindings, { ...request, node: id }] }));
    for (const binding of leaving) visit(world.without(binding));
    if (nodes.length + leaving.length === 0)
      outcomes.add(request.replica === workload.replicas ? "finishes" : "stalls");
  };
  visit(worldAtStart(document, workload));
  return outcomes;
}
