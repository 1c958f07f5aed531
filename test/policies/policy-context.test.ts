import { expect, test } from "vitest";
import { createFleet, type Fleet, type PolicyName } from "../../sdk/index.js";
import { define } from "../../sdk/model/define.js";
import { EvaluationContext } from "../../sdk/planner/evaluation-context.js";
import { LiveFleet } from "../../sdk/planner/fleet/live-fleet.js";
import { release } from "../../sdk/planner/node-changes.js";
import { PlanningPolicyContext } from "../../sdk/planner/policy-context.js";

const nodes = [{ id: "n", count: 4, resources: { cpu: 64 }, gpus: [{ count: 8 }] }];
const cores = (id: string, cpu: number, replicas = 1) => ({ id, replicas, resources: { cpu }, gpu: { share: 0.1 } });

test("the default mix is what ran when the call began, with the batch in place of its namesakes", () => {
  const fleet = createFleet({ nodes });
  fleet.place([cores("stays", 1, 2), cores("evicted", 2, 3), cores("changed", 3, 4)]);
  const mix = LiveFleet.stateOf(fleet).peek((solver) => {
    const policyContext = new PlanningPolicyContext(solver, {}, [
      define(cores("changed", 4, 5)),
      define(cores("new", 1)),
    ]);
    release(solver.inventory, "evicted", undefined);
    release(solver.inventory, "changed", 0);
    return policyContext.mix().map(({ demand, count }) => [demand.amounts[0].units, count]);
  });
  expect(mix).toEqual([
    [1000, 3],
    [2000, 3],
    [4000, 5],
  ]);
});

function scorerOf(fleet: Fleet, policy: PolicyName) {
  const batch = [define(cores("next", 1))];
  return LiveFleet.stateOf(fleet).peek((solver) =>
    new EvaluationContext(solver, { options: { policy }, batch }).scorer(batch[0], 0, undefined),
  );
}

test.each(["fgd", "least-stranding"] as const)("%s keeps its scorer for as long as the mix stands", (policy) => {
  const stated = createFleet({ nodes }, { mix: [cores("expected", 2)] });
  const before = scorerOf(stated, policy);
  stated.place(cores("other", 5));
  stated.updateNode("n-0", { state: "cordoned" });
  expect(scorerOf(stated, policy)).toBe(before);

  const unstated = createFleet({ nodes });
  unstated.place(cores("first", 2, 3));
  const first = scorerOf(unstated, policy);
  unstated.place(cores("second", 2, 3));
  expect(scorerOf(unstated, policy).key).not.toBe(first.key);
  unstated.release("first");
  expect(scorerOf(unstated, policy)).toBe(first);
});

test("random draws anew for each replica and seed, and needs no more memory for it", () => {
  const fleet = createFleet({ nodes: [{ id: "n", count: 500 }] }, { policy: "random" });
  const draw = (replicas: number, seed: number) =>
    fleet.plan({ id: "w", replicas }, { seed }).placements.map(({ node }) => node);
  const usedBytes = () => LiveFleet.stateOf(fleet).peek(({ inventory }) => inventory.arena.usedBytes);
  const few = draw(10, 1);
  const before = usedBytes();
  expect(draw(2000, 1).slice(0, 10)).toEqual(few);
  expect(draw(10, 2)).not.toEqual(few);
  expect(usedBytes()).toBe(before);
});
