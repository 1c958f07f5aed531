import type { Fleet, Location } from "../../../sdk/index.js";

export type ReplicaLocation = Location & { replica: number };

/** Lists where a workload's tasks run, each with the number of its replica, which a saved fleet may leave implied. */
export function locationsOf(fleet: Fleet, id: string): ReplicaLocation[] {
  const seen = new Map<string | undefined, number>();
  return (fleet.running(id)?.at ?? []).map((location) => {
    const position = seen.get(location.task) ?? 0;
    seen.set(location.task, position + 1);
    return { ...location, replica: location.replica ?? position };
  });
}
