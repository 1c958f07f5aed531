import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { planFor, pluck, reasonsOf } from "../support/builders.js";

const sized = { resources: { memory: "16Gi", sessions: 4 } };
const sessions = { resources: { sessions: 1 } };

/** The cards that each request gets in turn on one node, or null. */
function dealt(gpus, requests, policy?) {
  const workloads = requests.map((gpu, index) => ({ id: `w${index}`, gpu }));
  const { placements } = planFor({ nodes: [{ id: "n", gpus }] }, workloads, { policy });
  return workloads.map(({ id }) => placements.find(({ workload }) => workload === id)?.gpus ?? null);
}

test.each([
  ["an entry is one card, and a request one whole card", [{}], [{}, {}], [[0], null]],
  ["three thirds fit one card", [{}], Array(4).fill({ share: 1 / 3 }), [[0], [0], [0], null]],
  [
    "shares are not summed across cards",
    [{ count: 2 }],
    [{ share: 0.6 }, { share: 0.6 }, { share: 0.8 }],
    [[0], [1], null],
  ],
  ["nobody joins a card that is held whole", [sized], [{}, sessions, { share: 0 }], [[0], null, null]],
  ["a card in use with share 0 cannot be taken whole", [sized], [sessions, {}], [[0], null]],
  [
    "a card whose shares are all taken still has sessions",
    [sized],
    [{ share: 0.5 }, { share: 0.5 }, sessions],
    [[0], [0], [0]],
  ],
  [
    "a share takes that much of the memory",
    [sized],
    [{ share: 0.5 }, { resources: { memory: "9Gi" } }, { resources: { memory: "8Gi" } }],
    [[0], null, [0]],
  ],
  [
    "unless the request names the memory",
    [sized],
    [{ share: 0.5, resources: { memory: "1Gi" } }, { resources: { memory: "15Gi" } }],
    [[0], [0]],
  ],
  [
    "every resource must be on the same card",
    [{ resources: { memory: "8Gi" } }, sessions],
    [{ resources: { memory: "1Gi", sessions: 1 } }],
    [null],
  ],
  [
    "several cards are distinct",
    [{ count: 2 }],
    [
      { count: 3, share: 0.1 },
      { count: 2, share: 0.1 },
    ],
    [null, [0, 1]],
  ],
  [
    "models pick among a node's cards",
    [{ model: "T4" }, { model: "A10" }, {}],
    [{ models: ["A10", "L4"] }, { models: ["L4"] }],
    [[1], null],
  ],
])("%s", (_, gpus, requests, expected) => {
  expect(dealt(gpus, requests)).toEqual(expected);
});

test.each(["binpack", "spread"])("%s takes the card with the least free share that fits, then the lowest", (policy) => {
  const requests = [0.5, 0.7, 0.2, 0.2].map((share) => ({ share }));
  expect(dealt([{ count: 3 }], requests, policy)).toEqual([[0], [1], [1], [0]]);
});

test("a gang gets other cards than the tightest where those would leave it incomplete", () => {
  const gang = { id: "w", replicas: 3, gang: true, gpu: { count: 2, share: 0.5 } };
  const { placements } = planFor({ nodes: [{ id: "n", gpus: [{ count: 3 }] }] }, gang);
  expect(pluck(placements, "gpus").sort()).toEqual([
    [0, 1],
    [0, 2],
    [1, 2],
  ]);
});

test("so does a gang whose replicas have several tasks on one node", () => {
  const tasks = [1, 2].map((sessions) => ({ name: `t${sessions}`, gpu: { resources: { sessions } } }));
  const fleet = {
    nodes: [{ id: "n", gpus: [{ count: 2, resources: { sessions: 4 } }, { resources: { sessions: 1 } }] }],
  };
  expect(planFor(fleet, { id: "w", replicas: 3, gang: true, tasks }).summary.placed).toBe(3);
  const tooMany = planFor(fleet, { id: "w", replicas: 4, gang: true, tasks });
  expect(reasonsOf(tooMany)).toEqual(["no-fitting-gpu: 1", "gang-incomplete: 0"]);
});

describe("a change to the cards of a node", () => {
  const [t4, a10] = ["T4", "A10"].map((model) => ({ model, resources: { memory: "16Gi" } }));

  /** Runs `w` on card 1 of a T4 and an A10, and then gives the node other cards. */
  function changed(...lists) {
    const warnings = [];
    const running = [{ id: "w", gpu: { share: 0.5 }, at: [{ node: "n", gpus: [1] }] }];
    const onWarning = ({ code, message }) => code === "cards-changed" && warnings.push(message);
    const fleet = createFleet({ nodes: [{ id: "n", gpus: [t4, a10] }], running }, { onWarning });
    for (const gpus of lists) fleet.updateNode("n", { gpus });
    expect(createFleet(fleet.toJSON()).toJSON()).toEqual(fleet.toJSON());
    return { cards: fleet.running("w").at[0].gpus, warnings };
  }

  test.each([
    ["removes its card", [t4], [0], 'had card 1 ("A10"), and now has card 0 ("T4")'],
    ["removes all cards", [], undefined, 'had card 1 ("A10"), and now has no card'],
    ["puts another model in its place", [a10, t4], [1], 'had card 1 ("A10"), and now has card 1 ("T4")'],
    ["resizes its card", [t4, { model: "A10" }], [1], 'runs on card 1 ("A10"), whose resources changed'],
  ])("names the task where it %s", (_, gpus, cards, change) => {
    expect(changed(gpus)).toEqual({ cards, warnings: [`on the node "n", replica 0 of "w" ${change}`] });
  });

  test("names a task that gets a card back", () => {
    expect(changed([], [t4]).warnings[1]).toMatch(/had no card, and now has card 0/);
  });

  test("says nothing of a task whose own card is as it was", () => {
    expect(changed([a10, { ...a10, resources: { memory: "16384Mi" } }, t4])).toEqual({ cards: [1], warnings: [] });
  });
});
