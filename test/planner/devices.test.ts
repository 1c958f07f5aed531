import { describe, expect, test } from "vitest";
import { createFleet } from "../../sdk/index.js";
import { errorOf, planFor, pluck } from "../support/builders.js";
import { reload, Trial } from "../support/trial.js";

const holding = (...cards) => cards.map((card) => ({ id: `old${card}`, gpu: {}, at: [{ node: "box", gpus: [card] }] }));
const box = (fields, running = []) => ({ nodes: [{ id: "box", ...fields }], running });
const cardsFor = (document, gpu) => planFor(document, { id: "w", gpu }).placements[0]?.gpus;
const copies = (document, gpu) => Trial.of(document).ask((fleet) => fleet.capacity({ id: "w", gpu }).copies);
const fixesFor = (document, gpu) => pluck(createFleet(document).explain({ id: "w", gpu }).fixes, "change");

const PAIRS = { gpus: ["a", "b"].map((nvlink) => ({ count: 2, labels: { nvlink } })) };

describe("cards", () => {
  test("a cordoned card keeps its number and its tasks, and takes no more", () => {
    const document = box({ gpus: [{}, { state: "cordoned" }, { count: 2 }] });
    expect(cardsFor(document, { count: 3 })).toEqual([0, 2, 3]);
    expect(copies(document, { share: 0.5 })).toBe(6);
    expect(fixesFor(document, { count: 4 })).toEqual(["ask for 1 fewer card", "uncordon card 1 of box"]);
    const warnings = [];
    const full = createFleet(
      { ...document, running: [{ id: "old", gpu: { count: 4 }, at: [{ node: "box" }] }] },
      { onWarning: (each) => warnings.push(each) },
    );
    expect([full.running("old").at[0].gpus, warnings]).toEqual([[0, 1, 2, 3], []]);
  });

  test("two free halves of different pairs are not together", () => {
    const pair = { count: 2, together: "nvlink" };
    expect(cardsFor(box(PAIRS, holding(0)), pair)).toEqual([2, 3]);
    const split = box(PAIRS, holding(0, 3));
    expect([cardsFor(split, pair), cardsFor(split, { count: 2 })]).toEqual([undefined, [1, 2]]);
    expect(fixesFor(split, pair)).toContain("let its cards differ in nvlink (drop gpu.together)");
  });

  test.each([{ count: 1 }, { share: 0.5 }])("%o leaves a pair whole", (gpu) => {
    expect(cardsFor(box(PAIRS, holding(2)), gpu)).toEqual([3]);
  });

  test("the best-linked cards are chosen, and of equal ones those that leave the best link", () => {
    const gpuLinks = [
      [0, 1, "NV2"],
      [1, 2, "NV2"],
      [2, 3, "PIX"],
      [0, 3, "NV1"],
    ].map(([a, b, link]) => ({ cards: [a, b], link }));
    const node = { gpus: [{ count: 4 }], gpuLinks };
    expect(cardsFor(box(node), { count: 2 })).toEqual([1, 2]);
    expect(cardsFor(box(node, holding(1)), { count: 2 })).toEqual([0, 3]);
  });

  test("on a node too large to try every set, a linked island is still found", () => {
    const island = [3, 11, 19, 27, 35, 43, 51, 60];
    const gpuLinks = island.flatMap((a) => island.filter((b) => a < b).map((b) => ({ cards: [a, b], link: "NV4" })));
    const fleet = createFleet(box({ gpus: [{ count: 64 }], gpuLinks }));
    expect(fleet.plan({ id: "w", gpu: { count: 8 } }).placements[0].gpus).toEqual(island);
  });

  test.each([
    ["l4", "NVIDIA-L4", 1],
    ["L4", "NVIDIA-L40S", 0],
    ["A100 SXM4", "NVIDIA-A100-SXM4-80GB", 1],
    ["A100 80GB", "NVIDIA-A100-SXM4-80GB", 0],
    ["A100", "A100-SXM4-40GB-MIG-1g.5gb", 0],
    ["MIG-1g.5gb", "A100-SXM4-40GB-MIG-1g.5gb", 1],
  ])("the name %s matches %s %i times", (name, model, count) => {
    expect(copies(box({ gpus: [{ model }] }), { models: [name] })).toBe(count);
  });

  test("a selector sees the labels and sizes of cards that join later", () => {
    const fleet = createFleet(box({ gpus: [{ id: "GPU-a", resources: { memory: "16Gi" } }] }));
    const nodeFor = (require) => fleet.plan({ id: "w", gpu: { require } }).placements[0]?.node;
    const selectors = [{ id: "GPU-b" }, { "resources.memory": { gt: "16Gi" } }];
    expect(selectors.map(nodeFor)).toEqual([undefined, undefined]);
    expect(fixesFor(fleet.toJSON(), { require: selectors[0] })).toEqual(["drop gpu.require"]);
    fleet.addNodes({ id: "new", gpus: [{ id: "GPU-b", resources: { memory: "24Gi" } }] });
    expect(selectors.map(nodeFor)).toEqual(["new", "new"]);
  });

  test("maxTasks limits a card's tasks, and a shared card gives each whole request one slice", () => {
    const card = { maxTasks: 4, resources: { memory: "16Gi" } };
    const requests = [{}, { share: 0.1 }, { resources: { memory: "14Gi" } }];
    expect(requests.map((gpu) => copies(box({ gpus: [card] }), gpu))).toEqual([1, 4, 1]);
    expect(requests.map((gpu) => copies(box({ gpus: [{ ...card, shared: true }] }), gpu))).toEqual([4, 4, 1]);
  });

  test("a task follows its card's id, and every change under a task is named", () => {
    const messages = [];
    const gpus = ["GPU-a", "GPU-b", "GPU-c"].map((id) => ({ id }));
    const fleet = createFleet(box({ gpus }, holding(0, 1)), { onWarning: ({ message }) => messages.push(message) });
    fleet.updateNode("box", { gpus: gpus.map((card) => ({ ...card, state: "cordoned" })) });
    expect(messages).toEqual([]);
    fleet.updateNode("box", { gpus: gpus.slice(1) });
    expect(messages).toEqual([
      'on the node "box", replica 0 of "old0" had card 0 ("GPU-a"), and now has card 1 ("GPU-c")',
      'on the node "box", replica 0 of "old1" had card 1 ("GPU-b"), and now has card 0 ("GPU-b")',
    ]);
  });
});

