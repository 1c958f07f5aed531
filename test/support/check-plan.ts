// Replays a plan step by step, and throws at the first step that breaks a hard rule. It runs no code of the SDK.

import assert from "node:assert/strict";
import { moveRefusal } from "./budgets.js";
import { fateOf, hasSameFields, hasSameNeeds } from "./declarations.js";
import { cardFits, deviceChoices, freeOn, tasksOf, unusedShare } from "./fit.js";
import { fittingDomains, seenFrom } from "./numa.js";
import { breaksWith, isHard, refusal, sharedTopologyOf } from "./rules.js";
import { sum, WHOLE } from "./units.js";
import { World } from "./world.js";

function check(condition, problem, step) {
  if (!condition) assert.fail(`${problem}: ${JSON.stringify(step)}`);
}

const countReplicas = (steps) => new Set(steps.map(({ workload, replica }) => `${replica} ${workload}`)).size;
const bindingOf = (world, { workload, replica, task }) =>
  world.bindingsOf(workload, replica).find((binding) => binding.task.name === task);

class Replay {
  constructor(before, plan, workloads, options) {
    Object.assign(this, { before, plan, options, world: before.copy() });
    this.declared = new Map(workloads.map((workload) => [workload.id, workload]));
    this.pending = new Map(plan.provisions.map((step) => [step.node, step]));
    check(this.pending.size === plan.provisions.length, "a node is provisioned twice", plan.provisions);
    this.fates = new Map(workloads.map((workload) => [workload.id, fateOf(workload, before, plan)]));
    // A plan does not say when, among its placements, it decided to evict or to change a workload in place.
    // So a changed binding is `unsure`, and what ran before the call may still have been there.
    this.world.bindings = before.bindings.map((binding) => {
      const next = this.declared.get(binding.workload.id);
      if (!next || this.fates.get(next.id) === "refused" || hasSameFields(binding.workload, next)) return binding;
      return { ...binding, workload: next, unsure: true };
    });
    if (workloads.length > 0) this.world.possibleBindings = [...before.bindings, ...this.world.bindings];
  }

  /** A new node joins at its first use: until then it is no domain, and its tier is not yet full. */
  node(id) {
    const step = this.pending.get(id);
    if (step) {
      const tier = this.world.tiers.find(({ pool, name }) => pool === step.pool && name === step.tier);
      const offer = this.world
        .offersOf(tier)
        .find(({ type, labels }) => type.instanceType === step.instanceType && labels.get("zone") === step.zone);
      check(offer, "the tier cannot provision this", step);
      check(!this.world.nodes.has(id), "the name is taken", step);
      check(step.costPerHour === (offer.type.costPerHour ?? 0), "wrong cost", step);
      check(step.launchMode === (tier.launchMode ?? "on-demand"), "wrong launch mode", step);
      this.world.provision({ ...offer, spec: { ...offer.spec, id } });
      this.pending.delete(id);
    }
    check(this.world.nodes.has(id), "no such node", id);
    return this.world.nodes.get(id);
  }

  evict(step) {
    const binding = bindingOf(this.world, step);
    check(binding?.node === step.node, "it does not run there", step);
    const versions = [bindingOf(this.before, step).workload, binding.workload];
    const movable = versions.filter(({ migrate }) => migrate !== "never");
    if (step.reason === "preempted") {
      const priority = this.declared.get(step.for)?.priority ?? 0;
      const helps = this.plan.placements.some(({ workload }) => workload === step.for);
      check(this.options.preempt && helps, "preempted unasked, or for nothing", step);
      const mayGo = movable.some((victim) => (victim.priority ?? 0) < priority);
      check(mayGo, "the victim is pinned, or not of lower priority", step);
    } else check(this.declared.has(step.workload), "its workload is not in the call", step);
    const isLost = this.before.isLost(step.workload, step.replica);
    if (step.reason === "node-lost") check(isLost, "its node is not lost", step);
    if (step.reason === "replaced") check(movable.length > 0, "it is pinned", step);
    this.world.bindings = this.world.bindings.filter((each) => each !== binding);
  }

