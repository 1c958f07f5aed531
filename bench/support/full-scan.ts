import type { Fleet, Workload } from "../../sdk/index.js";
import { define } from "../../sdk/model/define.js";
import { LiveFleet } from "../../sdk/planner/fleet/live-fleet.js";
import { binpack } from "../../sdk/policies/packing.js";
import { GIB } from "./fleets.js";

/** This workload names four resources, and fits on about three in four nodes of a busy fleet. */
export const SCANNED: Workload = {
  id: "scan",
  resources: { cpu: 4, memory: 16 * GIB, disk: 50 * GIB, "network-in": 2e8 },
};

/** Filters, scores and picks over every node of the fleet, with no cache and no mask to skip by. */
export function fullScan(fleet: Fleet): () => number {
  const [{ demand }] = define(SCANNED).parts;
  const state = LiveFleet.stateOf(fleet);
  // The engine starts from its last scan if the query is the same, so two equal queries take turns.
  const scorers = [binpack, { ...binpack, key: `${binpack.key} again` }];
  let turn = 0;
  return () =>
    state.peek(({ engine, inventory }) => engine.scan(engine.query(demand, scorers[turn++ % 2]), inventory.index.real));
}
