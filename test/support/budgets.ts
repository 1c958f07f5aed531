// What may be moved, worked out afresh from the whole world each time.
import { matchesWorkload } from "./selectors.js";

export const budgetsOver = (world, workload) =>
  world.budgets.filter(({ workloads }) => matchesWorkload(workloads, workload));

export function healthOf(world, { workload, replica }) {
  const healths = world.bindingsOf(workload.id, replica).map(({ health = "ready", node }) => {
    const isLost = world.nodes.get(node).spec.state === "unreachable";
    return health === "ready" && isLost ? "unready" : health;
  });
  return ["starting", "unready", "ready"].find((health) => healths.includes(health));
}

/** Counts the ready replicas, those that the budget needs, and those that it lets go. */
export function standingOf(world, budget) {
  const selected = world.bindings.filter(({ workload }) => matchesWorkload(budget.workloads, workload));
  const replicas = [...new Map(selected.map((each) => [`${each.replica} ${each.workload.id}`, each])).values()];
  const ready = replicas.filter((each) => healthOf(world, each) === "ready").length;
  let declared = 0;
  for (const { id, replicas = 1 } of new Map(selected.map(({ workload }) => [workload.id, workload])).values())
    declared += Math.max(world.replicasOf(id).length, replicas === "all" ? 0 : replicas);
  const expected = budget.expected ?? declared;
  const countOf = (amount) => {
    if (typeof amount === "number") return amount;
    let count = 0;
    while (count * 100 < Number(amount.slice(0, -1)) * expected) count++;
    return count;
  };
  const needed =
    "minAvailable" in budget ? countOf(budget.minAvailable) : Math.max(0, expected - countOf(budget.maxUnavailable));
  return { ready, needed, allowed: expected > 0 && ready > needed ? ready - needed : 0 };
}

/** Returns the reason why the binding's replica may not move, if there is one. */
export function moveRefusal(world, binding, { isDrain }) {
  const { workload, replica } = binding;
  if (workload.migrate === "never") return "pinned";
  for (const { node, protection } of world.bindingsOf(workload.id, replica)) {
    if (!isDrain && world.nodes.get(node).spec.doNotDisrupt) return "do-not-disrupt";
    const stated = [protection, workload.protection].find((each) => each && !(isDrain && each === "local-storage"));
    if (stated) return stated;
  }
  const [budget, second] = budgetsOver(world, workload);
  const health = healthOf(world, binding);
  if (!budget || health === "starting") return undefined;
  if (second) return "overlapping-budgets";
  const { ready, needed, allowed } = standingOf(world, budget);
  const goesFree = health === "unready" && (budget.evictUnready === "always" || (needed > 0 && ready >= needed));
  return allowed > 0 || goesFree ? undefined : "disruption-budget";
}
