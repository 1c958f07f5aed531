// Indexes the claims, volumes and classes of a run. A dump has tens of thousands, so each is read only when a pod uses it.
import * as v from "valibot";
import { compareText } from "../../../model/dictionary.js";
import { groupBy } from "../../../model/group-by.js";
import { choice, list, name } from "../../../model/schema-parts.js";
import { PODS } from "../api-kind.js";
import type { Cluster } from "../cluster.js";
import { dig } from "../controllers/controller.js";
import { DEFAULT_NAMESPACE } from "../references.js";
import { labels, scalar, someFields } from "../schema-parts.js";
import { Drivers } from "./drivers.js";
import { FreeVolumes } from "./free-volumes.js";
import { CLAIMS, CLASSES, VOLUMES } from "./kinds.js";
import { ReachReader } from "./reach.js";

const optional = v.optional;

const classSchema = someFields({
  metadata: someFields({ annotations: optional(labels), creationTimestamp: optional(v.unknown()) }),
  provisioner: name,
  volumeBindingMode: optional(choice(["Immediate", "WaitForFirstConsumer"])),
  allowedTopologies: optional(
    list(someFields({ matchLabelExpressions: optional(list(someFields({ key: name, values: list(scalar) }))) })),
  ),
});

export type StorageClass = v.InferOutput<typeof classSchema>;

const DEFAULT_MARKS = ["storageclass.kubernetes.io", "storageclass.beta.kubernetes.io"].map(
  (prefix) => `${prefix}/is-default-class`,
);

/** Returns a text field of a raw object, or undefined where it is not set. */
export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = dig(value, ...path);
  return found === undefined || found === null || found === "" ? undefined : String(found);
}

/** A claim is known as `NAMESPACE/NAME`. `named` is its metadata, or a reference to it. */
function claimIdOf(named: unknown): string {
  return `${textAt(named, "namespace") ?? DEFAULT_NAMESPACE}/${textAt(named, "name")}`;
}

/** Lists the entries of a raw pod's `volumes`. */
export function podVolumes(pod: unknown): readonly unknown[] {
  const volumes = dig(pod, "spec", "volumes");
  return Array.isArray(volumes) ? volumes : [];
}

export class Storage {
  readonly claims = new Map<string, unknown>();
  readonly volumes = new Map<string, unknown>();
  /** A volume may name its claim before that claim names the volume, or even exists. */
  readonly reservedFor = new Map<string, unknown>();
  /** A class that is listed but not understood maps to undefined. */
  readonly classes = new Map<string, StorageClass | undefined>();
  readonly defaultClass: string | undefined;
  readonly drivers: Drivers;
  readonly reaches = new ReachReader();
  readonly free: FreeVolumes;
  readonly #cluster: Cluster;
  #byPrefix: Map<string, string[]> | undefined;
  #listsEveryClaim: boolean | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.drivers = new Drivers(cluster);
    // A manifest does not unbind the claim or the volume that it is applied to, so the bound version is kept.
    for (const { body } of cluster.objects(CLAIMS)) {
      const id = claimIdOf(body.metadata);
      if (!textAt(this.claims.get(id), "spec", "volumeName")) this.claims.set(id, body);
    }
    for (const { body } of cluster.objects(VOLUMES)) {
      const id = textAt(body, "metadata", "name") ?? "";
      if (!dig(this.volumes.get(id), "spec", "claimRef")) this.volumes.set(id, body);
    }
    this.free = new FreeVolumes(this.#sortOutVolumes(), this.reaches);
    for (const { body } of cluster.objects(CLASSES)) {
      const id = textAt(body, "metadata", "name") ?? "";
      const { success, output } = v.safeParse(classSchema, cluster.find(CLASSES, { name: id })?.body);
      this.classes.set(id, success ? output : undefined);
    }
    this.defaultClass = this.#findDefaultClass();
  }

  /**
   * Says whether a claim that is not in the input does not exist. That takes a dump which has storage in it, and in
   * which every pod that runs has its claims.
   */
  get listsEveryClaim(): boolean {
    this.#listsEveryClaim ??=
      this.#hasStorage() && this.#cluster.objects(PODS).every(({ body }) => this.#hasClaims(body));
    return this.#listsEveryClaim;
  }

  /** Says whether a class that is not in the input does not exist. */
  get listsEveryClass(): boolean {
    return this.classes.size > 0 || this.#cluster.listsAll(CLASSES);
  }

  /** Returns the numbers N for which a claim `PREFIX-N` exists, or has a volume waiting for it. */
  ordinalsOf(prefix: string): number[] {
    if (!this.#byPrefix) {
      const ids = [...new Set([...this.claims.keys(), ...this.reservedFor.keys()])];
      const numbered = ids.filter((id) => /-(0|[1-9]\d{0,5})$/.test(id));
      this.#byPrefix = groupBy(numbered, (id) => id.slice(0, id.lastIndexOf("-")));
    }
    return (this.#byPrefix.get(prefix) ?? []).map((id) => Number(id.slice(prefix.length + 1)));
  }

  #hasStorage(): boolean {
    const isLive = (claim: unknown): boolean => textAt(claim, "status", "phase") !== undefined;
    return this.listsEveryClass || this.volumes.size > 0 || [...this.claims.values()].some(isLive);
  }

  #hasClaims(pod: Record<string, unknown>): boolean {
    if (textAt(pod, "status", "phase") !== "Running") return true;
    const namespace = dig(pod, "metadata", "namespace");
    return podVolumes(pod).every((volume) => {
      const name = textAt(volume, "persistentVolumeClaim", "claimName");
      return name === undefined || this.claims.has(claimIdOf({ namespace, name }));
    });
  }

  /** Notes the volumes that name a claim, and returns those that are free. */
  #sortOutVolumes(): unknown[] {
    const unclaimed = new Map<string, unknown>();
    for (const [id, volume] of this.volumes) {
      const phase = dig(volume, "status", "phase");
      if (phase === "Released" || phase === "Failed") continue;
      const claim = dig(volume, "spec", "claimRef");
      if (claim) this.reservedFor.set(claimIdOf(claim), volume);
      else if (phase !== "Bound" && !dig(volume, "metadata", "deletionTimestamp")) unclaimed.set(id, volume);
    }
    if (unclaimed.size > 0)
      for (const claim of this.claims.values()) unclaimed.delete(textAt(claim, "spec", "volumeName") ?? "");
    return [...unclaimed.values()];
  }

  /** Of several default classes the newest counts, and one that is yet to be applied is newer than any. */
  #findDefaultClass(): string | undefined {
    const marked = [...this.classes].flatMap(([id, storageClass]) => {
      const { annotations = {}, creationTimestamp = "9999" } = storageClass?.metadata ?? {};
      const isDefault = DEFAULT_MARKS.some((mark) => annotations[mark] === "true");
      return isDefault ? [{ id, created: String(creationTimestamp) }] : [];
    });
    return marked.sort((a, b) => compareText(b.created, a.created) || compareText(a.id, b.id)).at(0)?.id;
  }
}
