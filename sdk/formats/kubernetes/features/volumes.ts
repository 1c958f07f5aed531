// Translates a pod's claims into `volumes`, and the nodes' drivers and free disks into `volumeLimits`.
import { deepEqual } from "../../../model/deep-equal.js";
import { adjustCount, isDictionary } from "../../../model/dictionary.js";
import type { NodeSpec, Workload } from "../../../model/types.js";
import type { Volume, VolumeMount } from "../../../model/volumes.js";
import type { Cluster } from "../cluster.js";
import { dig } from "../controllers/controller.js";
import { HOSTNAME } from "../labels.js";
import { hasStorage } from "../pod-schema.js";
import { INLINE_DISK, NOT_LISTED, OPERATOR_CLAIMS, SHIFTED_ORDINALS } from "../storage/causes.js";
import { ClaimReader, type Translation } from "../storage/claims.js";
import { localDriver } from "../storage/free-volumes.js";
import { CLAIMS, CLASSES, CSI_DRIVERS, CSI_NODES, VOLUMES } from "../storage/kinds.js";
import { SharedDisks } from "../storage/sharing.js";
import { podVolumes, Storage, textAt } from "../storage/storage.js";
import type { Cause } from "../warnings.js";
import type { Feature, FeatureReader, Origin } from "./feature.js";

/** Any node can mount these sources, and none counts towards a limit. */
const NETWORK_SOURCES = ["nfs", "csi", "cephfs", "azureFile", "glusterfs", "gitRepo"];

const saysSomething = (volume: Volume): boolean => Object.keys(volume).length > 0;

/** Reads the volumes of one workload. */
class WorkloadVolumes {
  readonly causes = new Set<Cause>();
  readonly #storage: Storage;
  readonly #claims: ClaimReader;
  readonly #origin: Origin;

  constructor(storage: Storage, claims: ClaimReader, origin: Origin) {
    this.#storage = storage;
    this.#claims = claims;
    this.#origin = origin;
  }

