// A controller that could not have heard a node does not count that time against it.
import { connect } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Backlog } from "../../service/controller/backlog.js";
import { Silences } from "../../service/controller/silences.js";
import { eventually, startAgent, startController } from "./support/cluster.js";

test("heartbeats that come late do not count, and those around them do", () => {
  const silences = new Silences(2000, new Backlog(), 0);
  silences.heard("silent");
  const beats = [1000, 5000, 9000, 13_000, 14_000, 15_000, 16_000].map((now) => {
    silences.heard("heard");
    return silences.beat(now);
  });
  expect(beats).toEqual([[], undefined, undefined, undefined, [], ["silent"], []]);
});

test("a controller that stays behind loses a silent node in the end, and one long stall loses none", () => {
  const silences = new Silences(2000, new Backlog(), 0);
  silences.heard("silent");
  const losses = [];
  for (let now = 4000; now <= 200_000; now += 4000) {
    silences.heard("heard");
    for (const node of silences.beat(now) ?? []) losses.push([node, now]);
  }
  expect(losses).toEqual([["silent", 132_000]]);
  silences.heard("heard");
  expect(silences.beat(3_600_000)).toEqual([]);
});

test("a backlog that has been empty since the last heartbeat lets it count, though it has filled again", async () => {
  const backlog = new Backlog();
  backlog.accepted();
  expect(backlog.takeWasEmpty()).toBe(false);
  while (backlog.isDraining) await nextTurn();
  backlog.accepted();
  expect([backlog.takeWasEmpty(), backlog.takeWasEmpty()]).toEqual([true, false]);
});

test("no node is lost while connections wait to be accepted, and a silent one is lost afterwards", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const { url, port, admin, logs } = await startController(undefined, { nodeTimeout: 10_000 });
  const agent = startAgent("a", url);
  const poll = async (check) => {
    while (!(await check())) await nextTurn();
  };
  // `eventually` would move the fake clock.
  await poll(async () => (await admin.listNodes()).length > 0);
  await agent.stop();
  const lostNodes = () => logs.filter(({ msg }) => msg === "a node is lost").map(({ node }) => node);

  const sockets = Array.from({ length: 100 }, () => connect(port, "127.0.0.1").on("error", () => {}));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
  });
  // Each turn of the event loop takes a second, and accepts one connection.
  for (let turn = 0; turn < 30; turn++) {
    await nextTurn();
    vi.advanceTimersByTime(1000);
  }
  expect(lostNodes()).toEqual([]);
  await eventually(() => {
    vi.advanceTimersByTime(1000);
    expect(lostNodes()).toEqual(["a"]);
  });
});
