// Manifests as people type them. The expected values are those that kubectl 1.34 sends.
import { expect, test } from "vitest";
import { readWorkloads } from "../../../sdk/formats/index.js";
import { Input } from "../../../sdk/formats/read.js";
import { refusal, withWarnings } from "../support.js";
import { controller, listOf, pod } from "./objects.js";

const manifest = (...lines) =>
  ["apiVersion: v1", "kind: Pod", "metadata: { name: p }", "spec:", "  containers:", "  - name: c", ...lines, ""].join(
    "\n",
  );
const ONE_CORE = "    resources: { requests: { cpu: 1 } }";

test.each([
  ["a loose flow map", ["    resources: {", "requests: { cpu: 2 }", "}"], { resources: { cpu: 2 } }],
  ["a loose list and a loose string", ["    args: [", '"a', 'b",', "]", ONE_CORE], { resources: { cpu: 1 } }],
  ["yes", ["    ports: [{ containerPort: 80 }]", "  hostNetwork: yes"], { ports: [{ port: 80 }] }],
  ["an octal number", ["  priority: 010"], { priority: 8 }],
  [
    "grouped digits",
    ["    resources: { requests: { cpu: 1_0 } }", "  priority: 1_000"],
    { resources: { cpu: 10 }, priority: 1000 },
  ],
])("%s is read", (_, lines, expected) => {
  expect(readWorkloads(manifest(...lines))).toMatchObject([expected]);
  expect(readWorkloads(manifest(...lines).replaceAll("\n", "\r\n"))).toMatchObject([expected]);
});

test("an unquoted version in a selector keeps its spelling", () => {
  expect(readWorkloads(manifest("  nodeSelector: { v: 1.10, w: 1.1 }"))[0].require).toEqual({ v: "1.10", w: "1.1" });
});

test("an error below loose lines names its own line", () => {
  const text = manifest("    args: [", "a,", "b", "]", "  priority: high");
  expect(refusal(() => readWorkloads(text)).line).toBe(11);
});

test("the last of a repeated key is read, with a warning", () => {
  const text = manifest(ONE_CORE, "    resources: { requests: { cpu: 2 } }");
  const { result, warnings } = withWarnings((onWarning) => readWorkloads(text, { onWarning }));
  expect([result[0].resources, warnings]).toEqual([{ cpu: 2 }, [expect.stringMatching(/line 8.*duplicate key/)]]);
});

test("flow-style documents are no table", () => {
  const text =
    "# pods\n---\n{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {a: b, c: d}}, spec: {containers: [{name: c}]}}\n";
  expect(readWorkloads(text)).toMatchObject([{ id: "default/Pod/p" }]);
});

test("objects of one generateName are told apart, also across files", () => {
  const job = { ...controller("Job", "x"), metadata: { generateName: "etl-" } };
  const inputs = [[job, job], [job]].map((items) => new Input(listOf(items)));
  Input.acquaint(inputs);
  const ids = inputs.flatMap((input) => input.workloads().map(({ id }) => id));
  expect(ids).toEqual(["default/Job/etl-", "default/Job/etl-#2", "default/Job/etl-#3"]);
});

test("the namespace option is for objects that name none", () => {
  const text = listOf([pod("a"), pod("b", {}, { namespace: "lab" })]);
  expect(readWorkloads(text, { namespace: "prod" }).map(({ id }) => id)).toEqual(["prod/Pod/a", "lab/Pod/b"]);
});
