import type { Health } from "../../model/types.js";
import type { Pod } from "./pods.js";

/** A cluster gives every pod conditions, so a pod with none was trimmed or written by hand, and counts as ready. */
export function healthOf({ object }: Pod): Health {
  const { phase, conditions } = (object.body.status ?? {}) as Record<string, unknown>;
  if (phase === "Pending") return "starting";
  if (!Array.isArray(conditions) || conditions.length === 0) return "ready";
  const status = conditions.find((condition) => condition?.type === "Ready")?.status;
  return status === "True" || status === true ? "ready" : "unready";
}
