// OpenKruise's workloads have the shape of the built-in ones.
import { onEveryNode, replicated } from "./built-in.js";
import type { Controller } from "./controller.js";

const group = "apps.kruise.io";

export const KRUISE: readonly Controller[] = [
  { group, kind: "CloneSet", resource: "clonesets", podSets: replicated },
  { group, kind: "StatefulSet", resource: "statefulsets", podSets: replicated },
  { group, kind: "DaemonSet", resource: "daemonsets", podSets: onEveryNode },
  { group, kind: "BroadcastJob", resource: "broadcastjobs", podSets: onEveryNode },
];
