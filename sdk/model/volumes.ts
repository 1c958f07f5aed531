// What a workload says of its volumes, and the same as each of its replicas sees it.
import type { Selector } from "./types.js";

export const VOLUME_ACCESS = ["many-nodes", "one-node", "one-replica"] as const;

/** A volume as one replica mounts it. */
export interface VolumeMount {
  /** Replicas that state the same name share the volume, across workloads. Default: each replica has its own. */
  name?: string;
  /** Only these nodes can reach the volume. */
  require?: Selector;
  /** The volume is made in the domain of this label where it is first mounted, and stays there. */
  topology?: string;
  /** This limits who may mount a named volume at one time. Default: `many-nodes`. */
  access?: (typeof VOLUME_ACCESS)[number];
  /** The volume counts once towards this entry of a node's `volumeLimits`. */
  driver?: string;
}

export interface Volume extends VolumeMount {
  /** Each entry stands for the whole volume in one replica, as a claim that is bound already does. */
  byReplica?: readonly (VolumeMount & { replica: number })[];
}

/** Whether the nodes that can take the mount depend on what else is mounted. */
function isRelated({ name, topology, driver }: VolumeMount): boolean {
  return name !== undefined || topology !== undefined || driver !== undefined;
}

/** Whether the mount makes a volume that belongs to one replica and cannot follow it everywhere. */
function settles({ name, topology }: VolumeMount): boolean {
  return name === undefined && topology !== undefined;
}

/** A workload's volumes, indexed so that no question about one replica reads the entries of the others. */
export class Volumes {
  /** The replicas that no `byReplica` lists have these mounts. */
  readonly usual: readonly VolumeMount[];
  /** Whether some volume's verdict on a node depends on what is running. */
  readonly areRelated: boolean;
  /** Whether a replica's number can decide where it may run. */
  readonly varyByReplica: boolean;
  /** These are the labels in whose domains some volume is made. */
  readonly topologies: readonly string[];
  private readonly listed = new Map<number, VolumeMount[]>();

  constructor(volumes: readonly Volume[]) {
    this.usual = volumes;
    const all: VolumeMount[] = [...volumes];
    volumes.forEach(({ byReplica = [] }, position) => {
      for (const mount of byReplica) {
        const mounts = this.listed.get(mount.replica) ?? [...volumes];
        mounts[position] = mount;
        this.listed.set(mount.replica, mounts);
        all.push(mount);
      }
    });
    this.areRelated = all.some(isRelated);
    this.varyByReplica = this.listed.size > 0 || volumes.some(settles);
    this.topologies = [...new Set(all.flatMap(({ topology }) => topology ?? []))];
  }

  /** Whether some `byReplica` lists a replica, which makes the numbers part of the declaration. */
  get areNumbered(): boolean {
    return this.listed.size > 0;
  }

  /** Returns one mount for each of the workload's volumes, in their order. */
  mountsOf(replica: number): readonly VolumeMount[] {
    return this.listed.get(replica) ?? this.usual;
  }
}

/** Returns the volumes of a copy of a workload. Its replicas' own volumes are in the same places, but are not the same. */
export function copyVolumes(volumes: readonly Volume[]): Volume[] {
  return volumes.map((volume) => ({ ...volume, byReplica: volume.byReplica?.map(({ name: _, ...mount }) => mount) }));
}

const compiled = new WeakMap<readonly Volume[], Volumes>();

/** Returns undefined if there are no volumes. */
export function volumesOf(volumes: readonly Volume[] | undefined): Volumes | undefined {
  if (!volumes?.length) return undefined;
  const known = compiled.get(volumes) ?? new Volumes(volumes);
  compiled.set(volumes, known);
  return known;
}
