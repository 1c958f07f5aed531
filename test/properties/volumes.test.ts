// Workloads with volumes are placed, redeclared and moved, and the oracle checks every step.
import fc from "fast-check";
import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { checkPlan } from "../support/check-plan.js";
import { batchOf, checkProperty, fields, listOf, numbered, oneOf, rarely, upTo } from "../support/generators.js";

const zone = oneOf("a", "b", "c");
const node = fields({
  resources: fields({ cpu: oneOf(2, 4, 8) }),
  labels: fields({ zone }),
  volumeLimits: rarely(2, fields({ ebs: upTo(3) })),
});
const nodes = listOf(node, 6, 2).map(numbered("id", "n"));

/** All the users of a named volume say the same of it. */
const shared = oneOf(
  { name: "disk", access: "one-node", driver: "ebs" },
  { name: "lock", access: "one-replica" },
  { name: "files", topology: "zone", driver: "ebs" },
);
const own = { require: rarely(2, fields({ zone })), driver: rarely(2, oneOf("ebs")) };
const byReplica = fc.uniqueArray(fields({ replica: upTo(3), ...own }), { selector: ({ replica }) => replica });
const volume = fc.oneof(shared, fields({ ...own, byReplica }), oneOf({ topology: "zone", driver: "ebs" }));
const workload = fields({
  id: oneOf("db", "web", "job"),
  replicas: upTo(4, 1),
  resources: fields({ cpu: oneOf(1, 2) }),
  volumes: listOf(volume, 2),
  gang: rarely(4, oneOf(true)),
  priority: rarely(2, upTo(2)),
  spread: rarely(5, oneOf([{ topology: "zone" }])),
});
const options = oneOf({}, { preempt: true }, { optimize: true });

test("every plan keeps the rules of volumes, and applies as it was made", () => {
  const seen = { placements: 0, moves: 0, evictions: 0, unplaced: 0 };
  checkProperty(100, nodes, listOf(fc.tuple(batchOf(workload, 2), options), 4), zone, (nodes, calls, zone) => {
    const fleet = createFleet({ nodes });
    const check = (plan, workloads = [], options = {}) => {
      checkPlan(fleet.toJSON(), plan, workloads, options);
      fleet.fork().apply(plan, workloads);
      for (const list of Object.keys(seen)) seen[list] += plan[list].length;
    };
    for (const [workloads, options] of calls) {
      check(fleet.plan(workloads, options), workloads, options);
      fleet.place(workloads, options);
      for (const plan of [fleet.drain({ node: "n0" }), fleet.drain({ zone }), fleet.rebalance()]) check(plan);
    }
  });
  for (const [list, count] of Object.entries(seen)) expect(count, list).toBeGreaterThan(40);
});
