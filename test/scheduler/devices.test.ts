import { expect, test } from "vitest";
import { stage } from "./support.js";

test("a job waits until the instance in its way has gone, and is told its own", async () => {
  const { scheduler, submit, running, clock } = stage([
    { id: "box", resources: { cpu: 8, memory: "8Gi" }, gpus: [{ model: "A30", mig: "dynamic" }] },
  ]);
  submit({ id: "small", gpu: { profile: "1g.6gb" } });
  submit({ id: "large", gpu: { profile: "4g.24gb" } });
  await clock.advance(1);
  expect(scheduler.queue()).toMatchObject([{ id: "large" }]);
  await running.get("small").finish(0);
  await clock.advance(1);
  expect(scheduler.job("large").tasks).toMatchObject([{ gpus: [0], mig: { profile: "4g.24gb", start: 0 } }]);
});

test("a job waits for a cordoned card, as it does for a cordoned node", async () => {
  const { scheduler, submit, clock } = stage([
    { id: "box", resources: { cpu: 8, memory: "8Gi" }, gpus: [{ state: "cordoned" }] },
  ]);
  submit({ id: "job", gpu: {} });
  await clock.advance(1);
  expect(scheduler.queue()).toMatchObject([{ id: "job" }]);
});
