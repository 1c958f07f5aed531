// OpenKruise's workloads have the shape of the built-in ones.
import { onEveryNode, SCALABLE } from "./built-in.js";
import type { Controller } from "./controller.js";
import { cloneSetRollout, daemonSetRollout, statefulSetRollout } from "./strategies.js";

const group = "apps.kruise.io";

export const KRUISE: readonly Controller[] = [
  { group, kind: "CloneSet", resource: "clonesets", ...SCALABLE, rollout: cloneSetRollout },
  { group, kind: "StatefulSet", resource: "statefulsets", ...SCALABLE, rollout: statefulSetRollout },
  { group, kind: "DaemonSet", resource: "daemonsets", podSets: onEveryNode, rollout: daemonSetRollout },
  { group, kind: "BroadcastJob", resource: "broadcastjobs", podSets: onEveryNode },
];
