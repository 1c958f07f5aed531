import { expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { takers } from "../support/builders.js";

const nodes = [
  { id: "plain", taints: [{ key: "team", value: "video" }] },
  { id: "evicting", taints: [{ key: "team", value: "audio", effect: "NoExecute" }] },
  { id: "twice", taints: [{ key: "team", value: "video" }, { key: "old" }] },
  { id: "soft", taints: [{ key: "team", effect: "PreferNoSchedule" }] },
];

test.each([
  [[], ["soft"]],
  [[{ key: "team", value: "video" }], ["plain", "soft"]],
  [
    [{ key: "team", value: "video" }, { key: "old" }],
    ["plain", "twice", "soft"],
  ],
  [[{ key: "team", operator: "Exists" }], ["plain", "evicting", "soft"]],
  [[{ key: "team", operator: "Exists", effect: "NoExecute" }], ["evicting", "soft"]],
  [[{ operator: "Exists" }], ["plain", "evicting", "twice", "soft"]],
])("tolerating %j opens %j", (tolerations, expected) => {
  expect(takers({ nodes }, { id: "w", tolerations })).toEqual(expected);
});

test("a soft taint that has gone leaves no term in an explanation", () => {
  const fleet = createFleet({ nodes: [...nodes, { id: "free" }] });
  const terms = () => Object.keys(fleet.explain({ id: "w" }).attempts[0].scored[0].terms);
  expect(terms()).toContain("preference");
  fleet.removeNode("soft");
  expect(terms()).not.toContain("preference");
});
