// The reader's table of admission cases is held against a real API server.
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { ADMISSION_CASES } from "../formats/kubernetes/admission-cases.js";
import { findProgram } from "../support/programs.js";
import { ignoring } from "./control-plane/api.js";
import { ControlPlane } from "./control-plane/control-plane.js";
import { PROGRAMS } from "./control-plane/programs.js";

describe.skipIf(!PROGRAMS.every((program) => findProgram(program)))("a real API server admits as many pods", () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await new ControlPlane().start();
  }, 120_000);
  afterAll(() => plane?.stop());

  test.each(ADMISSION_CASES)("%s", { timeout: 60_000 }, async (_, objects, spec, expected) => {
    await plane.reset();
    for (const object of objects) await plane.apply(object);
    // A quota counts only once its controller has given it a status.
    const haveStatus = () => plane.mirror.all("ResourceQuota").every(({ status }) => status?.used);
    await vi.waitUntil(haveStatus, { timeout: 30_000 });
    await plane.untilIdle();
    let admitted = 0;
    for (const name of ["a", "b", "c", "d", "e"]) {
      const pod = { apiVersion: "v1", kind: "Pod", metadata: { name }, spec };
      if (await plane.api.send("POST", plane.pathOf("Pod"), pod).catch(ignoring(403, 422))) admitted++;
    }
    expect(admitted).toBe(expected);
  });
});
