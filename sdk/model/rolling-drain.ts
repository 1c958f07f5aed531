import * as v from "valibot";
import { type DrainOptions, drainOptionEntries } from "./options.js";
import type { Plan, Unplaced } from "./results.js";
import { fields, integer } from "./schema-parts.js";

export interface RollingDrainOptions extends DrainOptions {
  /** A wave has at most this many nodes. Default: 1. */
  maxUnavailable?: number;
  /** This many nodes may be provisioned for the duration. Default: 0. */
  surge?: number;
}

/** The nodes of a wave are out of service at the same time. */
export interface Wave {
  nodes: string[];
  /** It reopens the nodes of the wave before, and so applies only after that wave's plan. */
  plan: Plan;
}

export interface BlockedNode {
  node: string;
  /** These replicas keep the node from being emptied, even in a wave of its own. */
  unplaced: Unplaced[];
  /** The node could be emptied by a plan, but the cluster's scheduler may choose so that these replicas find no room. */
  dependsOnScheduler?: true;
}

export interface RollingDrain {
  waves: Wave[];
  blocked: BlockedNode[];
  /** It reopens the last wave's nodes, and empties and removes the surge nodes. */
  finish: Plan;
}

/** @internal */
export const rollingDrainOptionsSchema = fields({
  maxUnavailable: v.optional(integer(1)),
  surge: v.optional(integer(0)),
  ...drainOptionEntries,
});
