import { admission } from "./admission/index.js";
import { autoscalers } from "./autoscalers.js";
import { devices } from "./devices/index.js";
import { disruption } from "./disruption/index.js";
import type { Feature } from "./feature.js";
import { network } from "./network/index.js";
import { nodePools } from "./node-pools.js";
import { numa } from "./numa/index.js";
import { policies } from "./policies.js";
import { rollouts } from "./rollouts.js";
import { scheduling } from "./scheduling.js";
import { volumes } from "./volumes.js";

/** The features run in this order. A new one is a file in this folder and a line here. */
export const FEATURES: readonly Feature[] = [
  admission,
  policies,
  scheduling,
  autoscalers,
  rollouts,
  volumes,
  devices,
  network,
  numa,
  disruption,
  nodePools,
];