const A100 = { model: "A100-SXM4-80GB", mig: "dynamic" };
const instance = (id, profile, start, more = {}) => ({
  id,
  gpu: { profile },
  at: [{ node: "box", gpus: [0], mig: { start } }],
  ...more,
});

describe("MIG", () => {
  const four = { id: "w", gpu: { profile: "4g.40gb" } };

  test("an instance needs an allowed start, and a fix names what is in the way", () => {
    const blocked = box({ gpus: [A100] }, [instance("old", "1g.10gb", 1)]);
    expect(planFor(blocked, four).placements).toEqual([]);
    expect(fixesFor(blocked, four.gpu)).toEqual([
      "move or stop replica 0 of old (1g.10gb at start 1), which is in the way of start 0 on card 0 of box",
      "ask for the profile 3g.40gb",
    ]);
    expect(planFor(box({ gpus: [A100] }, [instance("old", "1g.10gb", 6)]), four).placements[0].mig).toEqual({
      profile: "4g.40gb",
      start: 0,
    });
  });

  test("preemption evicts only what is in the way", () => {
    const document = box({ gpus: [A100] }, [instance("low", "1g.10gb", 1), instance("aside", "3g.40gb", 4)]);
    expect(pluck(planFor(document, { ...four, priority: 1 }, { preempt: true }).evictions, "workload")).toEqual([
      "low",
    ]);
  });

  test("the start that leaves the most open is taken, and the card has one set of media engines", () => {
    const trial = Trial.of(box({ gpus: [A100] }));
    expect(trial.place([{ id: "three", gpu: { profile: "3g.40gb" } }]).placements[0].mig.start).toBe(4);
    const saved = trial.fleets[0].toJSON();
    expect(["1g.10gb", "1g.10gb+me"].map((profile) => copies(saved, { profile }))).toEqual([4, 1]);
  });

  test.each([
    [{ model: "NVIDIA A30" }, "2g.12gb", 2],
    [{ model: "A100-PCIE-40GB" }, "1g.10gb", 4],
    [{ model: "A100", resources: { memory: "80Gi" } }, "1g.10gb", 7],
    [{ model: "NVIDIA H100 80GB HBM3" }, "2g.20gb", 3],
    [{ model: "NVIDIA H100 NVL" }, "3g.47gb", 2],
    [{ model: "H200" }, "1g.35gb", 4],
    [{ model: "NVIDIA-B200" }, "1g.23gb", 7],
    [{ migProfiles: [{ name: "1g.24gb", size: 3, starts: [0, 3, 6, 9] }] }, "1g.24gb", 4],
  ])("%o holds %s %i times", (card, profile, count) => {
    expect(copies(box({ gpus: [{ ...card, mig: "dynamic" }] }), { profile })).toBe(count);
  });

  test.each(["A100-SXM4-80GB", undefined])("fixed instances serve only their own profiles: %s", (model) => {
    const document = box({ gpus: [{ model, mig: ["3g.40gb", "2g.20gb", "1g.10gb", "1g.10gb"] }] });
    const requests = [{ profile: "1g.10gb" }, { profile: "4g.40gb" }, {}, { share: 0, resources: { memory: 1 } }];
    expect(requests.map((gpu) => copies(document, gpu))).toEqual([2, 0, 0, 0]);
  });

  test("running instances without starts are given ones that fit together", () => {
    const running = ["3g.40gb", "1g.10gb", "2g.20gb", "1g.10gb"].map((profile, index) => ({
      id: `w${index}`,
      gpu: { profile },
      at: [{ node: "box", gpus: [0] }],
    }));
    const warnings = [];
    const [card] = createFleet(box({ gpus: [A100] }, running), { onWarning: (each) => warnings.push(each) }).nodes()[0]
      .gpus;
    expect(warnings).toMatchObject([{ code: "guessed-mig-start", unchecked: true, objects: pluck(running, "id") }]);
    expect([card.mig.length, card.share]).toEqual([4, 0]);
  });

  test("apply refuses an instance at a start that is taken, and a start is part of the basis", () => {
    const [at1, at6] = [1, 6].map((start) => createFleet(box({ gpus: [A100] }, [instance("old", "1g.10gb", start)])));
    expect(errorOf(() => at1.apply(at6.plan(four), four)).code).toBe("stale-plan");
    const small = { id: "w", gpu: { profile: "1g.10gb" } };
    const plan = at1.plan(small);
    plan.placements[0].mig.start = 1;
    expect(errorOf(() => at1.apply(plan, small)).message).toContain("card 0 has no room for 1g.10gb at 1");
  });

  test("a card that loses MIG keeps its task, says so, and takes nothing whole", () => {
    const codes = [];
    const fleet = createFleet(box({ gpus: [A100] }, [instance("old", "1g.10gb", 6)]), {
      onWarning: ({ code }) => codes.push(code),
    });
    fleet.updateNode("box", { gpus: [{ model: A100.model }] });
    expect(codes).toEqual(["cards-changed", "over-committed"]);
    expect(reload(fleet).capacity({ id: "w", gpu: {} }).copies).toBe(0);
  });
});

