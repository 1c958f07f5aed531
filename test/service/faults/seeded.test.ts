import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { FAULTS } from "../../../bench/support/service/seeded-faults.js";
import { hasPostgres } from "../support/postgres.js";

// The benchmark is a program of its own, so it can move into a network namespace where the machine allows that.
test.skipIf(!hasPostgres)(
  "one seeded fault of each kind loses no job, and runs none twice",
  async () => {
    const count = Object.keys(FAULTS).length;
    const env = { ...process.env, SERVICE_PARTS: "faults", SERVICE_FAULTS: String(count), SERVICE_LANES: "2" };
    const { stdout } = await promisify(execFile)(process.execPath, ["scripts/bench.js", "service"], { env });
    expect(stdout).toContain(`${count} faults, of which`);
    expect(stdout).toMatch(/lost: 0 .*\n.*run twice: 0 /);
  },
  600_000,
);
