import { expect, test } from "vitest";
import { createKernel } from "../../sdk/engine/choose-kernel.js";
import { Engine } from "../../sdk/engine/engine.js";
import { NO_DEVICES } from "../../sdk/inventory/assignment.js";
import { Binding } from "../../sdk/inventory/binding.js";
import { intersect, slotsOf } from "../../sdk/inventory/mask.js";
import { define } from "../../sdk/model/define.js";
import { seededRandom } from "../../sdk/model/hash.js";
import { loadInventory } from "../../sdk/planner/fleet/create-fleet.js";
import { addNodes, removeNode, updateNode } from "../../sdk/planner/node-changes.js";
import { DomainCounts } from "../../sdk/rules/domain-counts.js";
import { ownReplicas, type Population } from "../../sdk/rules/population.js";

const STEPS = 500;

test.each([
  ["zone", 1],
  ["zone", 2],
  ["rack", 1],
  ["rack", 2],
  ["node", 1],
])("counts by %s of replicas of %i tasks follow changes of nodes, and seldom start over", (topology, taskCount) => {
  const random = seededRandom(topology.charCodeAt(0) + taskCount);
  const below = (end: number): number => Math.floor(random() * end);
  const someLabels = (): Record<string, string> => ({
    ...(below(9) > 0 && { zone: `z${below(3)}`, rack: `r${below(400)}` }),
    ...(below(9) > 0 && { counted: "yes" }),
  });
  let named = 0;
  const newNode = () => ({ id: `n${named++}`, resources: { cpu: 1 }, labels: someLabels() });
  const inventory = loadInventory({ nodes: Array.from({ length: 250 }, newNode) }, undefined);
  const engine = new Engine(inventory, createKernel("js", inventory.arena));
  const tasks = Array.from({ length: taskCount }, (_, task) => ({ name: `t${task}` }));
  const definition = define({ id: "web", together: "none", tasks });
  const someSlot = (): number => {
    const slots = slotsOf(inventory.index.real);
    return slots[slots.length - 1 - below(below(2) ? 3 : slots.length)];
  };
  let started = 0;
  const start = (): void => {
    for (const task of tasks.keys()) inventory.bind(new Binding(definition, started, task, someSlot(), NO_DEVICES));
    started++;
  };
  while (started < 800) start();

  const own = ownReplicas(definition);
  let recounts = 0;
  const watched: Population = Object.create(own);
  watched.candidates = (running) => {
    recounts++;
    return own.candidates(running);
  };
  const followed = new DomainCounts(inventory, engine, watched, topology, "counted");
  const observe = (counts: DomainCounts): unknown => {
    const { index } = inventory;
    counts.catchUp(index.byLabel("counted").covered.slice());
    const [occupied, sparse] = [index.real.slice(), index.real.slice()];
    counts.keepOccupied(occupied);
    counts.clearAbove(1, sparse);
    const masks = [occupied, sparse].map((mask) => intersect(mask, index.real).join());
    const byNode = slotsOf(index.real).map((slot) => counts.countAt(slot));
    return [counts.occupied, counts.least, counts.pairs, byNode.join(), ...masks];
  };
  const changes = [
    start,
    () => updateNode(inventory, someSlot(), { labels: someLabels() }),
    () => removeNode(inventory, someSlot()),
    () => addNodes(inventory, [newNode()]),
  ];
  inventory.begin();
  let mark = 0;
  for (let step = 0; step < STEPS; step++) {
    for (let left = below(4); left >= 0; left--) changes[below(changes.length)]();
    if (below(3) === 0) inventory.rollback(mark);
    if (below(3) === 0) mark = inventory.mark();
    expect(observe(followed)).toEqual(observe(new DomainCounts(inventory, engine, own, topology, "counted")));
  }
  expect(recounts).toBeLessThan(STEPS / 5);
});
