// Predicts the whole plan of a call, where that takes no search. Other plans are only checked, by `checkPlan`.
import { hasSameFields, hasSameNeeds } from "./declarations.js";
import { bestDevices, tasksOf } from "./fit.js";
import { chooseDomain, seenFrom } from "./numa.js";
import { choose, countReasons, knowsPolicy, policyFor, sharedLabels } from "./oracle.js";
import { isHard, refusal } from "./rules.js";
import { matchesWorkload } from "./selectors.js";
import { sortByKeys } from "./sort.js";

/** Tasks and gangs need a search, and a partner changes the order of the batch. */
function isPlain(workload, batch) {
  const others = batch.filter((other) => other !== workload);
  const hasPartner = workload.with?.some((rule) => others.some((other) => matchesWorkload(rule.workloads, other)));
  return !workload.tasks && !workload.gang && workload.replicas !== "all" && !hasPartner;
}

/** Each method that returns a boolean says whether the oracle could predict its part of the plan. */
class Prediction {
  steps = { placements: [], provisions: [], evictions: [], unplaced: [] };

  constructor(before, options) {
    this.world = before.copy();
    this.options = options;
    this.exclude = options.exclude?.filter((id) => before.nodes.has(id));
  }

  declare(workload): boolean {
    const old = this.world.declarationOf(workload.id);
    if (old && !this.#reconcile(old, workload)) return false;
    const running = this.world.replicasOf(workload.id);
    let missing = (workload.replicas ?? 1) - running.length;
    for (let replica = 0; missing > 0; replica++) {
      if (running.includes(replica)) continue;
      missing--;
      if (this.#place(workload, replica)) continue;
      if (this.options.preempt) return false;
      const reasons = countReasons(this.world, this.#request(workload, replica));
      this.steps.unplaced.push({ workload: workload.id, replica, reasons });
    }
    return true;
  }

  /** Scales down what runs, and then replaces it or changes it in place. */
  #reconcile(old, workload): boolean {
    const { id, replicas = 1, spread = [], resilience = [] } = workload;
    const running = this.world.replicasOf(id);
    if (old.tasks || running.some((replica) => this.world.isLost(id, replica))) return false;
    const isReplaced = !hasSameNeeds(old, workload);
    if (!isReplaced) {
      this.world.redeclare(workload);
      if (JSON.stringify(old.numa) !== JSON.stringify(workload.numa)) return false;
      if (!hasSameFields(old, workload) && !this.#allMayStay(workload)) return false;
    }

    const surplus = running.slice(replicas);
    if (surplus.length > 0 && spread.length + resilience.length > 0) return false;
    this.#evict(id, surplus, "scaled-down");
    if (!isReplaced) return true;

    if (old.migrate === "never") return false;
    const kept = running.slice(0, replicas);
    this.#evict(id, kept, "replaced");
    // If the best node for each in turn leaves one without a place, the solver searches further.
    return kept.every((replica) => this.#place(workload, replica));
  }

  /** Whether a hard `with` or `spread` holds depends on the order in which the replicas are asked, so those are left out. */
  #allMayStay(workload): boolean {
    if ([...(workload.with ?? []), ...(workload.spread ?? [])].some(isHard)) return false;
    return this.world
      .bindingsOf(workload.id)
      .every((binding) => !refusal(this.world.without(binding), this.world.nodes.get(binding.node), binding));
  }

  #evict(id, replicas, reason) {
    for (const replica of replicas) {
      const [{ node }] = this.world.bindingsOf(id, replica);
      this.steps.evictions.push({ workload: id, replica, node, reason });
      this.world.release(id, replica);
    }
  }

  #request(workload, replica) {
    return { workload, replica, task: tasksOf(workload)[0], exclude: this.exclude };
  }

  #place(workload, replica): boolean {
    const { world, steps } = this;
    const request = this.#request(workload, replica);
    const node = choose(world, request, this.options);
    if (!node) return false;
    if (node.type) {
      steps.provisions.push({ node: node.id, type: node.type.instanceType, zone: node.labels.get("zone") });
      world.provision(node);
    }
    const numa = chooseDomain(world, node, request, policyFor(workload, node.tier, this.options));
    const { gpus, mig } = bestDevices(world, seenFrom(node, numa), request.task);
    const violated = sharedLabels(world, node, request);
    steps.placements.push({ workload: workload.id, replica, node: node.id, gpus, mig, numa, violated });
    world.bindings.push({ workload, replica, task: request.task, node: node.id, gpus, mig, numa });
    return true;
  }
}

/** Returns the steps that the plan must have, or undefined if the oracle cannot tell. */
export function predict(world, workloads, options) {
  if (options.optimize) return undefined;
  const prediction = new Prediction(world, options);
  for (const workload of sortByKeys(workloads, ({ priority = 0 }) => [-priority])) {
    if (!isPlain(workload, workloads) || !knowsPolicy(world, workload, options)) return undefined;
    if (!prediction.declare(workload)) return undefined;
  }
  return prediction.steps;
}
