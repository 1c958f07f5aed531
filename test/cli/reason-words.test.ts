import { expect, test } from "vitest";
import { mainReason } from "../../cli/output/reason-words.js";

const noCards = { reason: "no-fitting-gpu", nodes: 16, missing: [{ name: "L4", nodes: 16 }] };
const full = { reason: "insufficient-resource", resource: "cpu", nodes: 5 };
const skewed = (nodes) => ({ reason: "fails-spread", nodes });

test.each([
  [[noCards, full], "no L4 GPU; elsewhere not enough cpu"],
  [[noCards, full, skewed(2)], "no L4 GPU; elsewhere would skew the spread"],
  [[full, skewed(2)], "not enough cpu; elsewhere would skew the spread"],
  [[full, skewed(9)], "would skew the spread"],
])("the main reason names the rule that refuses nodes with room (%#)", (reasons, words) => {
  expect(mainReason(reasons)).toBe(words);
});
