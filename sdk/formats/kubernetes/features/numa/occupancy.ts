// A dump says how much of each zone is in use, but not by which pods. This works out who is where.
import type { Location } from "../../../../model/types.js";
import type { Topology, Units } from "./topologies.js";

export interface AlignedPod {
  readonly location: Location;
  readonly amounts: Units;
}

export interface Occupancy {
  /** This is the zone of each pod, in the order given. */
  readonly zoneOf: number[];
  /** For each zone, this much is in use and held by none of the pods. It is negative where they hold more than that. */
  readonly unexplained: Map<string, number>[];
}

/** The search for zones that hold all the pods gives up after this many tries, or on a node of more pods than this. */
const MAX_TRIES = 10_000;
const MAX_PODS = 1000;

export function findOccupancy({ zones, resources }: Topology, pods: readonly AlignedPod[]): Occupancy {
  const unexplained = zones.map(
    ({ allocatable, available }) =>
      new Map([...resources].map((name) => [name, (allocatable.get(name) ?? 0) - (available.get(name) ?? 0)])),
  );
  const zoneOf = pods.map(() => 0);
  const charge = (pod: number, zone: number, sign: number): void => {
    zoneOf[pod] = zone;
    for (const [name, units] of unexplained[zone]) {
      unexplained[zone].set(name, units - sign * (pods[pod].amounts.get(name) ?? 0));
    }
  };
  /** Adds up, over the pod's resources, the fraction of each that the zone's use does not account for. */
  const excess = (pod: number, zone: number): number =>
    [...pods[pod].amounts].reduce(
      (sum, [name, units]) => sum + Math.max(0, 1 - (unexplained[zone].get(name) ?? units) / units),
      0,
    );
  const totalOf = (name: string): number => zones.reduce((sum, zone) => sum + (zone.allocatable.get(name) ?? 0), 0);
  const bulks = pods.map(({ amounts }) =>
    [...resources].reduce((sum, name) => sum + (amounts.get(name) ?? 0) / totalOf(name), 0),
  );
  // The largest pods go first, since they have the fewest choices.
  const order = [...pods.keys()].sort((a, b) => bulks[b] - bulks[a]);

  let tries = 0;
  const assign = (position: number): boolean => {
    if (position === order.length) return true;
    const pod = order[position];
    for (const zone of zones.keys()) {
      if (tries++ > MAX_TRIES || excess(pod, zone) > 0) continue;
      charge(pod, zone, 1);
      if (assign(position + 1)) return true;
      charge(pod, zone, -1);
    }
    return false;
  };
  if (pods.length <= MAX_PODS && assign(0)) return { zoneOf, unexplained };

  for (const pod of order) charge(pod, [...zones.keys()].sort((a, b) => excess(pod, a) - excess(pod, b))[0], 1);
  return { zoneOf, unexplained };
}
