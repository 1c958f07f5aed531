import fc from "fast-check";
import { expect, test } from "vitest";
import { define } from "../../../sdk/model/define.js";
import { classifyUpdate, diffWorkload } from "../../../sdk/planner/declare/diff.js";
import { checkProperty } from "../../support/generators.js";

const web = (fields = {}) => define({ id: "web", resources: { cpu: 1 }, ...fields });
const NOTHING = { keep: [], updateInPlace: [], replace: [], stop: [], lost: [], blocked: [], add: [] };
const pinned = () => "pinned";

test.each([
  ["keys in another order", { labels: { b: "2", a: "1" } }, "none"],
  ["another label", { labels: { a: "1", b: "3" } }, "in-place"],
  ["the same amount in another spelling", { labels: { a: "1", b: "2" }, resources: { cpu: "1000m" } }, "in-place"],
  ["another amount", { labels: { a: "1", b: "2" }, resources: { cpu: 2 } }, "destructive"],
])("a declaration with %s is classified", (_, fields, kind) => {
  expect(classifyUpdate(web({ labels: { a: "1", b: "2" } }), web(fields))).toBe(kind);
});

test.each([
  ["fills the gaps first", { update: "none", replicas: [0, 2] }, 4, { keep: [0, 2], add: [1, 3] }],
  ["stops the highest numbers", { update: "in-place", replicas: [0, 1, 2] }, 2, { updateInPlace: [0, 1], stop: [2] }],
  ["replaces all after a change of needs", { update: "destructive", replicas: [0, 1] }, 2, { replace: [0, 1] }],
  [
    "reschedules a lost replica",
    { update: "none", replicas: [0, 1], lost: [0] },
    2,
    { keep: [1], lost: [0], add: [0] },
  ],
  [
    "scales away the lost, then the misplaced",
    { update: "in-place", replicas: [0, 1, 2, 3], lost: [0], findMisplaced: () => [1, 2] },
    2,
    { lost: [0], stop: [2], replace: [1], updateInPlace: [3] },
  ],
  [
    "keeps ordinals free of gaps",
    { update: "none", replicas: [0, 2], isOrdinal: true },
    2,
    { keep: [0], stop: [2], add: [1] },
  ],
  [
    "asks the gate before replacing, but not before scaling down",
    { update: "destructive", replicas: [0, 1], blockerOf: pinned },
    1,
    { stop: [1], blocked: [{ replica: 0, disruption: "replace", reason: "pinned" }] },
  ],
  [
    "asks the gate before rescheduling",
    { update: "none", replicas: [0], lost: [0], blockerOf: pinned },
    1,
    { blocked: [{ replica: 0, disruption: "reschedule", reason: "pinned" }] },
  ],
  [
    "takes a per-node workload off the nodes that it no longer suits",
    { update: "in-place", replicas: [0, 1, 2], duplicates: [2], findMisplaced: () => [0] },
    "all",
    { stop: [2, 0], updateInPlace: [1] },
  ],
])("the diff %s", (_, observed, replicas, expected) => {
  expect(diffWorkload(observed, web({ replicas }))).toEqual({ ...NOTHING, ...expected });
});

test("the diff settles each running replica once, and ends at the declared count", () => {
  const numbers = fc.subarray([0, 1, 2, 3, 4, 5]);
  const update = fc.constantFrom("none", "in-place", "destructive");
  const scene = fc.record({ replicas: numbers, lost: numbers, misplaced: numbers, gated: numbers, update });
  checkProperty(
    500,
    scene,
    fc.nat(7),
    fc.boolean(),
    ({ replicas, lost, misplaced, gated, update }, count, isOrdinal) => {
      const observed = {
        update,
        replicas,
        isOrdinal,
        lost: lost.filter((each) => replicas.includes(each)),
        findMisplaced: (stopped) => misplaced.filter((each) => replicas.includes(each) && !stopped.includes(each)),
        blockerOf: (replica) => (gated.includes(replica) ? "pinned" : undefined),
      };
      const diff = diffWorkload(observed, web({ replicas: count }));
      const staying = [
        ...diff.keep,
        ...diff.updateInPlace,
        ...diff.replace,
        ...diff.blocked.map(({ replica }) => replica),
      ];
      expect([...staying, ...diff.stop, ...diff.lost].sort()).toEqual(replicas);
      expect(new Set([...staying, ...diff.add]).size).toBe(count);
      expect(staying.length + diff.add.length).toBe(count);
      expect(diff.replace.filter((replica) => gated.includes(replica))).toEqual([]);
    },
  );
});
