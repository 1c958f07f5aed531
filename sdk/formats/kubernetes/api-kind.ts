/** A kind of API object. Kinds are compared by identity, so each is declared once. */
export interface ApiKind {
  /** The core group is "". */
  readonly group: string;
  readonly kind: string;
  /** This is the plural that `kubectl get` takes. */
  readonly resource: string;
  readonly isClusterScoped?: boolean;
}

export const NODES: ApiKind = { group: "", kind: "Node", resource: "nodes", isClusterScoped: true };
export const PODS: ApiKind = { group: "", kind: "Pod", resource: "pods" };
export const NAMESPACES: ApiKind = { group: "", kind: "Namespace", resource: "namespaces", isClusterScoped: true };
