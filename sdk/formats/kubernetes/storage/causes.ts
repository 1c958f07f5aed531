// What the reader says of volumes, beside translating them.
import { type Cause, notice, unchecked } from "../warnings.js";

const notChecked = (text: string): Cause => unchecked("volumes", text);

export const NOT_LISTED = notChecked(
  "volumes whose claim, PersistentVolume or StorageClass is not in the input are not evaluated; add pvc,pv,storageclasses,csinodes to the dump",
);
export const NOT_UNDERSTOOD = notChecked(
  "volumes whose claim, PersistentVolume or StorageClass is not understood are not evaluated",
);
export const INLINE_DISK = notChecked("disks that a pod names without a claim are not evaluated");
export const OPERATOR_CLAIMS = notChecked(
  "the claims that this kind of controller makes for its pods are not evaluated",
);
export const SHIFTED_ORDINALS = notChecked(
  "the pods of a StatefulSet with claims and an ordinals.start are placed anew, and its rollout is not evaluated",
);
export const UNKNOWN_TOPOLOGY = notChecked(
  "where a provisioner makes its volumes is not known, since no CSINode lists it",
);
export const PARTLY_INSTALLED = notChecked(
  "a volume's driver is missing from some nodes, which kube-scheduler does not avoid",
);
export const IMMEDIATE = notChecked(
  "a StorageClass that binds at once (Immediate) picks a volume's zone without regard to its pod",
);
export const STORAGE_CAPACITY = notChecked(
  "the room that a driver has for new volumes (CSIStorageCapacity) is not evaluated",
);
export const UNEQUAL_VOLUMES = notChecked("a new claim could take any of several free PersistentVolumes that differ");

export function pending(why: string): Cause {
  return notice("unbound-claim", `a pod stays Pending because ${why}`);
}

export const ONE_NODE = unchecked(
  "read-write-once",
  "pods that share a ReadWriteOnce claim are placed on one node, but kube-scheduler may part them, and then one never starts; use pod affinity, or the strategy Recreate for a single replica",
);