  /** A StatefulSet's claim templates replace the volumes of the same name in its pod template. */
  ofManifest({ replicas = 1 }: Workload): Volume[] {
    const { template, podSet } = this.#origin;
    const { claimTemplates = [], claimOwner } = podSet ?? {};
    // Only the Prometheus operator takes a template without a name.
    const names = claimTemplates.map((claim) => textAt(claim, "metadata", "name") ?? `${claimOwner?.name}-db`);
    const listed = (template.spec.volumes ?? []).filter((volume) => !names.includes(textAt(volume, "name") ?? ""));
    const volumes = listed.map((volume): Volume => this.#mountOf(volume));
    if (claimTemplates.length === 0) return volumes;
    if (!claimOwner || replicas === "all") {
      this.causes.add(OPERATOR_CLAIMS);
      return volumes;
    }
    const prefixOf = (index: number): string => `${this.#origin.namespace}/${names[index]}-${claimOwner.name}`;
    return [
      ...volumes,
      ...claimTemplates.map((claim, index) =>
        this.#ofTemplate(claim, prefixOf(index), claimOwner.firstOrdinal, replicas),
      ),
    ];
  }

  /** The pods of one controller may each have claims of their own. Their volumes are matched by position. */
  ofPods({ replicas }: Workload): Volume[] {
    const { pods, at = [] } = this.#origin;
    const mounts = pods.map(({ object }) =>
      podVolumes(object.body)
        .map((volume) => this.#mountOf(volume))
        .filter(saysSomething),
    );
    const count = mounts.reduce((most, { length }) => Math.max(most, length), 0);
    return Array.from({ length: count }, (_, position): Volume => {
      const first = mounts[0][position] ?? {};
      const isOwn = pods[0].owner !== undefined && first.name?.endsWith(`-${pods[0].self.name}`);
      const isShared = !isOwn && mounts.every((each) => deepEqual(each[position], first));
      if (isShared || (replicas === "all" && pods.length === 1)) return first;
      if (replicas === "all") return first.driver === undefined ? {} : { driver: first.driver };
      return { byReplica: mounts.map((each, index) => ({ replica: at[index].replica ?? index, ...each[position] })) };
    });
  }

  /** An ordinal keeps its claim while it is scaled away, so every claim that exists is listed. */
  #ofTemplate(template: unknown, prefix: string, firstOrdinal: number, count: number): Volume {
    const existing = this.#storage.ordinalsOf(prefix).filter((ordinal) => ordinal >= firstOrdinal);
    const mounts = new Map<number, VolumeMount>();
    for (const ordinal of existing) {
      const translation = this.#claims.named(`${prefix}-${ordinal}`, template);
      const replica = ordinal - firstOrdinal;
      mounts.set(replica, replica < count ? this.#note(translation) : translation.mount);
    }
    if (firstOrdinal > 0 && existing.length > 0) this.causes.add(SHIFTED_ORDINALS);
    let usual: VolumeMount | undefined;
    for (let replica = 0; replica < count && !usual; replica++) {
      if (mounts.has(replica)) continue;
      if (!this.#storage.listsEveryClaim) this.causes.add(NOT_LISTED);
      const translation = this.#claims.fresh(template);
      if (translation.tookVolume) mounts.set(replica, this.#note(translation));
      else usual = this.#note(translation);
    }
    usual ??= this.#claims.fresh(template, { isMade: false }).mount;
    const byReplica = [...mounts].sort(([a], [b]) => a - b).map(([replica, mount]) => ({ replica, ...mount }));
    return { ...usual, ...(byReplica.length > 0 && { byReplica }) };
  }

  /** Reads one entry of a pod's `volumes`. */
  #mountOf(volume: unknown): VolumeMount {
    if (!hasStorage([volume]) || !isDictionary(volume)) return {};
    const claim = textAt(volume, "persistentVolumeClaim", "claimName");
    if (claim !== undefined) return this.#note(this.#claims.named(`${this.#origin.namespace}/${claim}`));
    if (volume.ephemeral) return this.#note(this.#claims.ephemeral(dig(volume.ephemeral, "volumeClaimTemplate")));
    if (!NETWORK_SOURCES.some((source) => volume[source])) this.causes.add(INLINE_DISK);
    return {};
  }

  #note({ mount, causes }: Translation): VolumeMount {
    for (const cause of causes) this.causes.add(cause);
    return mount;
  }
}

function addLimits(nodes: readonly NodeSpec[], { drivers, free }: Storage): void {
  const freeDisks = [...free.byClass].map(([className, volumes]) => {
    const byHost = new Map<unknown, number>();
    for (const { host } of volumes) if (host !== undefined) adjustCount(byHost, host, 1);
    return { driver: localDriver(className), byHost };
  });
  for (const node of nodes) {
    let limits = drivers.limits.get(node.id);
    for (const { driver, byHost } of freeDisks) {
      const count = byHost.get(node.labels?.[HOSTNAME]);
      if (count !== undefined) limits = { ...limits, [driver]: count };
    }
    if (limits) node.volumeLimits = limits;
  }
}

function start(cluster: Cluster): FeatureReader {
  const storage = new Storage(cluster);
  const claims = new ClaimReader(storage);
  const sharedDisks = new SharedDisks(cluster);
  return {
    workload(workload, origin) {
      const { id, template, podSet, pods, mayBePlaced } = origin;
      if (!hasStorage(template.spec.volumes) && !podSet?.claimTemplates?.length) return;
      const reader = new WorkloadVolumes(storage, claims, origin);
      const volumes = (pods.length > 0 ? reader.ofPods(workload) : reader.ofManifest(workload)).filter(saysSomething);
      if (volumes.length > 0) workload.volumes = volumes;
      sharedDisks.check(workload, origin);
      if (mayBePlaced) for (const cause of reader.causes) cluster.warnings.add(cause, id);
    },
    fleet: ({ nodes = [] }) => addLimits(nodes, storage),
  };
}

export const volumes: Feature = { kinds: [CLAIMS, VOLUMES, CLASSES, CSI_NODES, CSI_DRIVERS], start };
