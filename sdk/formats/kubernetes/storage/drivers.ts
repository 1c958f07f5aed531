// What the nodes say of each CSI driver: how many volumes it attaches, and in which domains it makes them.
import * as v from "valibot";
import { put } from "../../../model/dictionary.js";
import { list, name } from "../../../model/schema-parts.js";
import { WELL_KNOWN } from "../../../model/well-known-labels.js";
import { NODES } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import { dig } from "../controllers/controller.js";
import { nodeKey } from "../labels.js";
import { integer, metadata, someFields } from "../schema-parts.js";
import { CSI_DRIVERS, CSI_NODES } from "./kinds.js";

const optional = v.optional;

const driverSchema = someFields({
  name,
  topologyKeys: optional(list(name)),
  allocatable: optional(someFields({ count: optional(integer(0)) })),
});
const csiNodeSchema = someFields({ metadata, spec: optional(someFields({ drivers: optional(list(driverSchema)) })) });

/** Each cloud's disks have a field of a volume, an old provisioner's name, and the CSI driver that now serves both. */
export const CLOUD_DISKS = [
  { field: "awsElasticBlockStore", provisioner: "kubernetes.io/aws-ebs", driver: "ebs.csi.aws.com" },
  { field: "gcePersistentDisk", provisioner: "kubernetes.io/gce-pd", driver: "pd.csi.storage.gke.io" },
  { field: "azureDisk", provisioner: "kubernetes.io/azure-disk", driver: "disk.csi.azure.com" },
  { field: "cinder", provisioner: "kubernetes.io/cinder", driver: "cinder.csi.openstack.org" },
] as const;

/** These provisioners make their volumes in a domain of this label, which stands in where no CSINode says so. */
const KNOWN_TOPOLOGIES = new Map<string, string>([
  ...CLOUD_DISKS.map(({ driver }): [string, string] => [driver, "zone"]),
  ["ebs.csi.eks.amazonaws.com", "zone"],
  ["rancher.io/local-path", "node"],
]);

interface Installation {
  nodes: number;
  hasLimit: boolean;
  readonly topologyKeys: Set<string>;
}

export class Drivers {
  /** This gives each node's limits by driver. */
  readonly limits = new Map<string, Record<string, number>>();
  readonly #cluster: Cluster;
  readonly #installed = new Map<string, Installation>();
  readonly #domainCounts = new Map<string, number>();
  readonly #nodeCount: number;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    const csiNodes = cluster.read(CSI_NODES, csiNodeSchema);
    this.#nodeCount = csiNodes.length;
    for (const { reference, spec } of csiNodes) {
      const limits: Record<string, number> = {};
      for (const { name, topologyKeys = [], allocatable } of spec?.drivers ?? []) {
        const installation = this.#installed.get(name) ?? { nodes: 0, hasLimit: false, topologyKeys: new Set() };
        this.#installed.set(name, installation);
        installation.nodes++;
        for (const key of topologyKeys) installation.topologyKeys.add(key);
        if (allocatable?.count === undefined) continue;
        installation.hasLimit = true;
        put(limits, name, allocatable.count);
        this.limits.set(reference.name, limits);
      }
    }
  }

  hasLimit(driver: string): boolean {
    return this.#installed.get(driver)?.hasLimit ?? false;
  }

  isPartlyInstalled(driver: string): boolean {
    return (this.#installed.get(driver)?.nodes ?? this.#nodeCount) < this.#nodeCount;
  }

  reportsCapacity(driver: string): boolean {
    return dig(this.#cluster.find(CSI_DRIVERS, { name: driver })?.body, "spec", "storageCapacity") === true;
  }

  knowsTopology(driver: string): boolean {
    return this.#installed.has(driver) || KNOWN_TOPOLOGIES.has(driver);
  }

  /** Returns the narrowest label that the driver's volumes are tied to. `hints` serve if the driver is not known. */
  topologyOf(driver: string, hints: readonly string[]): string | undefined {
    const installation = this.#installed.get(driver);
    const keys = [...(installation?.topologyKeys ?? (KNOWN_TOPOLOGIES.has(driver) ? [] : hints))];
    if (keys.length === 0) return installation ? undefined : KNOWN_TOPOLOGIES.get(driver);
    // Of equally narrow labels the zone is taken, since nodes that are yet to be provisioned have it too.
    const width = (key: string): number => -this.#domainCount(key) - (nodeKey(key) === "zone" ? 0.5 : 0);
    return nodeKey(keys.sort((a, b) => width(a) - width(b))[0]);
  }

  /** Says whether the nodes lie in more than one domain of a topology that `topologyOf` returned. */
  hasSeveralDomains(topology: string): boolean {
    return topology === "node" ? this.#cluster.objects(NODES).length > 1 : this.#domainCount(topology) > 1;
  }

  #domainCount(key: string): number {
    let count = this.#domainCounts.get(key);
    if (count === undefined) {
      const label = WELL_KNOWN.get(key) ?? key;
      const values = this.#cluster.objects(NODES).flatMap(({ body }) => dig(body, "metadata", "labels", label) ?? []);
      count = new Set(values).size;
      this.#domainCounts.set(key, count);
    }
    return count;
  }
}
