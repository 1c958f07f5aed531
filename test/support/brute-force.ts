// Searches that try everything, for fleets of a few nodes. They run no code of the SDK.
import { deviceChoices, tasksOf } from "./fit.js";
import { fittingDomains, seenFrom } from "./numa.js";
import { refusal } from "./rules.js";
import { sortByKeys } from "./sort.js";

const subsetsOf = (items) => items.reduce((sets, item) => sets.flatMap((set) => [set, [...set, item]]), [[]]);

/** Says whether there is any way to place this many replicas of a new workload. */
export function canPlace(start, workload, replicas): boolean {
  const tasks = tasksOf(workload);
  const search = (world, step) => {
    if (step === replicas * tasks.length) return true;
    const request = { workload, replica: Math.floor(step / tasks.length), task: tasks[step % tasks.length] };
    const { gpu } = request.task;
    const places = world.tiersFor(workload).flatMap((tier) => [...world.nodesIn(tier), ...world.offersOf(tier)]);
    return places.some((node) => {
      if (refusal(world, node, request)) return false;
      const choices = fittingDomains(world, node, request).flatMap((numa) =>
        deviceChoices(world, seenFrom(node, numa), gpu).map((devices) => ({ ...devices, numa })),
      );
      return choices.some((devices) => {
        const next = world.copy();
        if (node.type) next.provision(node);
        next.bindings.push({ ...request, node: node.id, ...devices });
        return search(next, step + 1);
      });
    });
  };
  return search(start, 0);
}

function withoutVictims(world, victims) {
  const after = world.copy();
  for (const { workload, replica } of victims) after.release(workload.id, replica);
  for (const { workload } of victims) {
    const min = workload.gang ? (workload.gang.min ?? workload.replicas ?? 1) : 0;
    if (after.replicasOf(workload.id).length < min) after.release(workload.id);
  }
  return after;
}

/** Returns the highest priority among the replicas that these bindings belong to, and how many they are. */
export function preemptionCostOf(bindings): [number, number] {
  const replicas = new Set(bindings.map(({ workload, replica }) => `${replica} ${workload.id}`));
  return [Math.max(...bindings.map(({ workload }) => workload.priority ?? 0)), replicas.size];
}

/** Finds the cheapest evictions from one node that let a new replica of one task fit. It is undefined if none do. */
export function lowestPreemptionCost(world, workload): [number, number] | undefined {
  const request = { workload, replica: 0, task: tasksOf(workload)[0] };
  const mayGo = ({ workload: { priority = 0, migrate } }) => priority < workload.priority && migrate !== "never";
  const costs = [...world.nodes.values()].flatMap((node) =>
    subsetsOf(world.bindingsOn(node).filter(mayGo))
      .map((victims) => withoutVictims(world, victims))
      .filter((after) => !refusal(after, node, request))
      .map((after) => preemptionCostOf(world.bindings.filter((binding) => !after.bindings.includes(binding)))),
  );
  return sortByKeys(costs, (cost) => cost)[0];
}
