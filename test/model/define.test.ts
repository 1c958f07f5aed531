import fc from "fast-check";
import { expect, test } from "vitest";
import { define, defineAll } from "../../sdk/model/define.js";
import { anyWorkload, checkProperty } from "../support/generators.js";

const described = ({ spec, hash, fitKey, relations, parts, constraints }) => ({
  spec,
  hash,
  fitKey,
  parts,
  relations: { ...relations, volumes: relations?.volumes?.usual },
  constraints: constraints.key,
});

function outcome(make) {
  try {
    return make().map(described);
  } catch (error) {
    return error.message;
  }
}

function expectAsIfAlone(batch) {
  const alone = () => batch.map((workload, index) => define(workload, ["workloads", index]));
  expect(outcome(() => defineAll(batch))).toEqual(outcome(alone));
}

test("a workload that repeats some of the one before it is defined as it would be alone", () => {
  checkProperty(300, anyWorkload, anyWorkload, fc.nat(255), (first, other, choice) => {
    const mixed = Object.entries(first).map(([name, value], position) => [
      name,
      choice & (1 << (position % 8)) && name in other ? other[name] : structuredClone(value),
    ]);
    expectAsIfAlone([first, Object.fromEntries(mixed), first].map((each, index) => ({ ...each, id: `pod-${index}` })));
  });
});

test.each([
  ["an empty id", { id: "" }],
  ["a number for an id", { id: 2 }],
  ["a Map where there was an empty map", { labels: new Map([["app", "web"]]) }],
  ["a bad quantity", { resources: { cpu: "lots" } }],
  ["a field that is emptied", { replicas: null }],
  ["a contradiction with a field that stays", { replicas: 1 }],
  ["an unknown key", { replica: 2 }],
  ["other volumes", { volumes: [{ name: "b", access: "one-node", require: { zone: "b" } }] }],
])("so is one with %s", (_, change) => {
  const volumes = [{ name: "a", require: { zone: "a" } }];
  const first = { id: "a", labels: {}, replicas: 2, gang: { min: 2 }, resources: { cpu: 1 }, volumes };
  expectAsIfAlone([first, { ...first, id: "b", ...change }]);
});
