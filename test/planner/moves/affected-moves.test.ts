import { expect, test } from "vitest";
import { loadInventory } from "../../../sdk/planner/fleet/create-fleet.js";
import { affectedBy } from "../../../sdk/planner/moves/affected-moves.js";
import { at, cores, follows } from "./support.js";

const apartFrom = (workload) => ({ apart: [{ workloads: { workload } }] });
const spreadOver = (workload) => ({ spread: [{ topology: "node", workloads: { workload } }] });
const volumes = { volumes: [{ name: "data", access: "one-node" }] };

/** The workload `late` now stays on the node `a` for longer. This asks about another move, by default of `other`. */
function isAffected({ late, other, state, move }) {
  const nodes = [cores("a", 4, { state }), cores("b", 4), cores("c", 4)];
  const running = [cores("late", 1, { ...at("a"), ...late }), cores("other", 1, { ...at("b"), ...other })];
  const changed = [{ workload: "late", from: "a", to: "c" }];
  return affectedBy(loadInventory({ nodes, running }), changed)({ workload: "other", from: "b", to: "c", ...move });
}

test.each([
  ["goes to the node where the task waits", { move: { to: "a" } }],
  ["is of the same workload", { move: { workload: "late" } }],
  ["keeps apart from the task", { other: apartFrom("late") }],
  ["is kept away by it", { late: apartFrom("other") }],
  ["follows it", { other: follows("late") }],
  ["is followed by it", { late: follows("other") }],
  ["counts it in a spread", { other: spreadOver("late") }],
  ["may share a volume with it", { late: volumes, other: volumes }],
  ["may share a budget with it while it is down", { state: "unreachable" }],
])("a move is checked again if it %s", (_, given) => {
  expect(isAffected(given)).toBe(true);
});

test.each([
  ["neither has rules", {}],
  ["each has rules about itself", { late: apartFrom("late"), other: spreadOver("other") }],
  ["only one has volumes", { other: volumes }],
])("a move stays valid if %s", (_, given) => {
  expect(isAffected(given)).toBe(false);
});
