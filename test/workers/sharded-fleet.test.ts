import { expect, onTestFinished, test } from "vitest";
import { busyFleet, freshRequests, times } from "../../bench/support/fleets.js";
import { createFleet, FleetfitError } from "../../sdk/index.js";
import { createShardedFleet } from "../../workers/node.js";
import { shardFleet } from "../../workers/shards/sharded-fleet.js";
import { mortalPlatform } from "./mortal.js";

const cloud = {
  name: "cloud",
  tiers: [{ name: "big", candidateInstanceTypes: [{ instanceType: "x", resources: { cpu: 500 } }] }],
};

function closing(fleet) {
  onTestFinished(() => fleet.close());
  return fleet;
}

/** Mostly different requests, among them ones that shards cannot help with, and ones that add nodes. */
function batch(next, size) {
  const extras = [
    {},
    { replicas: 3 },
    { policy: "spread" },
    { prefer: [{ where: { zone: "b" } }] },
    { priority: 1 },
    {},
  ];
  const rare = [
    { replicas: 4, spread: [{ topology: "zone" }] },
    { resources: { cpu: 400 } },
    { resources: { cpu: 900 } },
    { policy: "best-fit" },
  ];
  return times(size, (index) => ({
    ...next(),
    ...(index % 50 === 7 ? rare[((index - 7) / 50) % 4] : extras[index % 6]),
  }));
}

test.each([
  [3000, 3],
  [17_000, 2],
])("%i nodes on %i threads plan as one thread does, through places, plans and releases", async (nodes, threads) => {
  const document = { ...busyFleet(nodes, true), pools: [cloud] };
  const platform = mortalPlatform(() => false);
  const [sharded, single, next] = [
    closing(shardFleet(platform, document, { threads })),
    createFleet(document),
    freshRequests(),
  ];
  for (let round = 0; round < 3; round++) {
    const [kept, tried] = [batch(next, 600), batch(next, 200)];
    expect(await sharded.place(kept)).toEqual(single.place(kept));
    expect(await sharded.plan(tried, { exclude: ["node-1"] })).toEqual(single.plan(tried, { exclude: ["node-1"] }));
    // Released room is where a shard's stale copy would hide the best node.
    for (const { id } of document.running.slice(100 * round, 100 * round + 100))
      expect(await sharded.release(id)).toBe(single.release(id));
  }
  expect(await sharded.toJSON()).toEqual(single.toJSON());
  expect(platform.messages).toBeGreaterThanOrEqual(6 * threads);
});

test("a shard that dies changes no plan, and is replaced", async () => {
  const document = busyFleet(3000, true);
  const platform = mortalPlatform((thread, message) => thread === 1 && message === 1);
  const workloads = times(1000, freshRequests());
  expect(await closing(shardFleet(platform, document, {})).place(workloads)).toEqual(
    createFleet(document).place(workloads),
  );
  expect(platform.spawned).toBe(3);
});

test("calls that are not awaited take effect in order, and a refused one changes nothing", async () => {
  const fleet = closing(await createShardedFleet({ nodes: [{ id: "n", resources: { cpu: 1 } }] }, { threads: 2 }));
  const job = (id, cpu = 1) => ({ id, resources: { cpu } });
  const [first, bad, released, second] = await Promise.allSettled([
    fleet.place(job("a")),
    fleet.place([job("b"), job("c", -1)]),
    fleet.release("a"),
    fleet.place(job("d")),
  ]);
  expect([first.value.summary.placed, released.value, second.value.summary.placed]).toEqual([1, true, 1]);
  expect(bad.reason).toBeInstanceOf(FleetfitError);
});

test("an abort rejects the call under way and every later one", async () => {
  const controller = new AbortController();
  const fleet = await createShardedFleet(busyFleet(3000, true), { threads: 2, signal: controller.signal });
  const placing = fleet.place(times(1000, freshRequests()));
  controller.abort("enough");
  await expect(placing).rejects.toBe("enough");
  await expect(fleet.toJSON()).rejects.toBe("enough");
});

test("bad input rejects with its path", async () => {
  await expect(createShardedFleet({ nodes: [{ id: "n", resources: { cpu: "x" } }] })).rejects.toMatchObject({
    path: "nodes[0].resources.cpu",
  });
});

test("shards keep to NUMA domains as one thread does", async () => {
  const halves = [{ cpu: 8 }, { cpu: 8 }];
  const gpus = [{ numa: 0 }, { numa: 1 }];
  const document = { nodes: [{ id: "n", count: 3000, resources: { cpu: 16 }, numa: halves, gpus }] };
  const platform = mortalPlatform(() => false);
  const sharded = closing(shardFleet(platform, document, { threads: 2 }));
  const single = createFleet(document);
  for (const round of [1, 2]) {
    const workloads = times(200, (index) => ({
      id: `w${round}-${index}`,
      numa: "single",
      resources: { cpu: round + 0.001 * round + ((index * 37) % 200) / 40 },
      ...(index % 3 === 0 && { gpu: {} }),
    }));
    expect(await sharded.place(workloads)).toEqual(single.place(workloads));
  }
  expect(platform.messages).toBeGreaterThanOrEqual(4);
});
