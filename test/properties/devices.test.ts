// Random fleets whose cards have labels, links, cordons, task limits and MIG, checked by the oracle.
import fc from "fast-check";
import { expect, test } from "vitest";
import { POLICY_NAMES } from "../../sdk/model/types.js";
import { canPlace } from "../support/brute-force.js";
import { call, perform } from "../support/calls.js";
import { checkPlan } from "../support/check-plan.js";
import {
  batchOf,
  checkProperty,
  fields,
  listOf,
  numbered,
  oneOf,
  rarely,
  upTo,
  WORKLOAD_IDS,
} from "../support/generators.js";
import { reload, Trial } from "../support/trial.js";

const A100 = "A100-SXM4-80GB";
const traits = {
  count: rarely(2, upTo(2, 1)),
  labels: rarely(2, fields({ nvlink: oneOf("a", "b"), gen: rarely(2, upTo(3)) })),
  state: rarely(6, oneOf("cordoned", "ready")),
  resources: rarely(2, oneOf({ memory: "24Gi" })),
};
const ordinary = fc
  .tuple(
    fields({ ...traits, model: oneOf("NVIDIA-L4", "NVIDIA L40S", A100) }),
    oneOf({}, {}, {}, { maxTasks: 2 }, { maxTasks: 3, shared: true }),
  )
  .map(([card, sharing]) => ({ ...card, ...sharing }));
const FIXED = [
  { profile: "3g.40gb", start: 4 },
  { profile: "1g.10gb", start: 1 },
  { profile: "1g.10gb", start: 2 },
];
const migCard = fc.oneof(
  fields({ ...traits, model: oneOf(A100, A100, "A30"), mig: oneOf("dynamic") }),
  fields({ ...traits, model: oneOf(A100), mig: oneOf(FIXED) }),
);
const link = fields({
  cards: fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 2, maxLength: 2 }),
  link: oneOf("NV1", "NV2", "PIX", "NODE"),
});
const links = fc.uniqueArray(link, { selector: ({ cards }) => cards.toSorted().join(), maxLength: 6 });

const node = fc
  .tuple(listOf(fc.oneof(ordinary, ordinary, migCard), 4), rarely(2, links))
  .map(([groups, gpuLinks = []]) => {
    const gpus = groups.map((group, index) => (group.count ? group : { ...group, id: `GPU-${index}` }));
    const cards = gpus.reduce((sum, { count = 1 }) => sum + count, 0);
    return { resources: { cpu: 8 }, gpus, gpuLinks: gpuLinks.filter((each) => Math.max(...each.cards) < cards) };
  });
const documentOf = (maxNodes) => fields({ nodes: listOf(node, maxNodes).map(numbered("id", "n")) });

const choosy = {
  models: rarely(6, oneOf(["l4"], ["A100", "L40S"])),
  together: rarely(4, oneOf("nvlink", "model")),
  require: rarely(
    4,
    oneOf({ nvlink: "a" }, { id: { not: ["GPU-0"] } }, { gen: { gt: 1 } }, { gen: { exists: false } }, [
      { id: "GPU-1" },
      { nvlink: "b", gen: [0, 1] },
    ]),
  ),
};
const gpu = fc.oneof(
  fields({ ...choosy, count: upTo(3, 1) }),
  fields({
    ...choosy,
    count: rarely(3, oneOf(2)),
    share: oneOf(0.25, 0.5, 0.7),
    resources: rarely(4, oneOf({ memory: "10Gi" })),
  }),
  fields({
    require: choosy.require,
    profile: oneOf("1g.10gb", "1g.10gb", "1g.10gb+me", "2g.20gb", "3g.40gb", "4g.40gb", "2g.12gb"),
  }),
);
const common = { id: oneOf(...WORKLOAD_IDS), replicas: upTo(3, 1), priority: rarely(2, upTo(2)) };
const single = fields({ ...common, resources: rarely(2, oneOf({ cpu: 1 })), gpu });
const grouped = fc.oneof(
  fields({ ...common, gang: oneOf(true), gpu }),
  fields({
    ...common,
    gang: oneOf(true),
    replicas: upTo(2, 1),
    tasks: listOf(fields({ gpu }), 2, 2).map(numbered("name", "t")),
  }),
);
const workload = fc.oneof(single, single, single, grouped);

test("both engines and the oracle agree, call after call", () => {
  const calls = listOf(call(workload, { without: ["updateNode", "changeCardsInUse"] }), 16, 8);
  let predictions = 0;
  checkProperty(50, documentOf(4), calls, (document, calls) => {
    const trials = [Trial.of(document)];
    for (const [serial, each] of calls.entries()) perform(trials, each, serial);
    for (const trial of trials) trial.checkState();
    predictions += trials[0].predictions;
  });
  expect(predictions).toBeGreaterThan(140);
});

test("a gang is placed whenever there is a way", () => {
  checkProperty(100, documentOf(2), batchOf(single), grouped, (document, batch, gang) => {
    const trial = Trial.of(document);
    trial.place(batch);
    const next = { ...gang, id: "next" };
    expect(trial.plan([next]).unplaced.length === 0).toBe(canPlace(trial.world, next, next.replicas));
  });
});

test("every policy makes a valid plan, the same on both engines, which can be applied", () => {
  checkProperty(
    120,
    documentOf(4),
    batchOf(workload),
    oneOf(...POLICY_NAMES),
    fc.boolean(),
    (document, batch, policy, optimize) => {
      const trial = Trial.of(document);
      const plan = trial.plan(batch, { policy, ...(optimize && { optimize }) });
      const applied = reload(trial.fleets[0]);
      applied.apply(plan, batch);
      trial.place(batch, { policy, ...(optimize && { optimize }) });
      expect(applied.toJSON()).toEqual(trial.fleets[0].toJSON());
    },
  );
});

test("drains and rebalances keep the rules, and a second rebalance finds nothing", () => {
  checkProperty(80, documentOf(4), batchOf(workload), fc.boolean(), (document, batch, isDrain) => {
    const trial = Trial.of(document);
    trial.place(batch, { policy: "spread" });
    const plan = trial.ask((fleet) => (isDrain ? fleet.drain({ node: "n0" }) : fleet.rebalance()));
    checkPlan(trial.world, plan, [], {});
    const [fleet] = trial.fleets;
    fleet.apply(plan);
    if (!isDrain) expect(fleet.rebalance().moves).toEqual([]);
  });
});

test("after any change to a node's cards, a task that has other devices is named, and the fleet can be saved", () => {
  checkProperty(120, documentOf(1), batchOf(single), node, (document, batch, { gpus, gpuLinks }) => {
    const messages = [];
    const fleet = reload(document, { onWarning: ({ message }) => messages.push(message) });
    fleet.place(batch);
    const devices = () => {
      const [{ replicas, gpus: cards }] = fleet.nodes();
      return replicas.map((each) => ({ ...each, models: each.gpus.map((card) => cards[card].model) }));
    };
    const before = devices();
    fleet.updateNode("n0", { gpus: gpus.toReversed(), gpuLinks });
    for (const [index, task] of devices().entries()) {
      if (messages.some((message) => message.includes(`replica ${task.replica} of "${task.workload}"`))) continue;
      expect(task).toEqual(before[index]);
    }
    expect(reload(fleet).toJSON()).toEqual(fleet.toJSON());
  });
});
