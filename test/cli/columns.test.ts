import { expect, test } from "vitest";
import { fleetfit } from "./support.js";

const rows = Array.from({ length: 50 }, (_, index) => `T4,2,16,64,box-${index}`);
const files = { "nodes.csv": ["gpu_model,gpu_total,cpu_num,Mem Size,Asset", ...rows].join("\n") };
const columns = (...mappings) => mappings.flatMap((mapping) => ["--column", mapping]);

test("validate suggests the flag first, and says a repeated error once", () => {
  const { status, stderr } = fleetfit(["validate", "nodes.csv", ...columns("asset=id")], { files });
  expect(status).toBe(2);
  expect(stderr).toMatch(
    /--column gpu_total=gpus\n.*--column cpu_num=cpu\n.*--column "mem size=memory_gib"\nerror: .*\(and 49 more like it\)\n$/,
  );
});

test("--column says which column is which, with its unit", () => {
  const flags = columns("asset=id", "gpu_total=gpus", "cpu_num=cpu", "mem size=memory_gib");
  const printed = fleetfit(["convert", "nodes.csv", "--json", ...flags], { files });
  expect(printed.stderr).toBe("");
  expect(printed.json().nodes[0]).toEqual({
    id: "box-0",
    resources: { cpu: 16, memory: "64Gi" },
    gpus: [{ model: "T4", count: 2 }],
  });
  expect(
    fleetfit(["place", "-f", "nodes.csv", "-w", "-", ...flags], { files, input: "{ id: w, resources: { cpu: 16 } }" })
      .status,
  ).toBe(0);
});

test.each(["cpu_num", "cpu=cpu_num"])("refuses --column %s", (mapping) => {
  const { status, stderr } = fleetfit(["validate", "nodes.csv", ...columns(mapping)], { files });
  expect([status, stderr]).toEqual([2, expect.stringContaining("--column")]);
});
