import { expect, onTestFinished, test, vi } from "vitest";
import { busyFleet, freshRequests, times } from "../../bench/support/fleets.js";
import { createFleet } from "../../sdk/index.js";
import { shardFleet } from "../../workers/shards/sharded-fleet.js";
import { mortalPlatform } from "./mortal.js";

// Every thread starts in a runtime that refuses Wasm instances, as if the fleet had taken the last memory.
vi.mock("../../build/thread.js", async (importOriginal) => ({
  default: `WebAssembly.Instance = function () { throw new RangeError("Out of memory"); };${(await importOriginal()).default}`,
}));

test("a sharded fleet scans by itself where its threads get no Wasm memory, and does not start them again", async () => {
  const document = busyFleet(2000);
  const platform = mortalPlatform(() => false);
  const [sharded, single, next] = [shardFleet(platform, document, {}), createFleet(document), freshRequests()];
  onTestFinished(() => sharded.close());
  for (const workloads of [times(600, next), times(600, next)]) {
    expect(await sharded.place(workloads)).toEqual(single.place(workloads));
  }
  expect([platform.spawned, platform.messages]).toEqual([2, 2]);
});
