import { expect, test } from "vitest";
import { mainReason } from "../../cli/output/reason-words.js";

const noCards = { reason: "no-fitting-gpu", nodes: 16, missing: [{ name: "L4", nodes: 16 }] };
const full = { reason: "insufficient-resource", resource: "cpu", nodes: 5 };
const skewed = (nodes) => ({ reason: "fails-spread", nodes });

test.each([
  [[noCards, full], "no L4 GPU; elsewhere not enough cpu"],
  [[{ ...noCards, nodes: 28, inUse: 12 }], "no L4 GPU; elsewhere GPUs in use"],
  [[{ ...noCards, nodes: 17 }], "no L4 GPU; elsewhere no GPU fits"],
  [[{ reason: "no-fitting-gpu", nodes: 9, inUse: 2 }], "no GPU fits; elsewhere GPUs in use"],
  [[{ reason: "no-fitting-gpu", nodes: 9, inUse: 8 }, full], "GPUs in use"],
  [[{ reason: "missing-capability", nodes: 2, missing: [{ name: "av1", nodes: 2 }] }], "no capability av1"],
  [[noCards, full, skewed(2)], "no L4 GPU; elsewhere would skew the spread"],
  [[full, skewed(2)], "not enough cpu; elsewhere would skew the spread"],
  [[full, skewed(9)], "would skew the spread"],
  [
    [
      { reason: "selector-mismatch", nodes: 6 },
      { reason: "untolerated-taint", nodes: 4 },
    ],
    "labels do not match; elsewhere taint not tolerated",
  ],
])("the main reason adds what stops the nodes that come nearest (%#)", (reasons, words) => {
  expect(mainReason(reasons)).toBe(words);
});