const withCard = (card, running?) => box({ gpus: [card] }, running);

test.each([
  [withCard({ ...A100, mig: ["1g.11gb"] }), "nodes[0].gpus[0].mig[0]", 'did you mean "1g.10gb"?'],
  [withCard({ ...A100, mig: ["3g.40gb", "3g.40gb", "1g.10gb"] }), "nodes[0].gpus[0].mig[2]", "overlaps"],
  [withCard({ ...A100, mig: [{ profile: "4g.40gb", start: 4 }] }), "nodes[0].gpus[0].mig[0]", "cannot start at 4"],
  [withCard({ model: "T4", mig: "dynamic" }), "nodes[0].gpus[0].mig", "not known"],
  [withCard({ model: "A100", mig: "dynamic" }), "nodes[0].gpus[0].mig", "A100 40GB, A100 80GB"],
  [
    withCard(A100, [instance("a", "2g.20gb", 0), instance("b", "1g.10gb", 1)]),
    "running[1].at[0].mig",
    'overlaps 2g.20gb at start 0 of "a"',
  ],
  [withCard(A100, [instance("a", "2g.20gb", 1)]), "running[0].at[0].mig", "use 0, 2, 4"],
  [withCard({}, [instance("a", "2g.20gb", 0)]), "running[0].at[0].mig", "card 0 has no MIG"],
  [withCard({ id: "GPU-a", count: 2 }), "nodes[0].gpus[0].id", "one card"],
  [withCard({ shared: true }), "nodes[0].gpus[0].maxTasks", "missing"],
  [box({ gpus: [{ id: "GPU-a" }, { id: "GPU-a" }] }), "nodes[0].gpus[1].id", "duplicate"],
  [box({ ...PAIRS, gpuLinks: [{ cards: [0, 4], link: "NV1" }] }), "nodes[0].gpuLinks[0].cards", "there is no card 4"],
  [box({ ...PAIRS, gpuLinks: [{ cards: [0, 1], link: "NVLINK" }] }), "nodes[0].gpuLinks[0].link", "class of link"],
])("bad fleet %# is refused at its place", (document, path, words) => {
  const error = errorOf(() => createFleet(document));
  expect([error.path, error.message]).toEqual([path, expect.stringContaining(words)]);
});

test.each([
  [{ profile: "5g.50gb" }, "workloads[0].gpu.profile"],
  [{ profile: "1g.10gb", count: 2 }, "workloads[0].gpu.count"],
  [{ profile: "1g.10gb", share: 0.5 }, "workloads[0].gpu.share"],
])("the request %o is refused at its place", (gpu, path) => {
  expect(errorOf(() => createFleet(withCard(A100)).plan([{ id: "w", gpu }])).path).toBe(path);
});
