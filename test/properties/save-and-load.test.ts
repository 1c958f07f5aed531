// No result may depend on a fleet's history: one that is saved and loaded must go on exactly as the original does.
import { expect, test } from "vitest";
import { POLICY_NAMES } from "../../sdk/model/types.js";
import { call, perform } from "../support/calls.js";
import {
  anyWorkload,
  batchOf,
  checkProperty,
  fields,
  listOf,
  numbered,
  oneOf,
  rarely,
  upTo,
} from "../support/generators.js";
import { ENGINES, Trial } from "../support/trial.js";

// The shared generators often override the policy or rule most nodes out. Here most nodes fit, so the score decides.
const hardware = {
  resources: fields({ cpu: upTo(16, 4), memory: upTo(16, 4).map((size) => `${size}Gi`) }),
  gpus: rarely(3, listOf(fields({ model: oneOf("T4", "A10"), count: upTo(4, 1) }), 1)),
};
const instanceTypes = listOf(fields({ ...hardware, costPerHour: upTo(3, 1) }), 3).map(numbered("instanceType", "type"));
const elasticFleet = fields({
  nodes: listOf(fields(hardware), 5, 2).map(numbered("id", "n")),
  pools: instanceTypes.map((candidateInstanceTypes) => [
    { name: "live", tiers: [{ name: "elastic", zones: ["a", "b"], candidateInstanceTypes }] },
  ]),
});
const scoredWorkload = fields({
  id: oneOf("web", "db", "cache", "job", "encoder", "batch", "proxy"),
  replicas: upTo(4, 1),
  resources: fields({ cpu: oneOf(1, 1.5, 2, 3.5), memory: rarely(2, oneOf("1Gi", "3Gi")) }),
  gpu: rarely(4, fields({ share: oneOf(0.25, 0.5, 1) })),
  pools: rarely(3, oneOf(["live"])),
  spread: rarely(4, oneOf([{ topology: "zone" }])),
});

const round = fields({
  calls: listOf(call(anyWorkload, { without: ["reload"] }), 2, 0),
  engine: oneOf(...ENGINES),
  workloads: batchOf(scoredWorkload),
});

test.each(POLICY_NAMES)("%s: a saved and loaded fleet plans as the live one does, also with new nodes", (policy) => {
  let loadsWithNewNodes = 0;
  checkProperty(20, elasticFleet, listOf(round, 5, 3), (document, rounds) => {
    const trials = [Trial.of(document, { policy })];
    let serial = 0;
    for (const { calls, engine, workloads } of rounds) {
      for (const each of calls) perform(trials, each, serial++);
      const trial = trials.at(-1);
      trial.reload(engine);
      if ([...trial.world.nodes.values()].some(({ tier }) => tier.elastic)) loadsWithNewNodes++;
      // An explanation has the scores, which show a difference even where the same node wins.
      trial.explain({ ...workloads[0], id: "next" });
      trial.place(workloads);
      trial.releaseUndecided();
    }
    for (const trial of trials) trial.checkState();
  });
  expect(loadsWithNewNodes).toBeGreaterThan(20);
});
