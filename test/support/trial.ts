// One fleet held three ways, on each engine and as the oracle's world; every call must come out the same on all.
import assert from "node:assert/strict";
import { createFleet } from "../../sdk/index.js";
import { checkPlan } from "./check-plan.js";
import { freeOn, freeShare, tasksOf } from "./fit.js";
import { choose, isPredictable, predict, ranked, reasonKey } from "./oracle.js";
import { refusal } from "./rules.js";
import { fromUnits } from "./units.js";
import { World } from "./world.js";

export const ENGINES = ["wasm", "js"];

export const reload = (fleet, options?) => createFleet(JSON.parse(JSON.stringify(fleet)), options);

const countsOf = (reasons) => Object.fromEntries(reasons.map((each) => [reasonKey(each), each.nodes]));
const sorted = (items) => items.map((item) => JSON.stringify(item)).sort();

function checkPrediction(plan, expected) {
  assert.deepEqual(
    plan.placements.map(({ workload, replica, node, gpus, degraded }) => {
      return { workload, replica, node, gpus, violated: degraded?.violated ?? [] };
    }),
    expected.placements,
  );
  assert.deepEqual(
    plan.provisions.map(({ node, instanceType, zone }) => ({ node, type: instanceType, zone })),
    expected.provisions,
  );
  const refs = (list) => list.map(({ workload, replica }) => [workload, replica]);
  assert.deepEqual(refs(plan.unplaced), refs(expected.unplaced));
  // Later failures may share the count of an earlier one.
  if (plan.unplaced.length > 0) assert.deepEqual(countsOf(plan.unplaced[0].reasons), expected.unplaced[0].reasons);
}

export class Trial {
  constructor(
    public fleets,
    public world,
  ) {}

  static of(document) {
    return new Trial(
      ENGINES.map((engine) => createFleet(document, { engine })),
      new World(document),
    );
  }

  /** Asks every fleet, and returns their one answer. */
  ask(question) {
    const [answer, ...others] = this.fleets.map(question);
    for (const other of others) assert.deepEqual(other, answer);
    return answer;
  }

  fork() {
    return new Trial(
      this.fleets.map((fleet) => fleet.fork()),
      this.world.copy(),
    );
  }

  plan(workloads, options = {}) {
    return this.#planned("plan", workloads, options).plan;
  }

  place(workloads, options = {}) {
    const { plan, after } = this.#planned("place", workloads, options);
    // Where a replacement fails, the plan does not say that the old declaration stays.
    for (const { id } of workloads) {
      const { at, ...workload } = this.ask((fleet) => fleet.running(id)) ?? {};
      after.bindings = after.bindings.map((binding) =>
        binding.workload.id === id ? { ...binding, workload } : binding,
      );
    }
    this.world = after;
    return plan;
  }

  #planned(method, workloads, options) {
    const plan = this.ask((fleet) => fleet[method](workloads, options));
    const after = checkPlan(this.world, plan, workloads, options);
    if (isPredictable(this.world, workloads, options)) checkPrediction(plan, predict(this.world, workloads, options));
    return { plan, after };
  }

  /** For a workload of one task that is not running. */
  explain(workload, options = {}) {
    const { world } = this;
    const { decision, attempts } = this.ask((fleet) => fleet.explain(workload, options));
    const request = { workload, replica: 0, task: tasksOf(workload)[0], exclude: options.exclude };
    for (const { pool, tier: name, initialCandidates, filtered, scored } of attempts) {
      const tier = world.tiers.find((each) => each.pool === pool && each.name === name);
      if (!tier) continue;
      const nodes = world.nodesIn(tier);
      const refused = nodes.map((node) => ({ node: node.id, ...refusal(world, node, request) }));
      assert.equal(initialCandidates, nodes.length);
      assert.deepEqual(
        filtered.map(({ resource, short, ...rest }) =>
          rest.reason === "insufficient-resource" ? { ...rest, resource, short } : rest,
        ),
        refused.filter(({ reason }) => reason),
      );
      assert.deepEqual(
        scored.map(({ node }) => node),
        ranked(world, tier, request, options).map(({ id }) => id),
      );
    }
    const best = choose(world, request, options);
    assert.equal(decision, best ? (best.type ? "provision" : "place") : "failure");
    assert.equal(attempts.find(({ outcome }) => outcome.node)?.outcome.node, best?.id);
  }

  /** `release`, `addNodes`, `updateNode` or `removeNode`. */
  change(method, ...values) {
    const answers = [this.ask((fleet) => fleet[method](...values)), this.world[method](...values)];
    assert.deepEqual(...answers.map((answer) => (Array.isArray(answer) ? sorted(answer) : answer)));
  }

  /** The fleets hold what the world holds, down to every free amount. */
  checkState() {
    const { world } = this;
    const views = this.ask((fleet) => fleet.nodes());
    assert.deepEqual(
      views.map(({ id }) => id),
      [...world.nodes.keys()],
    );
    for (const { id, free, gpus, replicas } of views) {
      const node = world.nodes.get(id);
      for (const name of node.sizes.keys()) assert.equal(free[name], fromUnits(freeOn(world, node, name), name));
      assert.deepEqual(
        gpus.map(({ share }) => share),
        node.cards.map((_, card) => fromUnits(freeShare(world, node, card), "share")),
      );
      assert.deepEqual(
        sorted(replicas.map(({ workload, replica, task, gpus }) => [workload, replica, task, gpus])),
        sorted(
          world.bindingsOn(node).map(({ workload, replica, task, gpus }) => [workload.id, replica, task.name, gpus]),
        ),
      );
    }
  }
}

const pick = (items, position) => items[position % items.length];

/** Carries out one generated call; a fork joins `trials`. */
export function perform(trials, { type, fleet, ...call }, serial) {
  const trial = pick(trials, fleet);
  const { world } = trial;
  const node = pick([...world.nodes.keys()], call.node);
  const running = pick(world.bindings, call.running)?.workload;
  const mayScale = running && (running.gang?.min ?? 0) <= call.replicas;
  if (type === "place" || type === "plan") trial[type](call.workloads, call.options);
  if (type === "explain") trial.explain({ ...call.workload, id: "next" }, { ...call.options, preempt: false });
  if (type === "scale" && mayScale) trial.place([{ ...running, replicas: call.replicas }]);
  if (type === "amend" && running) trial.place([{ ...running, ...call.change }]);
  if (type === "release") trial.change(type, running?.id ?? "nothing", call.replica);
  if (type === "addNodes") trial.change(type, [{ ...call.node, id: `added${serial}` }]);
  if (type === "removeNode" && node) trial.change(type, node);
  if (type === "fork") trials.push(trial.fork());
  if (type === "updateNode" && node) {
    // Cards that are in use cannot be taken away.
    const { gpus, ...rest } = call.change;
    trial.change(
      type,
      node,
      world.bindingsOn({ id: node }).some((binding) => binding.gpus.length > 0) ? rest : call.change,
    );
  }
}
