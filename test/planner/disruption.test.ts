import { expect, test } from "vitest";
import { watchBudgets } from "../../sdk/planner/disruption.js";
import { loadInventory } from "../../sdk/planner/fleet/create-fleet.js";

test("a watch on budgets notices only the changes that decide whether a replica may move", () => {
  const inventory = loadInventory(
    {
      nodes: [{ id: "n", resources: { cpu: 1 } }],
      running: [{ id: "web", replicas: 4, at: Array(4).fill({ node: "n" }) }],
      budgets: [{ name: "web", workloads: { workload: "web" }, minAvailable: 2 }],
    },
    undefined,
  );
  const [isAsAtFirst, [first, second, third]] = [watchBudgets(inventory), inventory.nodes.bindings(0)];
  inventory.unbind(first);
  expect(isAsAtFirst(first.definition)).toBe(true);
  inventory.unbind(second);
  expect(isAsAtFirst(first.definition)).toBe(false);

  // One more stop leaves too few ready for an unready replica to go.
  const isAsWhenSpent = watchBudgets(inventory);
  inventory.unbind(third);
  expect(isAsWhenSpent(first.definition)).toBe(false);
  inventory.bind(third);
  expect(isAsWhenSpent(first.definition)).toBe(true);
});
