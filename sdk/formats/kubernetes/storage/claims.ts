// Translates one claim into a mount: from its volume if it is bound, and otherwise from its class.
import * as v from "valibot";
import type { VolumeMount } from "../../../model/volumes.js";
import { dig } from "../controllers/controller.js";
import { HOSTNAME, nodeKey } from "../labels.js";
import { oneOf, toSelector } from "../selectors.js";
import type { Cause } from "../warnings.js";
import * as causes from "./causes.js";
import { CLOUD_DISKS } from "./drivers.js";
import { claimSpecSchema, type FreeVolume, localDriver } from "./free-volumes.js";
import { type Storage, type StorageClass, textAt } from "./storage.js";

const NO_PROVISIONER = "kubernetes.io/no-provisioner";
const CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";
const SELECTED_NODE = "volume.kubernetes.io/selected-node";

/** A mount, with what must be said of it to whoever places its pod. */
export interface Translation {
  readonly mount: VolumeMount;
  readonly causes: readonly Cause[];
  /** The claim took a free volume for itself, so an equal claim would get another answer. */
  readonly tookVolume?: boolean;
}

const unknown = (cause: Cause): Translation => ({ mount: {}, causes: [cause] });
const nowhere = (why: string): Translation => ({ mount: { require: [] }, causes: [causes.pending(why)] });

/** The scheduler enforces the claim's ReadWriteOncePod. Attaching goes by the volume's modes, which may allow more. */
function accessOf(claim: unknown, volume: unknown): VolumeMount["access"] {
  const asked = dig(claim, "spec", "accessModes");
  if (Array.isArray(asked) && asked.includes("ReadWriteOncePod")) return "one-replica";
  const modes = dig(volume, "spec", "accessModes") ?? asked;
  const isOnce = Array.isArray(modes) && modes.length > 0 && modes.every((mode) => /^ReadWriteOnce/.test(mode));
  return isOnce ? "one-node" : undefined;
}

export class ClaimReader {
  readonly #storage: Storage;
  /** Only claims that were unbound are kept, since all their users must see the same volume. */
  readonly #unbound = new Map<string, Translation>();
  readonly #localPools = new Map<readonly FreeVolume[], Translation>();

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  /** Translates the claim `NAMESPACE/NAME`. If it does not exist, a controller makes it from `template`. */
  named(id: string, template?: unknown): Translation {
    const storage = this.#storage;
    const claim = storage.claims.get(id) ?? template;
    if (claim === undefined)
      return storage.listsEveryClaim ? nowhere("its claim does not exist") : unknown(causes.NOT_LISTED);
    const volumeName = textAt(claim, "spec", "volumeName");
    const volume = volumeName === undefined ? storage.reservedFor.get(id) : storage.volumes.get(volumeName);
    let found: Translation;
    if (dig(claim, "status", "phase") === "Lost") found = nowhere("its claim has lost its volume");
    else if (dig(claim, "metadata", "deletionTimestamp")) found = nowhere("its claim is being deleted");
    else if (volume !== undefined) found = this.#bound(volume);
    else if (volumeName !== undefined) found = unknown(causes.NOT_LISTED);
    else {
      found = this.#unbound.get(id) ?? this.fresh(claim);
      this.#unbound.set(id, found);
    }
    const access = accessOf(claim, volume);
    return { mount: { name: id, ...found.mount, ...(access && { access }) }, causes: found.causes };
  }

