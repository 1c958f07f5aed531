import type { ApiKind } from "../api-kind.js";

const group = "storage.k8s.io";

export const CLAIMS: ApiKind = { group: "", kind: "PersistentVolumeClaim", resource: "persistentvolumeclaims" };
export const VOLUMES: ApiKind = {
  group: "",
  kind: "PersistentVolume",
  resource: "persistentvolumes",
  isClusterScoped: true,
};
export const CLASSES: ApiKind = { group, kind: "StorageClass", resource: "storageclasses", isClusterScoped: true };
export const CSI_NODES: ApiKind = { group, kind: "CSINode", resource: "csinodes", isClusterScoped: true };
export const CSI_DRIVERS: ApiKind = { group, kind: "CSIDriver", resource: "csidrivers", isClusterScoped: true };
