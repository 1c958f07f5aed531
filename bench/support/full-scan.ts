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
  // The engine never reuses the bounds of a salted scorer, and `binpack` does not read the salt.
  const scorer = { ...binpack, key: "uncached", salt: 0 };
  return () => state.peek(({ engine, inventory }) => engine.scan(engine.query(demand, scorer), inventory.index.real));
}