  /** Translates a claim that has no volume yet, or the template of one. One that may never be made takes no free volume. */
  fresh(claim: unknown, { isMade = true } = {}): Translation {
    const { classes, defaultClass, free } = this.#storage;
    const stated = dig(claim, "metadata", "annotations", CLASS_ANNOTATION) ?? dig(claim, "spec", "storageClassName");
    // An empty name asks for a volume of no class, and not for the default.
    const className = String(stated ?? defaultClass ?? "");
    const storageClass = classes.get(className);
    const spec = v.safeParse(claimSpecSchema, dig(claim, "spec") ?? {});
    if (!spec.success || (classes.has(className) && !storageClass)) return unknown(causes.NOT_UNDERSTOOD);

    const matches = free.matching(className, spec.output);
    const waitsForPod = storageClass?.volumeBindingMode === "WaitForFirstConsumer";
    const provisions = storageClass !== undefined && storageClass.provisioner !== NO_PROVISIONER;
    if (waitsForPod && provisions && !spec.output.selector) return this.#provisioned(storageClass, claim);
    const localPool = waitsForPod && this.#localPool(className, matches);
    if (localPool) return localPool;
    const volume = isMade ? free.take(matches) : undefined;
    if (volume) {
      const { mount, causes: said } = this.#bound(volume.body);
      const isArbitrary = matches.some(({ reach }) => reach !== volume.reach);
      return { mount, causes: isArbitrary ? [...said, causes.UNEQUAL_VOLUMES] : said, tookVolume: true };
    }
    // Provisioners refuse a claim that selects its volume by labels.
    if (provisions && !spec.output.selector) return this.#provisioned(storageClass, claim);
    if (!this.#storage.listsEveryClass && matches.length === 0) return unknown(causes.NOT_LISTED);
    if (storageClass || matches.length > 0 || stated === "")
      return nowhere("no free PersistentVolume matches its claim");
    return nowhere(className === "" ? "no StorageClass is the default" : "its claim's StorageClass does not exist");
  }

  /** Translates the template of a generic ephemeral volume. It ends with its pod, so it ties the next pod to no domain. */
  ephemeral(template: unknown): Translation {
    const {
      mount: { topology: _, ...mount },
      causes: said,
      tookVolume,
    } = this.fresh(template);
    // Each pod would take another free volume, and one mount cannot say so.
    return tookVolume ? unknown(causes.UNEQUAL_VOLUMES) : { mount, causes: said };
  }

  #bound(volume: unknown): Translation {
    const reach = this.#storage.reaches.read(volume);
    const spec = dig(volume, "spec");
    const driver = textAt(spec, "csi", "driver") ?? CLOUD_DISKS.find(({ field }) => dig(spec, field))?.driver;
    return this.#through(driver, reach ?? {}, reach ? [] : [causes.NOT_UNDERSTOOD]);
  }

  /** A driver is stated only where some node limits it, which keeps most workloads on the solver's fastest path. */
  #through(driver: string | undefined, mount: VolumeMount, said: readonly Cause[]): Translation {
    if (driver === undefined) return { mount, causes: said };
    const { drivers } = this.#storage;
    return {
      mount: drivers.hasLimit(driver) ? { ...mount, driver } : mount,
      causes: drivers.isPartlyInstalled(driver) ? [...said, causes.PARTLY_INSTALLED] : said,
    };
  }

  #provisioned({ provisioner, volumeBindingMode, allowedTopologies = [] }: StorageClass, claim: unknown): Translation {
    const { drivers } = this.#storage;
    const driver = CLOUD_DISKS.find((disk) => disk.provisioner === provisioner)?.driver ?? provisioner;
    const allowed = allowedTopologies.map(({ matchLabelExpressions = [] }) => matchLabelExpressions);
    const hints = allowed.flat().map(({ key }) => key);
    const topology = drivers.topologyOf(driver, hints);
    const terms = allowed.filter((term) => term.length > 0);
    const selected = textAt(claim, "metadata", "annotations", SELECTED_NODE);
    const inAllowed = toSelector(terms.map((term) => term.map(({ key, values }) => oneOf(nodeKey(key), values))));
    const require = selected !== undefined ? { node: selected } : allowed.length > 0 && inAllowed;

    const isOneDomain = terms.length === 1 && terms[0].every(({ values }) => values.length === 1);
    const picksBlindly = volumeBindingMode !== "WaitForFirstConsumer" && !isOneDomain;
    const said = [
      picksBlindly && topology !== undefined && drivers.hasSeveralDomains(topology) && causes.IMMEDIATE,
      topology === undefined && !drivers.knowsTopology(driver) && causes.UNKNOWN_TOPOLOGY,
      drivers.reportsCapacity(driver) && causes.STORAGE_CAPACITY,
    ].filter((cause) => cause !== false);
    return this.#through(driver, { ...(require && { require }), ...(topology && { topology }) }, said);
  }

  /** The claim takes one of the free disks on its pod's node. They are counted, so they must all be large enough. */
  #localPool(className: string, matches: readonly FreeVolume[]): Translation | undefined {
    const known = this.#localPools.get(matches);
    if (known) return known;
    if (matches.length === 0 || matches.some(({ host }) => host === undefined)) return undefined;
    const hosts = new Set(matches.map(({ host }) => host as string));
    const onThoseHosts = this.#storage.free.byClass.get(className)?.filter(({ host }) => host && hosts.has(host));
    const translation = {
      mount: { require: { [HOSTNAME]: [...hosts] }, topology: "node", driver: localDriver(className) },
      causes: onThoseHosts?.length === matches.length ? [] : [causes.UNEQUAL_VOLUMES],
    };
    this.#localPools.set(matches, translation);
    return translation;
  }
}
