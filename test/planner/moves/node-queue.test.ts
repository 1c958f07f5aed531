import { expect, test } from "vitest";
import { NodeQueue } from "../../../sdk/planner/moves/rolling/node-queue.js";

const SIZE = 300;
const slots = Array.from({ length: SIZE }, (_, position) => (7 * position) % SIZE);

/** Takes a wave that has one node of each group, and counts the nodes that were offered. */
function takeWave(queue: NodeQueue, groupOf: (slot: number) => number): { wave: number[]; offers: number } {
  const wave: number[] = [];
  let offers = 0;
  queue.offer(0, SIZE, (slot) => {
    offers++;
    const group = groupOf(slot);
    if (wave.some((each) => groupOf(each) === group))
      return { key: `${group}`, excludes: (other) => groupOf(other) === group };
    wave.push(slot);
    return undefined;
  });
  for (const slot of wave) queue.remove(slot);
  return { wave, offers };
}

test.each([
  ["one group", () => 0],
  ["groups that take turns", (slot: number) => slot % 3],
  ["groups that follow each other", (slot: number) => Math.floor(slots.indexOf(slot) / 100)],
])("with %s, waves are first fit, and a node is offered only a few times", (_, groupOf) => {
  const queue = new NodeQueue(slots);
  let [left, offered] = [slots, 0];
  while (!queue.isEmpty) {
    const { wave, offers } = takeWave(queue, groupOf);
    const groups = left.map(groupOf);
    expect(wave).toEqual(left.filter((_, position) => groups.indexOf(groups[position]) === position));
    left = left.filter((slot) => !wave.includes(slot));
    offered += offers;
  }
  expect(left).toEqual([]);
  expect(offered).toBeLessThan(6 * SIZE);
});

test("a node that a conflict no longer excludes is offered again", () => {
  const queue = new NodeQueue(slots);
  const last = slots[SIZE - 1];
  let isFreed = false;
  const groupOf = (slot: number): number => (isFreed && slot === last ? 1 : 0);
  for (let wave = 0; wave < 5; wave++) takeWave(queue, groupOf);
  isFreed = true;
  queue.update(last);
  expect(takeWave(queue, groupOf).wave).toEqual([slots[5], last]);
});

test("offering goes on from where it stopped", () => {
  const queue = new NodeQueue(slots);
  const offered: number[] = [];
  const take = (slot: number): undefined => void offered.push(slot);
  expect(queue.offer(queue.offer(0, 33, take), SIZE, take)).toBe(SIZE);
  expect(offered).toEqual(slots);
});
