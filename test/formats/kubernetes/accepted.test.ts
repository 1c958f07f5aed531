// Rules of the API server's validation that a written file must keep.
import { loadAll } from "js-yaml";
import { expect, test } from "vitest";
import { writeFleet, writeWorkloads } from "../../../sdk/formats/index.js";
import { withWarnings } from "../support.js";

function written(write, contents) {
  const { result, warnings } = withWarnings((onWarning) => write(contents, { format: "kubernetes", onWarning }));
  return { last: loadAll(result).at(-1), warnings: warnings.join("\n") };
}

test("an owner has a uid", () => {
  const { last } = written(writeFleet, { nodes: [{ id: "a" }], running: [{ id: "db", at: [{ node: "a" }] }] });
  expect(last.metadata.ownerReferences).toMatchObject([{ name: "db", uid: "default/Deployment/db" }]);
});

test("a Job does not carry the uid of the one that it was read from", () => {
  const { last } = written(writeWorkloads, [
    { id: "default/Job/etl", labels: { "controller-uid": "3ca6", app: "etl" } },
  ]);
  expect(last.spec.template.metadata.labels).toEqual({ app: "etl", "fleetfit/workload": "etl" });
});

test("a node has one taint for each key and effect", () => {
  const { last, warnings } = written(writeFleet, {
    nodes: [{ id: "a", taints: [{ key: "x" }, { key: "x", value: "y" }] }],
  });
  expect(last.spec.taints).toEqual([{ key: "x", effect: "NoSchedule" }]);
  expect(warnings).toContain("two taints");
});

test("a pod has one hard and one soft spread for each topology", () => {
  const spread = [{ topology: "zone" }, { topology: "zone", maxSkew: 2 }, { topology: "zone", hard: false }];
  const { last, warnings } = written(writeWorkloads, [{ id: "web", spread }]);
  expect(last.spec.template.spec.topologySpreadConstraints).toHaveLength(2);
  expect(warnings).toContain("two spreads");
});

test("names that become labels or host names are short, and have no dot", () => {
  const long = "a".repeat(70);
  const nameOf = (id) => written(writeWorkloads, [{ id }]).last.metadata.name;
  const { last } = written(writeWorkloads, [{ id: "t", tasks: [{ name: long }] }]);
  const names = [
    nameOf(`default/Job/${long}`),
    nameOf("default/StatefulSet/db.v2"),
    last.spec.template.spec.containers[0].name,
  ];
  for (const name of names) expect(name).toMatch(/^[a-z0-9-]{1,63}$/);
});

test("huge pages are whole, and come with a request for cpu", () => {
  const { last } = written(writeWorkloads, [{ id: "dpdk", resources: { "hugepages-1Gi": "1536Mi" } }]);
  expect(last.spec.template.spec.containers[0].resources.requests).toEqual({ cpu: "0", "hugepages-1Gi": "2Gi" });
});

test("a bound that is no label value is left out", () => {
  const { last, warnings } = written(writeWorkloads, [{ id: "w", require: { temp: { gt: -1 } } }]);
  expect([last.spec.template.spec.affinity, warnings]).toEqual([undefined, expect.stringContaining("require")]);
});

test.each(["0X1F", "1e3_0", "1__0", "089"])("the text %s is quoted, since kubectl would read a number", (a) => {
  expect(writeWorkloads([{ id: "w", labels: { a } }], { format: "kubernetes" })).toContain(`a: '${a}'`);
});
