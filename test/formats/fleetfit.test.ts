import { expect, test } from "vitest";
import { readFleet, readWorkloads } from "../../sdk/formats/index.js";
import { inspect } from "../../sdk/formats/inspect.js";
import { FleetfitError } from "../../sdk/model/errors.js";
import { refusal, withWarnings } from "./support.js";

test("one file holds a fleet and workloads", () => {
  const text = "$schema: x\nnodes: [{ id: n }]\nworkloads: [{ id: w }]\n";
  expect([readFleet(text), readWorkloads(text)]).toEqual([{ nodes: [{ id: "n" }] }, [{ id: "w" }]]);
});

test("a file of the other kind is refused", () => {
  expect(refusal(() => readFleet("workloads: []")).message).toContain("there is no fleet here");
  expect(refusal(() => readWorkloads("nodes: []")).message).toContain("there are no workloads here");
});

test("numbers typed where text belongs keep their spelling", () => {
  const text = `
- &first { id: 007, labels: { version: 1.10, rack: 3 }, command: [sleep, 1.0, true], resources: { name: 1.50 } }
- { <<: *first, id: 7, require: { cuda: [12.0], cores: { gt: 1.0 } } }`;
  const shared = { labels: { version: "1.10", rack: 3 }, command: ["sleep", "1.0", "true"], resources: { name: 1.5 } };
  expect(readWorkloads(text)).toEqual([
    { id: "007", ...shared },
    { id: "7", ...shared, require: { cuda: ["12.0"], cores: { gt: 1 } } },
  ]);
});

test("__proto__ is a label like any other", () => {
  const [{ labels }] = readWorkloads("- { id: a, labels: { __proto__: 01 } }");
  expect(Object.entries(labels)).toEqual([["__proto__", "01"]]);
});

const FAULTY = `nodes:
  - id: a
    resources: { cpu: -1 }
    lables: {}
  - id: b
  - id: b
pools:
  - { name: p, tiers: [] }
workloads:
  - id: w
    replicas: 1
    replicas: some
`;

test("inspect finds every problem, each with its line", () => {
  const { errors, format, fleet } = inspect(FAULTY);
  expect(errors.map(({ line, code }) => `${line} ${code}`)).toEqual([
    "3 invalid-value",
    "4 unknown-key",
    "6 duplicate-id",
    "8 contradiction",
    "12 syntax",
    "12 invalid-value",
  ]);
  expect([format, fleet.nodes]).toEqual(["fleetfit", [{ id: "b" }]]);
});

test("an error of the solver is traced to its document and line", () => {
  const { locate } = inspect("nodes: [{ id: a }]\n---\nnodes:\n  - id: b\n    pool: p\n", { name: "f" });
  const error = new FleetfitError("unknown-pool", "no such pool", { segments: ["nodes", 1, "pool"] });
  expect(locate(error).message).toBe("f, document 2, line 5: nodes[0].pool: no such pool");
});

test("options are checked", () => {
  expect(refusal(() => readFleet("nodes: []", { format: "fleetfti" })).message).toContain('did you mean "fleetfit"');
  expect(refusal(() => readFleet(new Uint8Array(1))).message).toContain("is not text");
});

test.each([
  ["512", ["line 1: workloads[0].resources.memory: 512 is read as 512 bytes; did you mean 512Mi or 512Gi?"]],
  ["512m", [expect.stringContaining("is read as 1 byte;")]],
  ["512Ki", []],
  ["536870912", []],
])("memory: %s gets a warning only if it is hardly meant", (memory, expected) => {
  const text = `workloads: [{ id: a, resources: { memory: ${memory} } }, { id: b, resources: { memory: ${memory} } }]`;
  expect(withWarnings((onWarning) => readWorkloads(text, { onWarning })).warnings).toEqual(expected);
});

test("a whole number in quotes is a number, except where text is meant", () => {
  const text =
    'nodes: [{ id: "7", count: "2", labels: { count: "2" } }]\nworkloads: [{ id: w, replicas: "3", priority: "-1" }]';
  expect(readFleet(text).nodes).toEqual([{ id: "7", count: 2, labels: { count: "2" } }]);
  expect(readWorkloads(text)).toEqual([{ id: "w", replicas: 3, priority: -1 }]);
});
