// Differential testing: a Trial makes each call on one fleet for each engine, and checks the answer with the oracle.
//
// The oracle runs no code of the SDK and never reads a fleet's state. Its World changes only by the inputs of the calls
// and by plans that passed `checkPlan`. To teach it a new feature:
//
// | what is new | where it goes |
// | --- | --- |
// | a field of a node, or other state | `world.ts`; compare it in `Trial.checkState` |
// | something that a task uses up | `fit.ts` |
// | what tells cards apart: labels, links, sharing, MIG | `devices.ts` |
// | something that a NUMA domain holds | `numa.ts` |
// | a hard rule | one entry of `HARD_RULES` in `rules.ts` |
// | a preference | `ranked` in `oracle.ts` |
// | a rule about evictions, moves or whole plans | `check-plan.ts`, and a spoilt plan in `check-plan.test.ts` |
// | random values for it | `generators.ts` |
// | a method of Fleet | one entry of `CALL_KINDS` in `calls.ts` |
import assert from "node:assert/strict";
import { createFleet } from "../../sdk/index.js";
import { checkPlan } from "./check-plan.js";
import { freeOn, freeShare, tasksOf } from "./fit.js";
import { domainsOf, freeInDomain } from "./numa.js";
import { choose, knowsPolicy, ranked, reasonKey } from "./oracle.js";
import { predict } from "./predict.js";
import { refusal } from "./rules.js";
import { fromUnits } from "./units.js";
import { World } from "./world.js";

export const ENGINES = ["wasm", "js"];

export const reload = (fleet, options?) => createFleet(JSON.parse(JSON.stringify(fleet)), options);

const countsOf = (reasons) => Object.fromEntries(reasons.map((each) => [reasonKey(each), each.nodes]));
const sorted = (items) => items.map((item) => JSON.stringify(item)).sort();

function checkPrediction(plan, expected) {
  assert.deepEqual(
    plan.placements.map(({ workload, replica, node, gpus, mig, numa, degraded }) => {
      return { workload, replica, node, gpus, mig, numa, violated: degraded?.violated ?? [] };
    }),
    expected.placements,
  );
  assert.deepEqual(
    plan.provisions.map(({ node, instanceType, zone }) => ({ node, type: instanceType, zone })),
    expected.provisions,
  );
  assert.deepEqual(
    sorted(plan.evictions.map(({ workload, replica, node, reason }) => ({ workload, replica, node, reason }))),
    sorted(expected.evictions),
  );
  const refs = (list) => list.map(({ workload, replica }) => [workload, replica]);
  assert.deepEqual(refs(plan.unplaced), refs(expected.unplaced));
  // Only the first failure is sure to have counts of its own: later ones may share those of an earlier one.
  if (plan.unplaced.length > 0) assert.deepEqual(countsOf(plan.unplaced[0].reasons), expected.unplaced[0].reasons);
}

export class Trial {
  /** The oracle knew the whole answer of this many calls beforehand. Of the others it only checked the rules. */
  predictions = 0;

  /** `fleets` has one fleet for each of ENGINES, in that order. */
  constructor(
    public fleets,
    public world,
    public fleetOptions,
  ) {}

  static of(document, fleetOptions = {}) {
    const fleets = ENGINES.map((engine) => createFleet(document, { ...fleetOptions, engine }));
    return new Trial(fleets, new World(document), fleetOptions);
  }

  /** Asks every fleet, checks that they agree, and returns their answer. */
  ask(question) {
    const [answer, ...others] = this.fleets.map(question);
    for (const other of others) assert.deepEqual(other, answer);
    return answer;
  }

  fork() {
    const fleets = this.fleets.map((fleet) => fleet.fork());
    return new Trial(fleets, this.world.copy(), this.fleetOptions);
  }

  /** Saves and loads the fleet of one engine. The other fleet lives on, so later calls compare the two. */
  reload(engine) {
    const index = ENGINES.indexOf(engine);
    this.fleets[index] = reload(this.fleets[index], { ...this.fleetOptions, engine });
    this.ask((fleet) => [fleet.plan([]), JSON.stringify(fleet)]);
  }

  plan(workloads, options = {}) {
    const plan = this.ask((fleet) => fleet.plan(workloads, options));
    this.#check(plan, workloads, options);
    return plan;
  }