  /** `rules` is the workload whose rules must hold now. It may leave out those that are checked after the last step. */
  bind(binding, step, rules = binding.workload) {
    const node = this.node(binding.node);
    const refused = refusal(this.world, node, { ...binding, workload: rules, exclude: this.#excluded() });
    check(!refused, `the node refuses it with ${JSON.stringify(refused)}`, step);
    const domains = fittingDomains(this.world, node, { ...binding, workload: rules });
    check(domains.includes(binding.numa), "its NUMA domain does not hold it", step);
    const { gpu } = binding.task;
    const count = gpu?.count ?? 0;
    check(binding.gpus.length === count && new Set(binding.gpus).size === count, "wrong number of cards", step);
    for (const card of binding.gpus)
      check(cardFits(this.world, seenFrom(node, binding.numa), card, gpu), `card ${card} has no room`, step);
    const isChosen = ({ gpus, mig }) =>
      `${gpus}` === `${binding.gpus}` && mig?.start === binding.mig?.start && mig?.profile === binding.mig?.profile;
    check(
      deviceChoices(this.world, node, gpu).some(isChosen),
      "its cards are not together, or its instance has no room",
      step,
    );
    this.world.bindings.push(binding);
  }

  move(step) {
    const binding = bindingOf(this.world, step);
    check(binding?.node === step.from, "it does not run there", step);
    const previous = this.plan.moves[this.plan.moves.indexOf(step) - 1];
    const isUnderWay = previous?.workload === step.workload && previous.replica === step.replica;
    const held = !isUnderWay && moveRefusal(this.world, binding, { isDrain: this.plan.cordons !== undefined });
    check(!held, `it is held by ${held}`, step);
    const { workload } = binding;
    const rules = { ...workload, together: "none", gang: false, with: undefined };
    this.bind({ ...binding, node: step.to, gpus: step.gpus, mig: step.mig, numa: step.numa }, step, rules);
    this.world.bindings = this.world.bindings.filter((each) => each !== binding);
  }

  place(step) {
    const workload = this.declared.get(step.workload);
    const task = workload && tasksOf(workload).find(({ name }) => name === step.task);
    check(task, "no such task in the call", step);
    check(!bindingOf(this.world, step), "it runs already", step);
    this.world.bindings = this.world.bindings.map((binding) =>
      binding.workload === workload ? { ...binding, unsure: false } : binding,
    );
    this.bind(
      { workload, replica: step.replica, task, node: step.node, gpus: step.gpus, mig: step.mig, numa: step.numa },
      step,
    );
    const { tier } = this.node(step.node);
    check(tier.pool === step.pool && tier.name === step.tier, "wrong pool or tier", step);
  }

  /** Gives each workload the declaration that it has after the plan. */
  settleDeclarations() {
    const { before, plan, world } = this;
    world.undecided = [];
    for (const [id, fate] of this.fates) {
      if (fate === "refused" || !world.declarationOf(id)) continue;
      const [old, next] = [before.declarationOf(id), this.declared.get(id)];
      if (old && !hasSameNeeds(old, next)) {
        const evicted = countReplicas(plan.evictions.filter(({ workload }) => workload === id));
        check(evicted === before.replicasOf(id).length, "a replica with the old needs stays", id);
      }
      world.redeclare(next);
      if (fate === "undecided") world.undecided.push(id);
    }
  }

  #excluded() {
    return [...(this.options.exclude ?? []).filter((id) => this.before.nodes.has(id)), ...(this.plan.cordons ?? [])];
  }
}

function checkShared(world, bindings, topology, step) {
  const domains = new Set(bindings.map((binding) => world.labelOf(binding, topology)));
  check(domains.size <= 1 && !domains.has(undefined), `it is not within one ${topology}`, step);
}

function checkWholeness(world, { placements, moves, evictions }) {
  for (const step of [...placements, ...moves]) {
    const bindings = world.bindingsOf(step.workload, step.replica);
    const { workload } = bindings[0];
    const { together = "node", gang } = workload;
    check(bindings.length === tasksOf(workload).length, "its replica lacks a task", step);
    if (bindings.length > 1 && together !== "none") checkShared(world, bindings, together, step);
    check(together !== "node" || new Set(bindings.map(({ numa }) => numa)).size === 1, "it spans NUMA domains", step);
    // Placements met this rule one by one; a gang that moves may be astride two domains on the way.
    const topology = sharedTopologyOf(gang);
    if (topology && step.from) checkShared(world, world.bindingsOf(workload.id), topology, step);
  }
  for (const step of evictions) {
    const placed = placements.filter(({ workload, replica }) => workload === step.workload && replica === step.replica);
    check(world.bindingsOf(step.workload, step.replica).length === placed.length, "part of its replica stays", step);
  }
  for (const step of [...placements, ...evictions.filter(({ reason }) => reason === "preempted")]) {
    const [binding] = world.bindingsOf(step.workload);
    if (!binding?.workload.gang || binding.unsure) continue;
    const { gang, replicas = 1 } = binding.workload;
    const min = gang.min ?? (replicas === "all" ? 0 : replicas);
    check(world.replicasOf(step.workload).length >= min, "its gang is left incomplete", step);
  }
}

/** Every replica that was asked for runs or is listed as unplaced, and no more are placed than were asked for. */
function checkCounts(world, { placements, unplaced }, workloads) {
  for (const { id, replicas = 1 } of workloads) {
    const placed = placements.filter(({ workload }) => workload === id);
    const missing = unplaced.filter(({ workload }) => workload === id);
    const running = world.replicasOf(id);
    if (replicas === "all") {
      const nodes = new Set(world.bindingsOf(id).map(({ node }) => node));
      check(placed.length === 0 || nodes.size === running.length, "two replicas share a node", id);
      continue;
    }
    const accounted = new Set([...running, ...missing.map(({ replica }) => replica)]).size;
    check(accounted >= replicas, "a replica neither runs nor is unplaced", id);
    check(running.length <= replicas || (placed.length === 0 && missing.length > 0), "too many replicas run", id);
  }
  for (const step of unplaced) {
    const placed = placements.some(({ workload, replica }) => workload === step.workload && replica === step.replica);
    check(!placed, "it is both placed and unplaced", step);
  }
}

function checkSummary(world, { placements, unplaced, provisions, summary }) {
  const near = (a, b) => Math.abs(a - b) < 1e-9;
  const cost = provisions.reduce((total, { costPerHour }) => total + costPerHour, 0);
  check(summary.placed === countReplicas(placements) && summary.unplaced === unplaced.length, "wrong count", summary);
  check(near(summary.costPerHour, cost), "wrong cost", summary);
  check(summary.leadMs === Math.max(0, ...provisions.map(({ leadMs }) => leadMs)), "wrong lead time", summary);
  const nodes = [...world.nodes.values()];
  const total = (amountOf) => Number(sum(nodes.map(amountOf)));
  const checkUse = (name, size, free) =>
    check(
      size === 0 || near(summary.utilization[name], Math.min(1, (size - free) / size)),
      `wrong use of ${name}`,
      summary,
    );
  for (const name of new Set(nodes.flatMap(({ sizes }) => [...sizes.keys()]))) {
    const size = total(({ sizes }) => sizes.get(name) ?? 0n);
    const free = total((node) => freeOn(world, node, name));
    checkUse(name, size, free);
  }
  const shares = total(({ cards }) => BigInt(cards.length) * WHOLE);
  const freeShares = total((node) => sum(node.cards.map((_, card) => unusedShare(world, node, card))));
  checkUse("gpu", shares, freeShares);
}

/**
 * `fleet` is what the plan was made for: a document, such as `toJSON` gives, or a World, which is not changed.
 * `workloads` and `options` are those of the call; a drain or a rebalance has none. Returns the World afterwards.
 */
export function checkPlan(fleet, plan, workloads = [], options = {}): World {
  const declared = [workloads].flat();
  const replay = new Replay(fleet instanceof World ? fleet : new World(fleet), plan, declared, options);
  for (const id of plan.uncordons ?? []) {
    check(replay.world.nodes.get(id).spec.state === "cordoned", "it is not cordoned", id);
    replay.world.updateNode(id, { state: "ready" });
  }
  for (const id of plan.removals ?? []) replay.world.nodes.set(id, { ...replay.world.nodes.get(id), isLeaving: true });
  for (const step of plan.evictions) replay.evict(step);
  for (const step of plan.moves) replay.move(step);
  // Replicas that follow each other can leave only one after another, so `with` is asked once all have moved.
  for (const step of plan.moves) {
    const binding = bindingOf(replay.world, step);
    const isParted = (rule) => breaksWith(replay.world, replay.world.nodes.get(binding.node), binding, rule);
    check(!binding.workload.with?.filter(isHard).some(isParted), "it is not with its partner", step);
  }
  for (const step of plan.placements) replay.place(step);
  const { world, pending } = replay;
  // A consolidation may buy nodes that only stand by.
  if (plan.obstacles) for (const id of [...pending.keys()]) replay.node(id);
  check(pending.size === 0, "a new node stays empty", [...pending.keys()]);
  const listed = [...replay.before.nodes.keys(), ...plan.provisions.map(({ node }) => node)];
  world.nodes = new Map(listed.map((id) => [id, world.nodes.get(id)]));
  checkWholeness(world, plan);
  checkCounts(world, plan, declared);
  for (const id of plan.removals ?? []) {
    const isThere = ({ node }) => node === id;
    check(
      world.bindings.filter(isThere).every(({ workload }) => workload.replicas === "all"),
      "it is not empty",
      id,
    );
    world.bindings = world.bindings.filter((binding) => !isThere(binding));
    world.nodes.delete(id);
  }
  checkSummary(world, plan);
  replay.settleDeclarations();
  for (const id of plan.cordons ?? []) {
    if (world.nodes.has(id) && world.nodes.get(id).spec.state !== "unreachable")
      world.updateNode(id, { state: "cordoned" });
  }
  return Object.assign(world, {
    possibleBindings: [],
    bindings: world.bindings.map(({ unsure, ...binding }) => binding),
  });
}
