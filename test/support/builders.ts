// Short spellings for table tests.
import { expect } from "vitest";
import { FleetfitError } from "../../sdk/index.js";
import { reasonKey } from "./oracle.js";
import { Trial } from "./trial.js";

/** Makes a node or a workload. */
export const cores = (id, cpu, more = {}) => ({ id, resources: { cpu }, ...more });

/** Makes a node of 8 cores. */
export const labelled = (id, labels, more = {}) => cores(id, 8, { labels, ...more });

export const at = (...nodes) => ({ replicas: nodes.length, at: nodes.map((node) => ({ node })) });

export const machine = (instanceType, cpu, costPerHour, more = {}) => ({
  instanceType,
  resources: { cpu },
  costPerHour,
  ...more,
});
export const elastic = (name, candidateInstanceTypes, more = {}) => ({
  name,
  kind: "aws",
  candidateInstanceTypes,
  ...more,
});
export const livePool = (...tiers) => [{ name: "live", tiers }];

export const pluck = (items, key) => items.map((item) => item[key]);
export const nodesOf = (plan) => pluck(plan.placements, "node");

/** Spells steps as `["web/0 n1"]`. An eviction has its reason at the end. */
export const steps = (list) =>
  list.map(({ workload, replica, node, reason }) => [`${workload}/${replica}`, node, reason].filter(Boolean).join(" "));

/** Spells the reasons of the last unplaced replica, as `["insufficient-resource cpu: 2"]`. */
export const reasonsOf = (plan) => plan.unplaced.at(-1)?.reasons.map((each) => `${reasonKey(each)}: ${each.nodes}`);

/** Returns the plan that both engines make, once the checker and the oracle have passed it. */
export const planFor = (document, workloads, options?) => Trial.of(document).plan([workloads].flat(), options);

/** Lists the ids of the nodes that take the workload, in listed order. */
export function takers(document, workload) {
  const { attempts } = Trial.of(document).ask((fleet) => fleet.explain(workload));
  const fitting = attempts.flatMap(({ scored }) => pluck(scored, "node"));
  return pluck(document.nodes, "id").filter((id) => fitting.includes(id));
}

export function errorOf(call): FleetfitError {
  try {
    call();
  } catch (error) {
    expect(error).toBeInstanceOf(FleetfitError);
    return error;
  }
  return expect.unreachable("the call was not refused");
}