  place(workloads, options = {}) {
    const plan = this.ask((fleet) => fleet.place(workloads, options));
    this.world = this.#check(plan, workloads, options);
    return plan;
  }

  /** Returns the world as it would be after the plan. */
  #check(plan, workloads, options) {
    const after = checkPlan(this.world, plan, workloads, options);
    const expected = predict(this.world, workloads, this.#forOracle(options));
    if (expected) {
      checkPrediction(plan, expected);
      this.predictions++;
    }
    return after;
  }

  #forOracle(options) {
    return { ...options, fleetPolicy: this.fleetOptions.policy };
  }

  /** The workload must have one task, and must not be running. */
  explain(workload, callOptions = {}) {
    const { world } = this;
    const { decision, attempts } = this.ask((fleet) => fleet.explain(workload, callOptions));
    const options = this.#forOracle(callOptions);
    const request = { workload, replica: 0, task: tasksOf(workload)[0], exclude: options.exclude };
    const knowsOrder = knowsPolicy(world, workload, options);
    const idsOf = (ids) => (knowsOrder ? ids : ids.toSorted());
    for (const { pool, tier: name, initialCandidates, filtered, scored } of attempts) {
      const tier = world.tiers.find((each) => each.pool === pool && each.name === name);
      if (!tier) continue;
      const nodes = world.nodesIn(tier);
      const refused = nodes.map((node) => ({ node: node.id, ...refusal(world, node, request) }));
      assert.equal(initialCandidates, nodes.length);
      assert.deepEqual(
        filtered.map(({ resource, short, ...rest }) =>
          resource && rest.reason !== "no-fitting-gpu" ? { ...rest, resource, short } : rest,
        ),
        refused.filter(({ reason }) => reason),
      );
      assert.deepEqual(
        idsOf(scored.map(({ node }) => node)),
        idsOf(ranked(world, tier, request, options).map(({ id }) => id)),
      );
    }
    const best = choose(world, request, options);
    assert.equal(decision, best ? (best.type ? "provision" : "place") : "failure");
    if (!knowsOrder) return;
    assert.equal(attempts.find(({ outcome }) => outcome.node)?.outcome.node, best?.id);
    this.predictions++;
  }

  /** `method` is one that Fleet and World both have: `release`, `addNodes`, `updateNode` or `removeNode`. */
  change(method, ...values) {
    const answers = [this.ask((fleet) => fleet[method](...values)), this.world[method](...values)];
    assert.deepEqual(...answers.map((answer) => (Array.isArray(answer) ? sorted(answer) : answer)));
    this.predictions++;
  }

  /** The oracle may not ask a fleet which declaration it kept, so a workload for which it cannot tell leaves the test. */
  releaseUndecided() {
    for (const id of this.world.undecided) this.change("release", id);
  }

  /** Checks that the fleets hold what the world holds: every task, free amount and declaration. */
  checkState() {
    const { world } = this;
    const views = this.ask((fleet) => fleet.nodes());
    assert.deepEqual(
      views.map(({ id }) => id),
      [...world.nodes.keys()],
    );
    for (const { id, free, gpus, replicas, numa = [] } of views) {
      const node = world.nodes.get(id);
      for (const name of node.sizes.keys()) assert.equal(free[name], fromUnits(freeOn(world, node, name), name));
      assert.deepEqual(
        numa.map((domain) => new Map(Object.entries(domain.free))),
        domainsOf(node).map(
          (sizes, domain) =>
            new Map([...sizes.keys()].map((name) => [name, fromUnits(freeInDomain(world, node, domain, name), name)])),
        ),
      );
      assert.deepEqual(
        gpus.map(({ model, share }) => [model, share]),
        node.cards.map(({ model }, card) => [model, fromUnits(freeShare(world, node, card), "share")]),
      );
      assert.deepEqual(
        sorted(
          replicas.map(({ workload, replica, task, gpus, mig, numa }) => [workload, replica, task, gpus, mig, numa]),
        ),
        sorted(
          world
            .bindingsOn(node)
            .map(({ workload, replica, task, gpus, mig, numa }) => [workload.id, replica, task.name, gpus, mig, numa]),
        ),
      );
    }
    for (const id of new Set(world.bindings.map(({ workload }) => workload.id))) {
      const { at, ...declaration } = this.ask((fleet) => fleet.running(id));
      if (!world.undecided.includes(id)) assert.deepEqual(declaration, world.declarationOf(id));
    }
  }
}
